import * as z from 'zod';
import { invalidRequest, notSupported } from '../../base/errors.ts';
import { pacer } from '../../base/scheduling.ts';
import { cutToBytes, plural } from '../../base/text.ts';
import type { Writable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import { aliasOf } from '../aliases.ts';
import { defineTool, type Call } from '../tool.ts';
import type { Edited, FileEdit } from './edit.ts';
import { undoIdField } from './shared.ts';

const edit = z.object({
  path: z.string().optional(),
  paths: z.array(z.string()).optional().describe('The same edit in several files'),
  old_text: z.string().describe('Exact, and unique unless replace_all'),
  new_text: z.string(),
  replace_all: z.boolean().optional(),
  whole_word: z.boolean().optional(),
  expected_version: z.string().optional(),
});

export const editTool = defineTool({
  name: 'edit',
  description:
    'Replace text in one or many files, in order, all or nothing. Keeps line endings and encoding. Returns a diff; undoable.',
  effect: 'change',
  input: z.object({
    path: z.string().optional().describe('For edits that name no path'),
    edits: z.array(edit).optional(),
    patch: z.string().optional().describe('A unified diff, instead of edits'),
    dry_run: z.boolean().optional(),
    encoding: z.string().optional().describe('Of files that are not UTF-8'),
  }),
  output: () =>
    z.object({
      files: z.array(z.object({ path: z.string(), version: z.string().optional(), replacements: z.int() })),
      diff: z.string(),
      undo_id: undoIdField,
    }),

  /** A single edit may be given flat. */
  reshape(args) {
    const entries = Object.entries(args);
    const meaningOf = (name: string): string => aliasOf(name, edit.shape) ?? name;
    const own = entries.filter(([name]) => meaningOf(name) !== 'path' && Object.hasOwn(edit.shape, meaningOf(name)));
    if (args.edits != null || args.patch != null || own.length === 0) return args;
    return { ...Object.fromEntries(entries.filter((entry) => !own.includes(entry))), edits: [Object.fromEntries(own)] };
  },

  async run({ path, edits = [], patch, dry_run = false, encoding }, call) {
    if ((patch === undefined) === (edits.length === 0)) throw invalidRequest('Give either `edits` or `patch`.');
    const { guard } = call;
    const checked = patch === undefined ? await fromEdits(call, edits, path) : await fromPatch(call, patch, path);
    const { editFiles } = await import('./edit.ts');
    const { files, diff, undo_id, notes } = await editFiles(call, checked, {
      dryRun: dry_run,
      encoding,
    });

    // The change is made: a long diff would only crowd out the model's context.
    const room = Math.min(
      call.budget - Buffer.byteLength(listFiles(files, guard)) - 100,
      dry_run || call.budget === Infinity ? Infinity : call.budget / 8,
    );
    const shown = cutToBytes(diff, room);
    if (shown === diff) return { files, diff, undo_id, notes };
    const cut = `only the start of the diff is shown${dry_run ? '. Try fewer edits at a time.' : '; every edit was made.'}`;
    return { files, diff: shown.slice(0, shown.lastIndexOf('\n') + 1), undo_id, notes, cut };
  },

  render({ files, diff, undo_id }, guard, { dry_run }) {
    const replacements = files.reduce((sum, file) => sum + file.replacements, 0);
    const total = files.length > 1 ? `, with ${plural(replacements, 'replacement')}` : '';
    const outcome = dry_run
      ? 'Dry run: nothing was written.'
      : undo_id === undefined
        ? 'No undo_id.'
        : `undo_id: ${undo_id}`;
    return `${dry_run ? 'Would edit' : 'Edited'} ${plural(files.length, 'file')}${total}. ${outcome}\n${listFiles(files, guard)}\n${diff || 'The text is the same as before.'}`;
  },
});

function listFiles(files: Edited['files'], guard: Guard): string {
  return files
    .map(
      ({ path, version, replacements }) =>
        `${guard.show(path)}: ${plural(replacements, 'replacement')}${version ? `; version ${version}` : ''}`,
    )
    .join('\n');
}

async function fromEdits(
  { guard, signal }: Call,
  edits: readonly z.output<typeof edit>[],
  defaultPath: string | undefined,
): Promise<FileEdit[]> {
  const pace = pacer(signal);
  const targets = new Map<string, Writable>();
  const checked: FileEdit[] = [];
  for (const [index, typed] of edits.entries()) {
    const label = `edits[${index}]`;
    const { old_text, new_text, replace_all, whole_word, expected_version } = typed;
    const paths = pathsOf(typed, label, defaultPath);
    if (old_text === '')
      throw invalidRequest(`${label} has an empty old_text. Use write to create a file or append to it.`);
    const replacement = { oldText: old_text, newText: new_text, all: replace_all, wholeWord: whole_word };
    const own = new Map<string, Writable>();
    for (const path of paths) {
      const target = targets.get(path) ?? guard.writable(guard.locate(path), { mayAsk: true });
      targets.set(path, target);
      own.set(target.real, target);
      await pace();
    }
    for (const target of own.values()) checked.push({ target, label, replacement, expectedVersion: expected_version });
  }
  return checked;
}

function pathsOf(
  { path, paths = [] }: z.output<typeof edit>,
  label: string,
  defaultPath: string | undefined,
): string[] {
  if (path !== undefined && paths.length > 0)
    throw invalidRequest(`${label} has both \`path\` and \`paths\`. Keep one.`);
  if (paths.length > 0) return paths;
  const only = path ?? defaultPath;
  if (only === undefined) throw invalidRequest(`${label} names no file. Give it a \`path\`.`);
  return [only];
}

async function fromPatch({ guard, signal }: Call, patch: string, path: string | undefined): Promise<FileEdit[]> {
  const { parseUnifiedDiff } = await import('./patch.ts');
  const patches = await parseUnifiedDiff(patch);
  if (path !== undefined && patches.length > 1)
    throw invalidRequest('The patch covers several files, so `path` cannot name its file. Drop `path`.');
  const pace = pacer(signal);
  const checked: FileEdit[] = [];
  for (const { name, creates, deletes, executable, replacements } of patches) {
    if ((path ?? name) === undefined)
      throw invalidRequest('The patch names no file. Add its --- and +++ lines, or give `path`.');
    const target = guard.writable((path ?? name)!, { mayAsk: true });
    // Deleting by a link's name would take the file that it leads to.
    if (deletes && guard.entry('write', target.path, { mayAsk: true }).real !== target.real)
      throw notSupported(`${guard.show(target.path)} is a link. Remove it with delete.`);
    const file = { target, creates: creates ? { executable } : undefined, deletes };
    if (replacements.length === 0) checked.push({ ...file, label: 'the header' });
    for (const [index, replacement] of replacements.entries())
      checked.push({ ...file, label: `hunk ${index + 1}`, replacement });
    await pace();
  }
  return checked;
}

import * as z from 'zod';
import { plural } from '../../base/text.ts';
import type { Guard } from '../../guard/guard.ts';
import { aliasOf } from '../aliases.ts';
import { defineTool } from '../tool.ts';
import { undoIdField } from './shared.ts';
import { foldersOf, listFolders, sampleOf, wholeLines, type EditedFile } from './summary.ts';

const edit = z.object({
  path: z.string().optional(),
  paths: z.array(z.string()).optional().describe('The same edit in several files'),
  glob: z.string().optional().describe('Or in each file below path that has a match, such as *.ts'),
  exclude: z.array(z.string()).optional(),
  old_text: z.string().describe('Exact, and unique in its file unless replace_all'),
  new_text: z.string(),
  regex: z.boolean().optional().describe('old_text as in search; $1 or ${name} in new_text'),
  replace_all: z.boolean().optional(),
  whole_word: z.boolean().optional(),
  expected_version: z.string().optional(),
});

/** Of the diff of many files. A dry run is read to be judged, and the change itself only confirms it. */
const sampleBytes = { dryRun: 1800, change: 450 };
const mostListed = 100;

export const editTool = defineTool({
  name: 'edit',
  description:
    'Replace text in one or many files, in order, all or nothing. Keeps line endings and encoding. Notebooks and DOCX are edited by the text that read shows. Returns a diff; undoable.',
  effect: 'change',
  input: z.object({
    path: z.string().optional().describe('For edits that name no path'),
    cwd: z.string().optional().describe('Folder that paths start from'),
    edits: z.array(edit).optional(),
    patch: z.string().optional().describe('A unified diff or *** Begin Patch, instead of edits'),
    dry_run: z.boolean().optional(),
    encoding: z.string().optional().describe('Of files that are not UTF-8'),
  }),
  output: () =>
    z.object({
      files: z.array(z.object({ path: z.string(), version: z.string().optional(), replacements: z.int() })),
      total: z.object({ files: z.int(), replacements: z.int() }),
      folders: z
        .array(z.object({ path: z.string(), files: z.int(), replacements: z.int() }))
        .optional()
        .describe('The fullest, in place of `files`, when a glob matches many'),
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

  async run(request, call) {
    const { runEdit } = await import('./request.ts');
    const { files, diffs, isSample, undo_id, notes } = await runEdit(call, request);
    const total = { files: files.length, replacements: files.reduce((sum, file) => sum + file.replacements, 0) };
    const { dry_run } = request;
    if (isSample) {
      const diff = sampleOf(diffs, Math.min(call.budget / 2, dry_run ? sampleBytes.dryRun : sampleBytes.change));
      const cut = `the diff is a sample${dry_run ? '. A narrower `path` or `glob` shows more.' : '; every edit was made.'}`;
      return { files: [], total, folders: foldersOf(files), diff, undo_id, notes, cut };
    }

    // The change is made: a long diff would only crowd out the model's context.
    const room = Math.min(
      call.budget - Buffer.byteLength(listFiles(files, call.guard)) - 100,
      dry_run || call.budget === Infinity ? Infinity : call.budget / 8,
    );
    const whole = diffs.join('');
    const diff = wholeLines(whole, room);
    if (diff === whole) return { files, total, diff, undo_id, notes };
    const cut = `only the start of the diff is shown${dry_run ? '. Try fewer edits at a time.' : '; every edit was made.'}`;
    return { files, total, diff, undo_id, notes, cut };
  },

  render({ files, total, folders, diff, undo_id }, guard, { dry_run }) {
    const sum = total.files > 1 ? `, with ${plural(total.replacements, 'replacement')}` : '';
    const outcome = dry_run
      ? 'Dry run: nothing was written.'
      : undo_id === undefined
        ? 'No undo_id.'
        : `undo_id: ${undo_id}`;
    const verb = dry_run ? 'Would edit' : undo_id === undefined && !diff ? 'Nothing changed in' : 'Edited';
    const list = folders ? listFolders(folders, total.files, (path) => guard.show(path)) : listFiles(files, guard);
    return `${verb} ${plural(total.files, 'file')}${sum}. ${outcome}\n${list}\n${diff || 'The text is the same as before.'}`;
  },
});

function listFiles(files: readonly EditedFile[], guard: Guard): string {
  if (files.length > mostListed) return listFolders(foldersOf(files), files.length, (path) => guard.show(path));
  return files
    .map(
      ({ path, version, replacements }) =>
        `${guard.show(path)}: ${plural(replacements, 'replacement')}${version ? `; version ${version}` : ''}`,
    )
    .join('\n');
}

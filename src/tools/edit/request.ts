// From the arguments of a call to its result.
import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { pacer } from '../../base/scheduling.ts';
import type { Writable } from '../../guard/checked-path.ts';
import type { Call } from '../tool.ts';
import type { FileEdit } from './drafts.ts';
import type { Editor } from './edit-content.ts';
import { EditRunner } from './edit-runner.ts';
import { editFiles, type Edited } from './edit.ts';
import { resolveFrom } from './cwd.ts';
import type { GlobSelector } from './glob.ts';

interface TypedEdit {
  path?: string;
  paths?: string[];
  glob?: string;
  exclude?: string[];
  old_text: string;
  new_text: string;
  regex?: boolean;
  replace_all?: boolean;
  whole_word?: boolean;
  expected_version?: string;
}

export interface EditRequest {
  path?: string;
  cwd?: string;
  edits?: TypedEdit[];
  patch?: string;
  dry_run?: boolean;
  encoding?: string;
}

interface CheckedEdits {
  checked: FileEdit[];
  /** For the label of each edit by glob, what to say if it matches in no file. */
  globs?: Map<string, string>;
  notes?: string[];
}

export async function runEdit(call: Call, request: EditRequest): Promise<Edited> {
  const { path, cwd, edits = [], patch, dry_run: dryRun = false, encoding } = request;
  if ((patch === undefined) === (edits.length === 0)) throw invalidRequest('Give either `edits` or `patch`.');
  if (cwd !== undefined) requireFolder(call, cwd);
  const editor: Editor = { runtime: call.runtime, signal: call.signal, runner: new EditRunner(call.signal) };
  const hasGlob = edits.some(({ glob }) => glob !== undefined);
  const selector = hasGlob ? new (await import('./glob.ts')).GlobSelector(call, editor, encoding) : undefined;
  try {
    const {
      checked,
      globs,
      notes = selector?.notes() ?? [],
    }: CheckedEdits = patch === undefined
      ? await fromEdits(call, request, selector)
      : await (await import('./patch/index.ts')).editsOfPatch(call, patch, path, cwd);
    requireFewEdits(checked.filter(({ edit }) => edit && !edit.replacement.optional).length);
    const samples = hasGlob && call.budget !== Infinity;
    const edited = await editFiles(call, editor, checked, { dryRun, encoding, globs, samples });
    return { ...edited, notes: [...notes, ...edited.notes] };
  } finally {
    editor.runner.close();
    selector?.close();
  }
}

function requireFolder({ guard }: Call, cwd: string): void {
  const folder = guard.listable(cwd);
  const stats = folder.stat();
  if (!stats) throw guard.notFound(folder);
  if (!stats.isDirectory()) throw invalidRequest(`${guard.show(folder.path)} is not a folder. Give it as \`path\`.`);
}

function requireFewEdits(count: number): void {
  if (count > limits.editsInCall)
    throw new ScopeError('limit_exceeded', `One call takes at most ${limits.editsInCall} edits. Split them up.`);
}

async function fromEdits(
  { guard, signal }: Call,
  { edits = [], path: defaultPath, cwd }: EditRequest,
  selector: GlobSelector | undefined,
): Promise<CheckedEdits> {
  requireFewEdits(edits.length);
  const pace = pacer(signal);
  const [byName, byReal] = [new Map<string, Writable>(), new Map<string, Writable>()];
  const [checked, globs]: [FileEdit[], Map<string, string>] = [[], new Map()];
  for (const [index, typed] of edits.entries()) {
    const label = `edits[${index}]`;
    const { glob, exclude, regex, expected_version: expectedVersion } = typed;
    requireSound(typed, label);
    const given = typed.paths?.length ? typed.paths : [typed.path ?? defaultPath].filter((name) => name !== undefined);
    const names = given.map((name) => resolveFrom(guard, cwd, name));
    if (names.length === 0 && glob === undefined)
      throw invalidRequest(`${label} names no file. Give it a \`path\` or a \`glob\`.`);
    const texts = { oldText: typed.old_text, newText: typed.new_text };
    const options = { all: typed.replace_all, wholeWord: typed.whole_word, regex, optional: glob !== undefined };
    const edit = { label, replacement: { ...texts, ...options } };
    const own = new Map<string, Writable>();
    if (glob !== undefined) {
      const asked = { path: names.length === 0 ? cwd : undefined, paths: names, glob, exclude };
      const targets = await selector!.select(asked, edit, byReal);
      for (const target of targets ?? []) own.set(target.real, target);
      globs.set(label, [targets ? noMatch : noFile, ...selector!.notes()].join(' '));
    }
    for (const name of glob === undefined ? names : []) {
      const target = byName.get(name) ?? guard.writable(guard.locate(name), { mayAsk: true });
      byName.set(name, target);
      own.set(target.real, target);
      await pace();
    }
    for (const target of own.values()) {
      checked.push({ target, edit, expectedVersion });
      byReal.set(target.real, target);
    }
  }
  return { checked, globs };
}

const noMatch = "old_text matches in none of the glob's files that can be edited. Try it with search first.";
const noFile = 'The glob matches no file. It is relative to `path` or `cwd`, and minds case. Try it with list first.';

function requireSound(
  { path, paths = [], glob, exclude = [], old_text, regex, expected_version }: TypedEdit,
  label: string,
): void {
  if (path !== undefined && paths.length > 0)
    throw invalidRequest(`${label} has both \`path\` and \`paths\`. Keep one.`);
  if (old_text === '')
    throw invalidRequest(`${label} has an empty old_text. Use write to create a file or append to it.`);
  if (glob === undefined && exclude.length > 0)
    throw invalidRequest(`${label} has \`exclude\` but no \`glob\`. Add one, such as "*" for all files.`);
  if (glob !== undefined && expected_version !== undefined)
    throw invalidRequest(`${label} has a \`glob\`, and \`expected_version\` is of one file. Keep one.`);
  if (regex && old_text.length > limits.queryLength)
    throw new ScopeError(
      'limit_exceeded',
      `The regex of ${label} is over ${limits.queryLength} characters. Shorten it.`,
    );
}

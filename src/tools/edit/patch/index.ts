// From the text of a patch to edits of checked files.
import path from 'node:path';
import { invalidRequest, notSupported } from '../../../base/errors.ts';
import { isWithin } from '../../../base/paths.ts';
import { pacer } from '../../../base/scheduling.ts';
import type { Writable } from '../../../guard/checked-path.ts';
import type { Guard } from '../../../guard/guard.ts';
import { findRepository } from '../../../repo/repository.ts';
import type { Call } from '../../tool.ts';
import type { FileEdit } from '../drafts.ts';
import { resolveFrom } from '../cwd.ts';
import { fileHeading, parseBeginPatch } from './begin-patch.ts';
import { badPatch, type FilePatch } from './file-patch.ts';
import { parseUnifiedDiff } from './unified.ts';

function parsePatch(typed: string): FilePatch[] {
  // In a patch that was itself saved with CRLF, the carriage returns say nothing about the files.
  const text = /^(@@|diff --git |\*\*\* ).*\r\n/m.test(typed) ? typed.replaceAll('\r\n', '\n') : typed;
  const lines = text.replace(/^\ufeff|\n$/g, '').split('\n');
  const patches = lines.some((line) => fileHeading.test(line)) ? parseBeginPatch(lines) : parseUnifiedDiff(lines);
  const isIdle = ({ hunks, creates, deletes, source, executable }: FilePatch): boolean =>
    hunks.length === 0 && (creates ?? deletes ?? source ?? executable) === undefined;
  if (patches.length === 0) throw badPatch('has no hunks');
  if (patches.some(isIdle)) throw badPatch(`has no hunks for ${patches.find(isIdle)!.names[0] ?? 'its file'}`);
  return patches;
}

/** `named` is the file of a patch that has just one, whatever its header says. */
export async function editsOfPatch(
  { guard, signal }: Call,
  text: string,
  named: string | undefined,
  cwd: string | undefined,
): Promise<{ checked: FileEdit[]; notes: string[] }> {
  const patches = parsePatch(text);
  if (named !== undefined && patches.length > 1)
    throw invalidRequest(
      'The patch covers several files, so `path` cannot name its file. Drop `path`, or give their folder as `cwd`.',
    );
  const base = named === undefined ? baseOf(guard, patches, cwd) : cwd;
  const pace = pacer(signal);
  const edits: FileEdit[] = [];
  const seen = new Set<string>();
  for (const { names, source, creates, deletes, executable, part, hunks } of patches) {
    const isThere = (name: string): boolean => seen.has(name) || exists(guard, resolveFrom(guard, base, name));
    const name = named ?? (creates === 'always' || source ? undefined : names.find(isThere)) ?? names[0];
    if (name === undefined) throw invalidRequest('The patch names no file. Add its --- and +++ lines, or give `path`.');
    seen.add(name);
    const target = writable(guard, resolveFrom(guard, base, name), deletes !== undefined);
    const origin = source && resolveFrom(guard, base, source.name);
    const movedFrom = source?.moves ? writable(guard, origin!, true) : undefined;
    const copiedFrom = source && !source.moves ? guard.readable(origin!) : undefined;
    if (creates || source || executable !== undefined)
      edits.push({ target, part, creates, movedFrom, copiedFrom, executable });
    for (const [index, replacement] of hunks.entries())
      edits.push({ target, part, edit: { label: `hunk ${index + 1}`, replacement } });
    if (deletes) edits.push({ target, part, deletes });
    await pace();
  }
  const cutNote = 'The last hunk has fewer lines than its @@ line counts. If the patch was cut off, undo this edit.';
  return { checked: edits, notes: patches.at(-1)!.looksCut ? [cutNote] : [] };
}

function writable(guard: Guard, name: string, isRemoved: boolean): Writable {
  const target = guard.writable(name, { mayAsk: true });
  // Removing by a link's name would take the file that it leads to.
  if (isRemoved && guard.entry('write', target.path, { mayAsk: true }).real !== target.real)
    throw notSupported(`${guard.show(target.path)} is a link. Use delete or move for it.`);
  return target;
}

function exists(guard: Guard, name: string): boolean {
  return guard.probe((silent) => silent.readable(name).stat()) !== undefined;
}

/** Git names files from the top of the repository, which may lie above `cwd`, and above the root. */
function baseOf(guard: Guard, patches: readonly FilePatch[], cwd: string | undefined): string | undefined {
  const folder = patches.every(({ isGit }) => isGit) ? guard.probe((silent) => silent.listable(cwd ?? '.')) : undefined;
  const top = folder && findRepository(folder.real)?.top;
  if (!folder || top === undefined || top === folder.real) return cwd;
  const old = patches.filter(({ creates }) => creates !== 'always').map(({ source, names }) => source?.name ?? names);
  const foundIn = (base: string | undefined): number =>
    old.filter((names) => [names].flat().some((name) => exists(guard, resolveFrom(guard, base, name)))).length;
  const [here, above] = [foundIn(cwd), foundIn(top)];
  const namesFolder = patches.every(({ names: [name = ''] }) => isWithin(path.join(top, name), folder.real));
  return above > here || (above === here && namesFolder) ? top : cwd;
}

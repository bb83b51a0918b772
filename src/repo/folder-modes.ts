// Git removes a folder that it has emptied, and makes it anew with the usual mode. No file's copy holds the old one.
import path from 'node:path';
import { restoreFiles, setFolderMode } from '../system/git-files.ts';
import { lstatOrNone } from '../system/real-path.ts';

/** By real path, a folder's mode before and after a change. It is null where there was no folder. */
export type ModeChanges = Record<string, [before: number | null, after: number | null]>;

function modeOf(real: string): number | null {
  const stats = lstatOrNone(real);
  return stats?.isDirectory() ? stats.mode & 0o7777 : null;
}

/** The folders between `top` and some paths below it. */
export function foldersAbove(paths: readonly string[], top: string): Set<string> {
  const folders = new Set<string>();
  for (const real of paths)
    for (let up = path.dirname(real); up.length > top.length && !folders.has(up); up = path.dirname(up))
      folders.add(up);
  return folders;
}

/** Notes the modes of some folders. Gives a function that tells which have changed, and which of the closed ones are new. */
export function watchFolderModes(folders: readonly string[], isClosed: (real: string) => boolean): () => ModeChanges {
  const modes = new Map(folders.map((real) => [real, modeOf(real)]));
  return () => {
    const all = [...modes].flatMap(([real, before]) =>
      before === null && !isClosed(real) ? [] : [{ real, before, after: modeOf(real) }],
    );
    return Object.fromEntries(
      all.filter(({ before, after }) => before !== after).map(({ real, before, after }) => [real, [before, after]]),
    );
  };
}

/** What takes some changes back, given newest first. A folder that has been given another mode since is left out. */
export function reversedModes(changes: readonly ModeChanges[]): ModeChanges {
  const reversed: ModeChanges = {};
  for (const [real, [before, after]] of changes.flatMap((each) => Object.entries(each))) {
    const [now, reached] = reversed[real] ?? [modeOf(real), modeOf(real)];
    if (reached === after || now === null) reversed[real] = [now, before];
  }
  return reversed;
}

/** To call once the files are in place. A folder that was not there goes again, if it is empty. */
export function applyModes(changes: ModeChanges): void {
  const present = Object.entries(changes).filter(([real]) => modeOf(real) !== null);
  for (const [real, [, mode]] of present) if (mode !== null) setFolderMode(real, mode);
  restoreFiles(
    present.flatMap(([real, [, mode]]) => (mode === null ? real : [])),
    {},
  );
}

// Where git is writing for a client. A record names that only afterwards, and a clone has none. The server of a running
// program must know at once, or it takes git's work for the program's.
import path from 'node:path';
import { unlessFailing } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { childOf } from '../base/paths.ts';
import { parseJsonIfValid } from '../base/text.ts';
import { FileHandle } from '../system/file-handle.ts';
import { exists, namesInFolder, remove, replaceFile, setTimes, textIn } from '../system/files.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { ensureStateFolder } from '../system/state-folder.ts';
import { timeOfId, type Journal } from './journal.ts';
import type { ChangeContext } from './transaction.ts';

export interface GitWork {
  /** The real paths that the command has been allowed to change. */
  paths: readonly string[];
  /** New git directories and work trees, which count with all that they hold. */
  trees: readonly string[];
}

/** A note is touched this often while git works, so that one from a process that was killed soon counts no more. */
const beatMs = 250;

function folderOf({ runtime }: Journal): string {
  return path.join(runtime.stateFolder, 'git-work');
}

function hasRepository(tree: string): boolean {
  return exists(path.basename(tree) === '.git' ? tree : childOf(tree, '.git'));
}

/** For a command that makes git directories, or work trees with theirs. */
export function makingRepositories<Result>(
  context: ChangeContext,
  trees: readonly string[],
  work: () => Promise<Result>,
): Promise<Result> {
  return context.announce(trees, () => notingGitWork(context.journal, { trees }, work));
}

export async function notingGitWork<Result>(
  journal: Journal,
  { paths = [], trees = [] }: Partial<GitWork>,
  work: () => Promise<Result>,
): Promise<Result> {
  const fresh = trees.filter((tree) => !hasRepository(tree));
  if (paths.length + fresh.length === 0) return work();
  const folder = folderOf(journal);
  if (!exists(folder)) ensureStateFolder(journal.runtime.stateFolder, path.basename(folder));
  for (const id of namesInFolder(folder))
    if (Date.now() - timeOfId(id) > 2 * limits.longestProcessMs) unlessFailing(() => remove(childOf(folder, id)));
  const file = childOf(folder, journal.newId());
  const noteOf = (made: readonly string[]): string => JSON.stringify({ paths, trees: made });
  const touch = (): void => unlessFailing(() => setTimes(file, new Date(), new Date()));
  FileHandle.open(file, 'wx+').use((open) => open.write(Buffer.from(noteOf(fresh))));
  const beat = setInterval(touch, beatMs).unref();
  try {
    return await work();
  } finally {
    clearInterval(beat);
    if (!fresh.every(hasRepository)) unlessFailing(() => replaceFile(file, noteOf(fresh.filter(hasRepository))));
    touch();
  }
}

/** The work of any process that was under way at or after a time. */
export function gitWorkSince(journal: Journal, sinceMs: number): (GitWork & { untilMs: number })[] {
  return namesInFolder(folderOf(journal)).flatMap((id) => {
    const file = childOf(folderOf(journal), id);
    const touchedMs = lstatOrNone(file)?.mtimeMs ?? 0;
    const work = touchedMs >= sinceMs && (parseJsonIfValid(textIn(file) ?? '') as GitWork | undefined);
    return work ? [{ ...work, untilMs: touchedMs + beatMs }] : [];
  });
}

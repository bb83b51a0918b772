// A large folder is deleted by a rename into the journal, so that neither the deletion nor its undo copies a byte.
import path from 'node:path';
import { unlessFailing } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { pacer } from '../base/scheduling.ts';
import { stagedPrefix } from '../policy/protection.ts';
import { namesInFolder, rename } from '../system/files.ts';
import { removeTree } from '../system/mutations.ts';
import { lstatOrNone, realPath } from '../system/real-path.ts';
import { ensureStateFolder } from '../system/state-folder.ts';
import { sizeOf, type Tree } from './entry.ts';
import type { Journal } from './journal.ts';

/** The rest of a name is `ID-STEP-BYTES`. */
const trashPrefix = `${stagedPrefix}trash-`;
const expiredPrefix = 'expired-';

export interface TrashedTree {
  real: string;
  /** Of the change that deleted it first. */
  id: string;
  bytes: number;
  /** When it last came into the trash, which a redo may have done since. */
  movedMs: number;
}

export function isInTrash(real: string): boolean {
  return path.basename(real).startsWith(trashPrefix);
}

/** Where a recorded path is today: the state folder may have been moved. */
export function locateTrash(journal: Journal, recorded: string): string {
  return isInTrash(recorded) ? path.join(realPath(journal.trashFolder), path.basename(recorded)) : recorded;
}

/** A place in the trash for a tree that is being deleted, if it is worth it and a rename should get it there. */
export function placeInTrash(journal: Journal, stepId: string, tree: Tree): string | undefined {
  if (tree.length <= limits.copiedEntries) return undefined;
  const [{ device, uid, mode }, bytes] = [tree[0]!, sizeOf(tree)];
  // A folder can change its parent only if it may be written itself.
  const isMovable = (mode & 0o200) !== 0 && uid === (process.getuid?.() ?? uid);
  if (!isMovable || bytes > limits.journalChangeBytes) return undefined;
  const folder = realPath(ensureStateFolder(journal.runtime.stateFolder, 'journal', 'trash'));
  return lstatOrNone(folder)?.dev === device ? path.join(folder, `${trashPrefix}${stepId}-${bytes}`) : undefined;
}

export function trashedTrees(journal: Journal): TrashedTree[] {
  return namesInFolder(journal.trashFolder)
    .filter(isInTrash)
    .map((name) => {
      const real = locateTrash(journal, name);
      const [id = '', , bytes] = name.slice(trashPrefix.length).split('-');
      return { real, id, bytes: Number(bytes) || 0, movedMs: lstatOrNone(real)?.ctimeMs ?? 0 };
    });
}

/** Each is renamed first, so that no undo can bring back a half. What an ended process has left goes too. */
export async function emptyTrash(journal: Journal, trees: readonly TrashedTree[]): Promise<void> {
  const folder = realPath(journal.trashFolder);
  for (const { real } of trees) unlessFailing(() => rename(real, path.join(folder, expiredPrefix + path.basename(real))));
  for (const name of namesInFolder(folder).filter((each) => each.startsWith(expiredPrefix)))
    await removeTree(path.join(folder, name), pacer()).catch(() => {});
}

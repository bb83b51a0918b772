// Plain copies in the state folder, for bytes that may be nowhere else. Unlike a record, they never expire or conflict.
import path from 'node:path';
import { randomToken } from '../base/digest.ts';
import { ancestorsOf } from '../base/nested-paths.ts';
import { below, childOf, withSlashes } from '../base/paths.ts';
import { parentOf } from '../base/relative-paths.ts';
import { pacer, type Pace } from '../base/scheduling.ts';
import { cutToBytes } from '../base/text.ts';
import { Folder } from '../system/descriptor.ts';
import { Flusher } from '../system/flusher.ts';
import { removeTree } from '../system/mutations.ts';
import { realPath } from '../system/real-path.ts';
import { ensureStateFolder } from '../system/state-folder.ts';
import type { LiveEntry } from './entry.ts';
import { Stager } from './stage.ts';
import type { ChangeContext } from './transaction.ts';

/** Copies files, given by their real paths, to a new folder for each root. Gives those folders. */
export async function setAsideFiles(
  { journal, guard }: Pick<ChangeContext, 'journal' | 'guard'>,
  files: ReadonlyMap<string, LiveEntry>,
  pace: Pace,
): Promise<string[]> {
  const trees = new Map<string, Map<string, LiveEntry>>();
  for (const [real, { mode, size, content, sparse }] of files) {
    const root = guard.policy.rootOf(path.dirname(real))?.path ?? ancestorsOf(real)[0]!;
    const tree = trees.get(root) ?? trees.set(root, new Map()).get(root)!;
    const inner = withSlashes(below(real, root));
    for (let up = inner; up !== '';) {
      up = parentOf(up);
      tree.set(up, { path: up, type: 'directory', mode: 0o700, size: 0 });
    }
    tree.set(inner, { path: inner, type: 'file', mode: (mode & 0o100) | 0o600, size, content, sparse });
  }
  const folders: string[] = [];
  for (const [root, tree] of trees) {
    const shelf = realPath(ensureStateFolder(journal.runtime.stateFolder, 'set-aside'));
    const folder = childOf(shelf, `${randomToken()}-${cutToBytes(path.basename(root), 200)}`);
    const parentsFirst = [...tree.values()].toSorted((a, b) => a.path.length - b.path.length);
    const flusher = new Flusher();
    try {
      await new Stager(flusher, pace).stage(folder, parentsFirst).finally(() => flusher.done());
      await flusher.flush(new Folder(shelf));
      await flusher.done();
    } catch (error) {
      await discardCopies([...folders, folder]);
      throw error;
    }
    folders.push(folder);
  }
  return folders;
}

/** For copies whose originals have stayed after all. */
export async function discardCopies(folders: readonly string[]): Promise<void> {
  for (const folder of folders) await removeTree(folder, pacer()).catch(() => {});
}

// Plain copies in the state folder, for bytes that may be nowhere else. Unlike a record, they never expire or conflict.
import path from 'node:path';
import { randomToken } from '../base/digest.ts';
import { ancestorsOf } from '../base/nested-paths.ts';
import { below, childOf, withSlashes } from '../base/paths.ts';
import { parentOf } from '../base/relative-paths.ts';
import { pacer, type Pace } from '../base/scheduling.ts';
import { cutToBytes } from '../base/text.ts';
import type { Guard } from '../guard/guard.ts';
import { Folder } from '../system/descriptor.ts';
import { FileHandle } from '../system/file-handle.ts';
import { Flusher } from '../system/flusher.ts';
import { removeTree, renameEntry } from '../system/mutations.ts';
import { realPath } from '../system/real-path.ts';
import { ensureStateFolder } from '../system/state-folder.ts';
import type { LiveEntry, Tree } from './entry.ts';
import { savedCopyOf } from './in-place.ts';
import type { Journal } from './journal.ts';
import type { Span } from './overwrite.ts';
import { Stager } from './stage.ts';

/** Copies files, given by their real paths, to a new folder for each root. Gives those folders. */
export async function setAsideFiles(
  { journal, guard }: { journal: Journal; guard: Guard },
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
    const parentsFirst = [...tree.values()].toSorted((a, b) => a.path.length - b.path.length);
    try {
      folders.push(await copyAside(journal, root, parentsFirst, pace));
    } catch (error) {
      await discardCopies(folders);
      throw error;
    }
  }
  return folders;
}

/** For copies whose originals have stayed after all. */
export async function discardCopies(folders: readonly string[]): Promise<void> {
  for (const folder of folders) await removeTree(folder, pacer()).catch(() => {});
}

/**
 * Recovery may run long after a crash, when a person may have done anything. So it destroys nothing: what it takes away,
 * writes over or cannot put back is first kept here. The log names each at once, since recovery may be cut short too.
 */
export class SetAside {
  constructor(
    private readonly journal: Journal,
    private readonly pace: Pace,
  ) {}

  /** Copies bytes that are about to be written over. */
  async bytes(real: string, present: Span): Promise<FileHandle> {
    const copy = await copyAside(this.journal, real, [savedCopyOf(present)], this.pace);
    this.#sayHeld(real, copy, present.start);
    return FileHandle.open(copy, 'r');
  }

  /** Moves an entry here. False if it could only be copied, and is still in its place. */
  async entry(real: string, scanned: Tree): Promise<boolean> {
    const place = placeFor(this.journal, real);
    const isMoved = await renameEntry(real, place).then(
      () => true,
      () => false,
    );
    this.#sayHeld(real, isMoved ? place : await copyAside(this.journal, real, scanned, this.pace));
    return isMoved;
  }

  /** Writes out what a record holds of a path, from an offset on. */
  async oldContent(real: string, old: Tree, start = 0): Promise<void> {
    const copy = await copyAside(this.journal, real, old, this.pace);
    this.journal.runtime.warn(`What ${real} held${from(start)} before an interrupted change is saved as ${copy}`);
  }

  #sayHeld(real: string, copy: string, start = 0): void {
    this.journal.runtime.warn(
      `A change to ${real} is being rolled back. In case it is needed, what it held${from(start)} is saved as ${copy}`,
    );
  }
}

function from(start: number): string {
  return start > 0 ? ` from byte ${start} on` : '';
}

function placeFor({ runtime }: Journal, real: string): string {
  const shelf = realPath(ensureStateFolder(runtime.stateFolder, 'set-aside'));
  return childOf(shelf, `${randomToken()}-${cutToBytes(path.basename(real), 200)}`);
}

async function copyAside(journal: Journal, real: string, tree: Tree, pace: Pace): Promise<string> {
  const [copy, flusher] = [placeFor(journal, real), new Flusher()];
  try {
    await new Stager(flusher, pace).stage(copy, tree).finally(() => flusher.done());
    await flusher.flush(new Folder(path.dirname(copy)));
    await flusher.done();
  } catch (error) {
    await discardCopies([copy]);
    throw error;
  }
  return copy;
}

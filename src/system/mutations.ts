import { accessSync, constants, fchmodSync, linkSync, mkdirSync, renameSync, rmdirSync, unlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemCode } from '../base/errors.ts';
import { childOf, isWindows } from '../base/paths.ts';
import type { Pace } from '../base/scheduling.ts';
import type { Tree } from '../journal/entry.ts';
import { statEntry } from '../journal/scan.ts';
import { setAttributes } from './attributes.ts';
import { atEntry, Folder } from './descriptor.ts';

/** Virus scanners and indexers on Windows hold a file for a moment, and a rename then fails. */
export async function retryWhileHeld(
  action: () => void,
  pausesMs: readonly number[] = isWindows ? [10, 20, 50, 100, 200, 400] : [],
): Promise<void> {
  for (const pause of pausesMs) {
    try {
      return action();
    } catch (error) {
      if (!['EPERM', 'EACCES', 'EBUSY'].includes(systemCode(error) ?? '')) throw error;
      await sleep(pause);
    }
  }
  action();
}

export function renameEntry(from: string, to: string): Promise<void> {
  return retryWhileHeld(() => atEntry(from, (source) => atEntry(to, (destination) => renameSync(source, destination))));
}

/** False if the name is taken. Node has no rename that refuses to replace a file, but a link does refuse. */
export async function renameIfFree(from: string, to: string): Promise<boolean> {
  if (statEntry(from)?.isFile() && linkEntry(from, to)) {
    atEntry(from, unlinkSync);
    return true;
  }
  try {
    if (statEntry(to)) return false;
    await renameEntry(from, to);
    return true;
  } catch (error) {
    if (statEntry(to)) return false;
    throw error;
  }
}

/** Gives a file a second name. False where the file system has no hard links. */
export function linkEntry(from: string, to: string): boolean {
  try {
    atEntry(from, (source) => atEntry(to, (destination) => linkSync(source, destination)));
    return true;
  } catch {
    return false;
  }
}

/** Another change may need the same folder, and may have made it first. */
export function ensureFolder(real: string, mode: number): void {
  try {
    atEntry(real, (at) => mkdirSync(at, mode));
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return;
    throw error;
  }
  // In the daemon, the process's umask is not the client's.
  Folder.with(real, ({ fd }) => setAttributes(fd, { path: '', type: 'directory', mode, size: 0 }));
}

/** Removes those of the folders that are empty, the deepest first. */
export function removeEmptyFolders(folders: readonly string[]): void {
  for (const real of folders.toSorted((a, b) => b.length - a.length)) {
    try {
      atEntry(real, (at) => rmdirSync(at));
    } catch {
      // It is in use, or gone.
    }
  }
}

/** Renaming a tree aside takes no rights inside it, but removing it does. Another user's folder, as Docker leaves, may lack them. */
export function requireRemovable(real: string, tree: Tree): void {
  const user = process.getuid?.();
  const parents = new Set(tree.slice(1).map((entry) => entry.path.slice(0, Math.max(0, entry.path.lastIndexOf('/')))));
  for (const { path, uid } of tree) {
    if (uid !== user && parents.has(path)) accessSync(childOf(real, path), constants.W_OK | constants.X_OK);
  }
}

/** Removes what is at a real path, if anything is. Unlike `fs.rm`, it cannot be led through a link. */
export async function removeTree(real: string, pace: Pace): Promise<void> {
  const stats = statEntry(real);
  if (!stats) return;
  if (!stats.isDirectory()) return atEntry(real, unlinkSync);
  const folder = new Folder(real);
  try {
    if (stats.uid === process.getuid?.() && (stats.mode & 0o700) !== 0o700) fchmodSync(folder.fd, 0o700);
    for (const entry of folder.entries()) {
      if (entry.isDirectory()) await removeTree(childOf(real, entry.name), pace);
      else unlinkSync(folder.at(entry.name));
      await pace();
    }
  } finally {
    folder.close();
  }
  atEntry(real, (at) => rmdirSync(at));
}

import {
  accessSync,
  constants,
  fchmodSync,
  linkSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
} from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ItemType } from '../base/entries.ts';
import { systemCode, unlessFailing } from '../base/errors.ts';
import { childOf } from '../base/paths.ts';
import type { Pace } from '../base/scheduling.ts';
import { setAttributes } from './attributes.ts';
import { atEntry, Folder, statAt, statEntry } from './descriptor.ts';
import { FileHandle, type Stats } from './file-handle.ts';
import { pausesWhileHeld, triedUnlessHeld } from './held-files.ts';

export async function retryWhileHeld(action: () => void, pausesMs = pausesWhileHeld): Promise<void> {
  for (const pause of pausesMs) {
    if (triedUnlessHeld(action)) return;
    await sleep(pause);
  }
  action();
}

/** `check` sees what is about to be replaced, one system call before it is, and throws to stop. */
export function renameEntry(from: string, to: string, check?: (replaced: Stats | undefined) => void): Promise<void> {
  const rename = (source: string, destination: string): void => {
    check?.(statAt(destination));
    renameSync(source, destination);
  };
  return retryWhileHeld(() => atEntry(from, (source) => atEntry(to, (destination) => rename(source, destination))));
}

/** Gives a file another name in its folder. Node has no rename that refuses to replace a file, but a link does refuse. */
export function relinkInFolder(from: string, name: string): boolean {
  return new Folder(path.dirname(from)).use((folder) => {
    const source = folder.at(path.basename(from));
    if (!unlessFailing(() => (linkSync(source, folder.at(name)), true))) return false;
    unlinkSync(source);
    return true;
  });
}

/** False if the name is taken. */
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
  return unlessFailing(() => atEntry(from, (source) => atEntry(to, (name) => (linkSync(source, name), true)))) ?? false;
}

/** Makes a new entry, private until it is given its own mode. A file comes open for writing. */
export function createEntry(
  real: string,
  { type, target }: { type: ItemType; target?: string },
  folderMode = 0o700,
): FileHandle | undefined {
  const folder = new Folder(path.dirname(real));
  const at = folder.at(path.basename(real));
  try {
    if (type === 'file') return FileHandle.open(at, 'wx');
    if (type === 'directory') mkdirSync(at, folderMode);
    else symlinkSync(target!, at);
    return undefined;
  } finally {
    // A failure here would leave the file open, and Windows could then not remove its folder.
    unlessFailing(() => folder.close());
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
  new Folder(real).use((folder) => setAttributes(folder, { mode }));
}

/** Removes those of the folders that are empty, the deepest first. */
export function removeEmptyFolders(folders: readonly string[]): void {
  for (const real of folders.toSorted((a, b) => b.length - a.length)) unlessFailing(() => atEntry(real, rmdirSync));
}

/** Whether the system lets this process write a file. */
export function mayWrite(real: string): boolean {
  return unlessFailing(() => (accessSync(real, constants.W_OK), true)) ?? false;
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

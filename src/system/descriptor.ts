import { closeSync, constants, fstatSync, lstatSync, openSync, readdirSync, readlinkSync, type Dirent } from 'node:fs';
import path from 'node:path';
import { ScopeError, systemCode } from '../base/errors.ts';
import { childOf, isWindows } from '../base/paths.ts';
import { existingRealPath, hasProc, lstatOrNone } from './real-path.ts';

/** From <fcntl.h> of macOS 11 and later; Node does not export it. It cannot be combined with O_NOFOLLOW. */
const O_NOFOLLOW_ANY = 0x2000_0000;
const noFollow = process.platform === 'darwin' ? O_NOFOLLOW_ANY : (constants.O_NOFOLLOW ?? 0);
/** Opening a FIFO must not block, nor a terminal become ours. */
const readFlags = constants.O_RDONLY | noFollow | (constants.O_NONBLOCK ?? 0) | (constants.O_NOCTTY ?? 0);

function swapped(): ScopeError {
  return new ScopeError(
    'conflict',
    'The path is a loop of links, or it changed while it was being opened. Check it and try again.',
  );
}

function isOpenAt(fd: number, real: string): boolean {
  if (hasProc()) {
    const opened = readlinkSync(`/proc/self/fd/${fd}`);
    // An editor's save may have replaced the file since the open; it was still the right one.
    return opened === real || (opened === `${real} (deleted)` && fstatSync(fd).nlink === 0);
  }
  if (process.platform === 'darwin') return true;
  const [opened, named] = [fstatSync(fd, { bigint: true }), lstatSync(real, { bigint: true })];
  return existingRealPath(real) === real && opened.ino === named.ino && opened.dev === named.dev;
}

/**
 * Opens a real path for reading, and proves that no link was followed: one may have been swapped in since the
 * path was checked. It checks no scope, so tools reach it only through a checked path.
 */
export function openVerified(real: string, flags = 0): number {
  let fd: number;
  try {
    fd = openSync(real, readFlags | flags);
  } catch (error) {
    throw systemCode(error) === 'ELOOP' ? swapped() : error;
  }
  try {
    if (!isOpenAt(fd, real)) throw swapped();
    return fd;
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}

/** An open, verified folder. On Linux its entries are reached through the descriptor, as `openat` would. */
export class Folder {
  readonly fd: number;
  readonly #handle: string;

  constructor(readonly real: string) {
    this.fd = openVerified(real, constants.O_DIRECTORY ?? 0);
    this.#handle = hasProc() ? `/proc/self/fd/${this.fd}` : real;
  }

  /** Opens a folder for the length of one synchronous action. */
  static with<Result>(real: string, action: (folder: Folder) => Result): Result {
    const folder = new Folder(real);
    try {
      return action(folder);
    } finally {
      folder.close();
    }
  }

  /** The path to give the system for one entry of this folder. */
  at(name: string): string {
    return childOf(this.#handle, name);
  }

  entries(): Dirent[] {
    const entries = readdirSync(this.#handle, { withFileTypes: true });
    if (!isWindows) return entries;
    // Windows lists every reparse point as a link, OneDrive's files and folders too. `lstat` tells them apart.
    return entries.map((entry) => {
      const stats = entry.isSymbolicLink() ? lstatOrNone(this.at(entry.name)) : undefined;
      if (!stats || stats.isSymbolicLink()) return entry;
      return Object.assign(entry, {
        isFile: () => stats.isFile(),
        isDirectory: () => stats.isDirectory(),
        isSymbolicLink: () => false,
      });
    });
  }

  close(): void {
    closeSync(this.fd);
  }
}

/** Acts on the entry at a real path through its verified folder. */
export function atEntry<Result>(real: string, action: (at: string) => Result): Result {
  return Folder.with(path.dirname(real), (folder) => action(folder.at(path.basename(real))));
}

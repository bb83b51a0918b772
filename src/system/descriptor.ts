import { closeSync, constants, openSync, readdirSync, readlinkSync, type Dirent, type Stats } from 'node:fs';
import path from 'node:path';
import { ScopeError, systemCode, unlessFailing, unlessMissing } from '../base/errors.ts';
import { ancestorsOf } from '../base/nested-paths.ts';
import { childOf } from '../base/paths.ts';
import { FileHandle } from './file-handle.ts';
import { isOtherSpellingOf } from './letter-case.ts';
import { hasProc, platform } from './platform.ts';
import { existingRealPath, lstatOrNone } from './real-path.ts';
import { fstat, isSameFile, lstat } from './status.ts';

/** From <fcntl.h> of macOS 11 and later; Node does not export it. It cannot be combined with O_NOFOLLOW. */
const O_NOFOLLOW_ANY = 0x2000_0000;
const noFollow = platform.verifiesOpenBy === 'flag' ? O_NOFOLLOW_ANY : (constants.O_NOFOLLOW ?? 0);
/** Opening a FIFO must not block, nor a terminal become ours. */
const readFlags = constants.O_RDONLY | noFollow | (constants.O_NONBLOCK ?? 0) | (constants.O_NOCTTY ?? 0);

function swapped(): ScopeError {
  return new ScopeError(
    'conflict',
    'The path is a loop of links, or it changed while it was being opened. Check it and try again.',
  );
}

function isOpenAt(fd: number, real: string): boolean {
  if (hasProc) {
    const opened = readlinkSync(`/proc/self/fd/${fd}`);
    // An editor's save may have replaced the file since the open; it was still the right one.
    return opened === real || (opened === `${real} (deleted)` && fstat(fd).nlink === 0);
  }
  if (platform.verifiesOpenBy === 'flag') return true;
  const [named, resolved] = [lstat(real), existingRealPath(real)];
  if (!named || resolved === undefined || !isSameFile(fstat(fd), named)) return false;
  // Git's index and the journal may have a name in another case than the disk.
  return resolved === real || isOtherSpellingOf(resolved, real);
}

/** Windows has no O_DIRECTORY, and calls a path below a file missing. */
function notAFolder(): Error {
  return Object.assign(new Error('not a directory'), { code: 'ENOTDIR' });
}

function isBelowFile(real: string): boolean {
  const nearest = ancestorsOf(real).find(lstatOrNone);
  return nearest !== undefined && lstatOrNone(nearest)?.isFile() === true;
}

function openDescriptor(real: string, flags: number, kind?: 'folder'): number {
  let fd: number;
  try {
    fd = openSync(real, readFlags | flags);
  } catch (error) {
    if (platform.isWindows && systemCode(error) === 'ENOENT' && isBelowFile(real)) throw notAFolder();
    throw systemCode(error) === 'ELOOP' ? swapped() : error;
  }
  try {
    if (platform.isWindows && kind === 'folder' && !fstat(fd).isDirectory()) throw notAFolder();
    if (!isOpenAt(fd, real)) throw swapped();
    return fd;
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}

/** Opens a real path for reading, and proves that no link was followed: one may have been swapped in since the check. */
export function openVerified(real: string): FileHandle {
  return new FileHandle(openDescriptor(real, 0));
}

/** Opens a real file that exists, to read and to change it. Verified as `openVerified` is. */
export function openForWriting(real: string, append?: 'append'): FileHandle {
  return new FileHandle(openDescriptor(real, constants.O_RDWR | (append ? constants.O_APPEND : 0)));
}

/** The start of a real file, or nothing if it cannot be read. */
export function startOf(real: string, bytes: number): Buffer {
  return unlessFailing(() => openVerified(real).use((file) => file.read(0, bytes))) ?? Buffer.alloc(0);
}

/** An open, verified folder. On Linux its entries are reached through the descriptor, as `openat` would. */
export class Folder extends FileHandle {
  readonly #handle: string;

  constructor(readonly real: string) {
    super(openDescriptor(real, constants.O_DIRECTORY ?? 0, 'folder'));
    this.#handle = hasProc ? `/proc/self/fd/${this.fd}` : real;
  }

  /** The path to give the system for one entry of this folder. */
  at(name: string): string {
    return childOf(this.#handle, name);
  }

  entries(): Dirent[] {
    return direntsAt(this.#handle);
  }
}

/** Unverified: the way to the folder may lead through a link. */
export function direntsAt(folder: string): Dirent[] {
  const entries = readdirSync(folder, { withFileTypes: true });
  if (!platform.isWindows) return entries;
  // Windows lists every reparse point as a link, OneDrive's files and folders too. `lstat` tells them apart.
  return entries.map((entry) => {
    const stats = entry.isSymbolicLink() ? lstatOrNone(childOf(folder, entry.name)) : undefined;
    if (!stats || stats.isSymbolicLink()) return entry;
    return Object.assign(entry, {
      isFile: () => stats.isFile(),
      isDirectory: () => stats.isDirectory(),
      isSymbolicLink: () => false,
    });
  });
}

/** Acts on the entry at a real path through its verified folder. */
export function atEntry<Result>(real: string, action: (at: string) => Result): Result {
  return new Folder(path.dirname(real)).use((folder) => action(folder.at(path.basename(real))));
}

/** For a path from `Folder.at`. A link is not followed. */
export function statAt(at: string): Stats | undefined {
  return lstat(at);
}

export function linkTargetAt(at: string): Buffer {
  return readlinkSync(at, 'buffer');
}

/** What is at a real path, by its verified folder. */
export function statEntry(real: string): Stats | undefined {
  return unlessMissing(() => atEntry(real, statAt));
}

/** Looks up the status of real paths through their verified folder, which stays open for the next of its entries. */
export class StatusReader {
  #folder: Folder | undefined;

  /** Nothing if it has gone, or cannot be reached. */
  of(real: string): Stats | undefined {
    if (this.#folder?.real !== path.dirname(real)) {
      this.close();
      this.#folder = unlessFailing(() => new Folder(path.dirname(real)));
    }
    return this.#folder && lstatOrNone(this.#folder.at(path.basename(real)));
  }

  close(): void {
    this.#folder?.close();
    this.#folder = undefined;
  }
}

import { isUtf8 } from 'node:buffer';
import { nodeCrypto } from '../base/digest.ts';
import { ScopeError, unlessMissing } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { childOf } from '../base/paths.ts';
import type { Pace } from '../base/scheduling.ts';
import { stampOf, type Stamp } from '../base/stamp.ts';
import { looksLikeGitDirectory } from '../guard/git-directory.ts';
import { foldForDenial } from '../policy/names.ts';
import { atEntry, Folder, linkTargetAt, openVerified, statAt, statEntry } from '../system/descriptor.ts';
import type { FileHandle } from '../system/file-handle.ts';
import { isPlaceholder } from '../system/placeholder.ts';
import { platform } from '../system/platform.ts';
import { readXattrs } from '../system/xattrs.ts';
import { changedMeanwhile, chunksAt, drain, type Content, type LiveEntry, type Tree } from './entry.ts';

/** Its message names no entry, until a transaction has seen that the client may know of it. */
export class CannotJournal extends ScopeError {
  constructor(
    readonly what: string,
    readonly real?: string,
    shown?: string,
  ) {
    const subject = shown ? `${shown} is` : 'The path is or holds';
    super('operation_not_supported', `${subject} ${what}, which could not be put back. Ask the user to handle it.`);
  }
}

function describe(at: string, top: string, relative: string): LiveEntry | undefined {
  const stats = statAt(at);
  if (!stats) return undefined;
  const { mode, uid, gid, size, mtimeMs, nlink, dev, ino, blocks } = stats;
  const real = childOf(top, relative);
  const stamp = stampOf(stats, 'across renames');
  const entry: LiveEntry = {
    path: relative,
    type: 'directory',
    mode: mode & 0o7777,
    uid,
    gid,
    modifiedMs: Math.floor(mtimeMs),
    size: 0,
    stamp,
    device: dev,
    inode: ino,
    readXattrs: () => readXattrs(real),
  };
  if (stats.isFile())
    return Object.assign(entry, {
      type: 'file',
      size,
      hardLinks: nlink,
      sharedInode: nlink > 1 ? `${dev}:${ino}` : undefined,
      sparse: (!platform.isWindows && blocks * 512 < size) || undefined,
      isPlaceholder: isPlaceholder(stats),
      content: contentOnDisk(real, stamp, size),
    });
  if (stats.isDirectory()) return entry;
  if (!stats.isSymbolicLink()) throw new CannotJournal('a FIFO, socket or device', real);
  const target = linkTargetAt(at);
  if (!isUtf8(target)) throw new CannotJournal('a link whose target is not UTF-8', real);
  return Object.assign(entry, { type: 'symlink', target: target.toString(), readXattrs: undefined });
}

/** The entry at a real path, without what is below it. */
export function scanTop(real: string): LiveEntry | undefined {
  return unlessMissing(() => atEntry(real, (at) => describe(at, real, '')));
}

/**
 * All that is at and below a real path. `admit` sees each entry before it is entered, and throws to stop. `onGone` gets
 * the folder of each name that was listed and then not found.
 */
export async function scanTree(
  real: string,
  pace: Pace,
  admit?: (entry: LiveEntry) => void,
  onGone?: (folder: LiveEntry) => void,
): Promise<Tree> {
  const top = scanTop(real);
  const tree = top ? [top] : [];
  for (const entry of tree) {
    admit?.(entry);
    if (entry.type !== 'directory') continue;
    const folder = new Folder(childOf(real, entry.path));
    try {
      const names = folder.entries().map(({ name }) => name);
      if (tree.length + names.length > limits.treeEntries) {
        throw new ScopeError('limit_exceeded', `The tree has over ${limits.treeEntries} entries. Work on its parts.`);
      }
      entry.isGitDirectory = looksLikeGitDirectory((name) => names.includes(name));
      if (entry.isGitDirectory) admit?.(entry);
      for (const name of names) {
        const child = describe(folder.at(name), real, entry.path === '' ? name : `${entry.path}/${name}`);
        if (child) tree.push(child);
        else if (name.includes('\ufffd'))
          throw new CannotJournal('a name that is not UTF-8', childOf(childOf(real, entry.path), name));
        else onGone?.(entry);
        await pace();
      }
    } finally {
      folder.close();
    }
  }
  return tree;
}

/** Whether two paths are spellings of one name, as they are on a file system that ignores case. */
export function isSameEntry(one: string, other: string): boolean {
  if (foldForDenial(one) !== foldForDenial(other)) return false;
  const [a, b] = [statEntry(one), statEntry(other)];
  return a !== undefined && a.ino === b?.ino && (a.nlink === 1 || a.isDirectory());
}

/** What a scanned file holds from an offset on. */
export function tailOf(real: string, file: LiveEntry, start: number): LiveEntry {
  return { ...file, size: file.size - start, content: contentOnDisk(real, file.stamp!, file.size - start, start) };
}

const noContent: Content = () => [];

/** The content of a scanned file. Reading it fails if the file is no longer the one scanned. */
function contentOnDisk(real: string, stamp: Stamp, size: number, start = 0): Content {
  if (size === 0) return noContent;
  return function* () {
    const file = openScanned(real);
    try {
      yield* chunksAt(file, start, size, real);
      if (stampOf(file.statNow(), 'across renames') !== stamp) throw changedMeanwhile(real);
    } finally {
      file.close();
    }
  };
}

/** A scanned file as it is now. Its content can be read while the file grows, as long as these bytes stay at its start. */
export async function allowingAppends(real: string, scanned: LiveEntry, pace: Pace): Promise<LiveEntry> {
  const now = scanTop(real);
  if (now?.type !== 'file' || now.inode !== scanned.inode) throw changedMeanwhile(real);
  const { size, modifiedMs } = now;
  const read = function* (expected?: string): Iterable<Buffer> {
    const [file, hash] = [openScanned(real), nodeCrypto().createHash('sha256')];
    try {
      for (const chunk of chunksAt(file, 0, size, real)) {
        if (expected) hash.update(chunk);
        yield chunk;
      }
      if (expected && hash.digest('hex') !== expected) throw changedMeanwhile(real);
    } finally {
      file.close();
    }
  };
  const first = await drain(read, pace);
  return { ...scanned, size, modifiedMs, content: () => read(first) };
}

function openScanned(real: string): FileHandle {
  const file = unlessMissing(() => openVerified(real));
  if (!file) throw changedMeanwhile(real);
  return file;
}

import { nodeCrypto } from '../base/digest.ts';
import { ScopeError } from '../base/errors.ts';
import { MiB } from '../base/limits.ts';
import type { Pace } from '../base/scheduling.ts';
import type { Stamp } from '../base/stamp.ts';
import type { EntryType } from '../policy/policy.ts';
import type { Attributes } from '../system/attributes.ts';
import type { FileHandle } from '../system/file-handle.ts';
import { platform } from '../system/platform.ts';
import type { Xattrs } from '../system/xattrs.ts';

/** One file, folder or link of a tree, as the journal stores it. */
export interface StoredEntry {
  /** Below the tree's top, with `/`. The top itself has an empty path. */
  path: string;
  type: EntryType;
  mode: number;
  uid?: number;
  gid?: number;
  /** 0 for all but files. */
  size: number;
  modifiedMs?: number;
  /** Of a link. */
  target?: string;
  /** SHA-256 of a file, where it was read. */
  hash?: string;
  /** Where a file's content starts among the contents of its record, if it is there. */
  stored?: number;
  /** Recorded for the top of a tree. It tells a moved entry from a new one of its name. */
  inode?: number;
  /** Of a staged top, since a freed inode is soon used again. 0 if the disk does not tell. */
  bornMs?: number;
  xattrs?: Xattrs;
  /** Of a file with several names: what they share. */
  sharedInode?: string;
  /** Whether the file has holes. */
  sparse?: boolean;
  /** Of the top of a tree that a change made: the real path that it is a copy of. */
  copyOf?: string;
  /** Of the top of a tree that a run wrote: whether it may hold content that the run took from something not copied. */
  mayBeOnlyCopy?: boolean;
}

/** A file's bytes, a chunk at a time. It can be read more than once. */
export type Content = () => Iterable<Buffer>;

/** An entry with its content at hand. */
export interface LiveEntry extends StoredEntry, Attributes {
  content?: Content;
  /** The entry's identity on disk when it was scanned. */
  stamp?: Stamp;
  hardLinks?: number;
  device?: number;
  /** Whether reading its content would download it. */
  isPlaceholder?: boolean;
  /** Stands for `xattrs` until they are needed. */
  readXattrs?: () => Xattrs | undefined;
  /** The real path of a file that this one is to be another name of. */
  linkTo?: string;
  /** Whether this folder is a git directory. */
  isGitDirectory?: boolean;
}

/** What is at a path, parents before their children. It is empty when nothing is there. */
export type Tree<Each extends StoredEntry = LiveEntry> = readonly Each[];

/** Its message names no file, until a transaction has seen that the client may know of it. */
export class ChangedMeanwhile extends ScopeError {
  constructor(
    readonly real?: string,
    shown?: string,
  ) {
    super(
      'conflict',
      `Another program changed ${shown ?? 'these files'} at the same moment, so nothing was written. Read ${shown ? 'it' : 'them'} again, and retry.`,
    );
  }
}

export function changedMeanwhile(real?: string): ScopeError {
  return new ChangedMeanwhile(real);
}

export function* chunksAt(file: FileHandle, start: number, size: number, real?: string): Iterable<Buffer> {
  for (let done = 0; done < size; done += MiB) {
    const wanted = Math.min(MiB, size - done);
    const chunk = file.read(start + done, wanted);
    if (chunk.length < wanted) throw changedMeanwhile(real);
    yield chunk;
  }
}

export function bytesOf({ content }: LiveEntry): Buffer {
  const chunks = [...(content?.() ?? [])];
  return chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks);
}

/** Reads content through, handing each chunk on. Gives its hash. */
export async function drain(content: Content, pace: Pace, onChunk?: (chunk: Buffer) => void): Promise<string> {
  const hash = nodeCrypto().createHash('sha256');
  for (const chunk of content()) {
    hash.update(chunk);
    onChunk?.(chunk);
    await pace();
  }
  return hash.digest('hex');
}

/** Whether an entry lacks an extended attribute of another, or has another value for it. */
export function lacksXattrs(
  entry: Pick<LiveEntry, 'xattrs' | 'readXattrs'>,
  { xattrs }: Pick<LiveEntry, 'xattrs'>,
): boolean {
  const present = xattrs && (entry.xattrs ?? entry.readXattrs?.());
  return Object.entries(xattrs ?? {}).some(([name, value]) => present?.[name] !== value);
}

export function sizeOf(tree: Tree<StoredEntry>): number {
  return tree.reduce((sum, entry) => sum + entry.size, 0);
}

/** Whether a tree on disk is as recorded: the same entries and modes, and the same content where a hash was kept. */
export async function matchesRecord(live: Tree, recorded: Tree<StoredEntry>, pace: Pace): Promise<boolean> {
  if (live.length !== recorded.length) return false;
  const byPath = new Map(live.map((entry) => [entry.path, entry]));
  for (const { path, type, mode, size, target, hash } of recorded) {
    const found = byPath.get(path);
    if (found?.type !== type || found.size !== size || found.target !== target) return false;
    const hasMode = type === 'file' || (type === 'directory' && !platform.isWindows);
    if (hasMode && found.mode !== mode) return false;
    if (hash !== undefined && hash !== (found.hash ??= await drain(found.content!, pace))) return false;
  }
  return true;
}

/** Not to be retried for the caller, who must learn that the files are no longer as they were read. */
export class RolledBackFirst extends ScopeError {}

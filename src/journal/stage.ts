import path from 'node:path';
import { KiB } from '../base/limits.ts';
import { childOf } from '../base/paths.ts';
import type { Pace } from '../base/scheduling.ts';
import { setAttributes } from '../system/attributes.ts';
import { Folder } from '../system/descriptor.ts';
import type { FileHandle } from '../system/file-handle.ts';
import type { Flusher } from '../system/flusher.ts';
import { createEntry, linkEntry } from '../system/mutations.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { maySetGroupId, setGroupId, setIdBits } from '../system/set-id.ts';
import { areXattrsOutOfReach, capabilities, isAcl, writeXattrs } from '../system/xattrs.ts';
import { drain, type LiveEntry, type StoredEntry, type Tree } from './entry.ts';

const blockBytes = 4 * KiB;
const emptyBlock = Buffer.alloc(blockBytes);

/** Builds new trees beside the places where they will go. */
export class Stager {
  /** What an entry had, and could not be given again. */
  readonly #lost = new Set<string>();
  #mayHaveLostXattrs = false;
  /** The first name that each file with several has been given. */
  readonly #firstNames = new Map<string, { real: string; staged: StoredEntry }>();

  constructor(
    private readonly flusher: Flusher,
    private readonly pace: Pace,
  ) {}

  /** Builds a tree at a new real path, and gives it as it came out. */
  async stage(top: string, tree: Tree, needsFlush = true): Promise<LiveEntry[]> {
    const release = (file: FileHandle): Promise<void> | void => (needsFlush ? this.flusher.flush(file) : file.close());
    const staged: LiveEntry[] = [];
    for (const entry of tree) {
      const real = childOf(top, entry.path);
      const first = entry.sharedInode === undefined ? undefined : this.#firstNames.get(entry.sharedInode);
      const otherName = entry.linkTo ?? first?.real;
      if (otherName !== undefined && linkEntry(otherName, real)) {
        staged.push({ ...entry, ...first?.staged, path: entry.path });
      } else {
        const file = createEntry(real, entry, earlyModeOf(real, entry));
        staged.push(file ? await this.#fill(real, file, entry) : { ...entry });
        if (file) await release(file);
        if (entry.sharedInode !== undefined) this.#firstNames.set(entry.sharedInode, { real, staged: staged.at(-1)! });
      }
      await this.pace();
    }
    // Folders get their mode last, deepest first, since it may forbid writing in them.
    for (const entry of staged.filter(({ type }) => type === 'directory').toReversed()) {
      const folder = new Folder(childOf(top, entry.path));
      try {
        entry.mode = this.#dress(folder.real, folder, entry);
      } finally {
        await release(folder);
      }
    }
    return staged;
  }

  /** What the caller must be told of the trees so far. */
  get notes(): string[] {
    if (this.#mayHaveLostXattrs)
      return ['Any extended attributes and ACLs were not carried over, since @napi-rs/xattr cannot be loaded here.'];
    const lost = [...this.#lost].join(' and ');
    return lost
      ? [`The system did not let the new file keep ${lost} of the old. Nobody has more access than before.`]
      : [];
  }

  async #fill(real: string, file: FileHandle, entry: LiveEntry): Promise<LiveEntry> {
    try {
      const write = entry.sparse ? writerOfHoles(file, entry.size) : (chunk: Buffer) => file.write(chunk);
      const hash = await drain(entry.content!, this.pace, write);
      return { ...entry, hash, mode: this.#dress(real, file, entry) };
    } catch (error) {
      file.close();
      throw error;
    }
  }

  /** Gives an entry its attributes, or else less access than they gave. Returns its mode. */
  #dress(real: string, file: FileHandle, entry: LiveEntry): number {
    const { [capabilities]: privileges, ...xattrs } = entry.xattrs ?? entry.readXattrs?.() ?? {};
    const isNew = entry.uid === undefined;
    if (entry.readXattrs || !isNew) this.#mayHaveLostXattrs ||= areXattrsOutOfReach();
    // What is new, and brings no ACL of its own, takes the one that its folder hands down.
    const lost = writeXattrs(real, xattrs, { keepsInherited: isNew && !Object.keys(xattrs).some(isAcl) });
    const { mode, uid, gid } = setAttributes(file, lost.some(isAcl) ? { ...entry, mode: entry.mode & 0o700 } : entry);
    for (const name of lost) this.#lost.add(isAcl(name) ? 'an ACL' : 'an extended attribute');
    if (isNew) return mode & 0o7777;
    if (entry.uid !== uid) this.#lost.add('an owner');
    if (entry.gid !== gid) this.#lost.add('a group');
    if (entry.mode & ~mode & setIdBits) this.#lost.add('a setuid or setgid bit');
    if (privileges !== undefined) {
      // They go back only to the content that had them, and after the owner, whose change clears them.
      const isSameFile = !entry.needsOwner && entry.uid === uid;
      if (!isSameFile || writeXattrs(real, { [capabilities]: privileges }, { keepsInherited: true }).length > 0)
        this.#lost.add('the capabilities');
    }
    return mode & 0o7777;
  }
}

/** A folder in a setgid folder of a foreign group must be made with its mode, since a chmod would clear that bit. */
function earlyModeOf(real: string, { type, mode, gid, xattrs, readXattrs }: LiveEntry): number | undefined {
  const parent = type === 'directory' ? lstatOrNone(path.dirname(real)) : undefined;
  if (!parent || !(parent.mode & setGroupId) || maySetGroupId(parent.gid)) return undefined;
  // Until it has its own group and ACL, its mode would let others in.
  const isOpenToSame = (gid ?? parent.gid) === parent.gid && !Object.keys(xattrs ?? readXattrs?.() ?? {}).some(isAcl);
  return isOpenToSame ? (mode & 0o1777) | 0o700 : undefined;
}

/** Writes a file from its start, and leaves out its blocks of zeros. */
function writerOfHoles(file: FileHandle, size: number): (chunk: Buffer) => void {
  let written = 0;
  file.truncate(size);
  return (chunk) => {
    for (let at = 0; at < chunk.length; at += blockBytes) {
      const block = chunk.subarray(at, at + blockBytes);
      if (!block.equals(emptyBlock)) file.writeAt(written + at, block);
    }
    written += chunk.length;
  };
}

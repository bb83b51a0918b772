import { closeSync, constants, mkdirSync, openSync, symlinkSync, writeFileSync } from 'node:fs';
import { childOf } from '../base/paths.ts';
import type { Pace } from '../base/scheduling.ts';
import { setAttributes } from '../system/attributes.ts';
import { atEntry, Folder } from '../system/descriptor.ts';
import type { Flusher } from '../system/flusher.ts';
import { drain, type LiveEntry, type StoredEntry, type Tree } from './entry.ts';

const createFlags = constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL;

/** Builds a tree at a new real path, and gives it as it came out. */
export async function stageTree(real: string, tree: Tree, flusher: Flusher, pace: Pace): Promise<StoredEntry[]> {
  const staged: StoredEntry[] = [];
  for (const entry of tree) {
    const fd = atEntry(childOf(real, entry.path), (at) => create(at, entry));
    staged.push(fd === undefined ? { ...entry } : await fill(fd, entry, flusher, pace));
    await pace();
  }
  // Folders get their mode last, deepest first, since it may forbid writing in them.
  for (const entry of staged.filter(({ type }) => type === 'directory').toReversed()) {
    const { fd } = new Folder(childOf(real, entry.path));
    try {
      entry.mode = setAttributes(fd, entry);
    } finally {
      await flusher.flushFolder(fd);
    }
  }
  return staged;
}

/** Gives a descriptor for a file. All is private until it has its own mode. */
function create(at: string, { type, target }: LiveEntry): number | undefined {
  if (type === 'file') return openSync(at, createFlags, 0o600);
  if (type === 'directory') mkdirSync(at, 0o700);
  else symlinkSync(target!, at);
  return undefined;
}

async function fill(fd: number, entry: LiveEntry, flusher: Flusher, pace: Pace): Promise<StoredEntry> {
  let staged: StoredEntry;
  try {
    const hash = await drain(entry.content!, pace, (chunk) => writeFileSync(fd, chunk));
    staged = { ...entry, hash, mode: setAttributes(fd, entry) };
  } catch (error) {
    closeSync(fd);
    throw error;
  }
  await flusher.flushFile(fd);
  return staged;
}

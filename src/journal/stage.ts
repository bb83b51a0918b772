import { childOf } from '../base/paths.ts';
import type { Pace } from '../base/scheduling.ts';
import { setAttributes } from '../system/attributes.ts';
import { Folder } from '../system/descriptor.ts';
import type { FileHandle } from '../system/file-handle.ts';
import type { Flusher } from '../system/flusher.ts';
import { createEntry } from '../system/mutations.ts';
import { drain, type LiveEntry, type StoredEntry, type Tree } from './entry.ts';

/** Builds a tree at a new real path, and gives it as it came out. */
export async function stageTree(real: string, tree: Tree, flusher: Flusher, pace: Pace): Promise<StoredEntry[]> {
  const staged: StoredEntry[] = [];
  for (const entry of tree) {
    const file = createEntry(childOf(real, entry.path), entry);
    staged.push(file ? await fill(file, entry, flusher, pace) : { ...entry });
    await pace();
  }
  // Folders get their mode last, deepest first, since it may forbid writing in them.
  for (const entry of staged.filter(({ type }) => type === 'directory').toReversed()) {
    const folder = new Folder(childOf(real, entry.path));
    try {
      entry.mode = setAttributes(folder, entry);
    } finally {
      await flusher.flush(folder);
    }
  }
  return staged;
}

async function fill(file: FileHandle, entry: LiveEntry, flusher: Flusher, pace: Pace): Promise<StoredEntry> {
  let staged: StoredEntry;
  try {
    const hash = await drain(entry.content!, pace, (chunk) => file.write(chunk));
    staged = { ...entry, hash, mode: setAttributes(file, entry) };
  } catch (error) {
    file.close();
    throw error;
  }
  await flusher.flush(file);
  return staged;
}

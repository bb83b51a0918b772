import { comparePaths, nameOf } from './relative-paths.ts';

export type ItemType = 'file' | 'directory' | 'symlink' | 'other';

export interface Entry {
  /** Relative, with `/` between names. */
  readonly path: string;
  readonly name: string;
  readonly type: ItemType;
}

export function entryAt(path: string, type: ItemType): Entry {
  return { path, name: nameOf(path), type };
}

/** A folder sorts with a closing slash, which puts it just before its content. */
export function keyOf(entry: Entry): string {
  return entry.type === 'directory' ? `${entry.path}/` : entry.path;
}

export function sortEntries<Item extends Entry>(entries: Iterable<Item>): Item[] {
  return [...entries].sort((a, b) => comparePaths(keyOf(a), keyOf(b)));
}

/** The first index at which `isPast` holds, in a list where it holds from some point on. */
export function firstIndex<Item>(sorted: ArrayLike<Item>, isPast: (item: Item) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(sorted[middle]!)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function includesEntry(sorted: readonly Entry[], entry: Entry): boolean {
  const key = keyOf(entry);
  const found = sorted[firstIndex(sorted, (each) => keyOf(each) >= key)];
  return found?.path === entry.path && found.type === entry.type;
}

/** Where the content of a folder lies in a sorted list. The root is `''`. */
export function rangeBelow(sorted: readonly (string | Entry)[], folder: string): [start: number, end: number] {
  if (folder === '') return [0, sorted.length];
  const key = (item: string | Entry): string => (typeof item === 'string' ? item : keyOf(item));
  // `0` is the character after `/`.
  return [
    firstIndex(sorted, (item) => key(item) > `${folder}/`),
    firstIndex(sorted, (item) => key(item) >= `${folder}0`),
  ];
}

export function typeOf(entry: Record<'isFile' | 'isDirectory' | 'isSymbolicLink', () => boolean>): ItemType {
  return entry.isFile() ? 'file' : entry.isDirectory() ? 'directory' : entry.isSymbolicLink() ? 'symlink' : 'other';
}

export function filesAmong(entries: readonly Entry[]): string[] {
  return entries.filter(({ type }) => type === 'file').map(({ path }) => path);
}

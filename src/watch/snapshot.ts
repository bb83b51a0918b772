import type { Dirent, Stats } from 'node:fs';
import { withSlashes } from '../base/paths.ts';
import { stagedPrefix } from '../policy/protection.ts';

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

/** A root at one moment. No scope is applied: each path must be judged before a client hears of it. */
export interface Snapshot {
  /** The searchable set: regular files that are tracked or not ignored. The same array while none comes or goes. */
  readonly files: readonly string[];
  /** All that is tracked or not ignored, in the order of `keyOf`. */
  readonly entries: readonly Entry[];
  /** The topmost ignored entries, in the same order. */
  readonly ignored: readonly Entry[];
  /** Folders that were not entered, since the catalog is full. */
  readonly beyondLimit: readonly string[];
  /** Folders that the system would not list, and names that are not UTF-8. */
  readonly unreadable: readonly string[];
  /** False for a folder that is ignored or beyond the limit: it must be walked instead. */
  holds(folder: string): boolean;
}

/** The order of every list of paths. All that lies in a folder is contiguous in it. */
export function comparePaths(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** A folder sorts with a closing slash, which puts it just before its content. */
export function keyOf(entry: Entry): string {
  return entry.type === 'directory' ? `${entry.path}/` : entry.path;
}

export function sortEntries<Item extends Entry>(entries: Iterable<Item>): Item[] {
  return [...entries].sort((a, b) => comparePaths(keyOf(a), keyOf(b)));
}

/** The first index at which `isPast` holds, in a list where it holds from some point on. */
export function firstIndex<Item>(sorted: readonly Item[], isPast: (item: Item) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(sorted[middle]!)) high = middle;
    else low = middle + 1;
  }
  return low;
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

export function join(folder: string, name: string): string {
  return folder === '' ? name : `${folder}/${name}`;
}

/** An absolute folder as ignore rules take it: with `/` between names, and one at the end. */
export function prefixOf(folder: string): string {
  return withSlashes(folder).replace(/\/?$/, '/');
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function isAtOrBelow(path: string, folder: string): boolean {
  return folder === '' || (path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/'));
}

export function typeOf(entry: Pick<Dirent | Stats, 'isFile' | 'isDirectory' | 'isSymbolicLink'>): ItemType {
  return entry.isFile() ? 'file' : entry.isDirectory() ? 'directory' : entry.isSymbolicLink() ? 'symlink' : 'other';
}

/** What no list ever holds: git's own folder, and the staged files of a change in progress. */
export function isNeverListed(name: string): boolean {
  return name[0] === '.' && (name.startsWith(stagedPrefix) || (name.length === 4 && name.toLowerCase() === '.git'));
}

/** The number of names in a path. */
export function depthOf(path: string): number {
  let depth = path === '' ? 0 : 1;
  for (let slash = path.indexOf('/'); slash !== -1; slash = path.indexOf('/', slash + 1)) depth++;
  return depth;
}

export function filesAmong(entries: readonly Entry[]): string[] {
  return entries.filter(({ type }) => type === 'file').map(({ path }) => path);
}

import { byTurns } from '../../base/fair-share.ts';
import { firstIndex, keyOf, rangeBelow, type Entry } from '../../base/entries.ts';
import { fastPath } from '../../base/fast-path.ts';
import { comparePaths, depthOf, join } from '../../base/relative-paths.ts';
import { candidates } from '../../catalog/glob-candidates.ts';
import { pathIn, type Selection } from '../../catalog/selected.ts';
import type { Extent } from '../../catalog/selection.ts';

/** A place in a listing. It stays good while files come and go, so a cursor holds one. */
export interface Key {
  /** What the listing is sorted by first. */
  rank: number;
  /** The index of the area. */
  area: number;
  /** `keyOf` the entry, from the area's folder. */
  path: string;
}

/** An entry that the client may know of. */
export interface Listed extends Key {
  entry: Entry;
}

export function compareKeys(a: Key, b: Key): number {
  return a.rank - b.rank || a.area - b.area || comparePaths(a.path, b.path);
}

/** Where the entries of an area lie in a sorted list, from just after a key. */
function rangeAfter(
  sorted: readonly Entry[],
  areas: readonly Selection[],
  at: Omit<Key, 'path'>,
  after?: Key,
): [number, number] {
  const { start } = areas[at.area]!.filter;
  const [first, end] = rangeBelow(sorted, start);
  const order = after ? at.rank - after.rank || at.area - after.area : 1;
  if (order !== 0) return [order > 0 ? first : end, end];
  const last = join(start, after!.path);
  return [
    Math.max(
      first,
      firstIndex(sorted, (entry) => keyOf(entry) > last),
    ),
    end,
  ];
}

/** Entries are judged as they are asked for, so a page costs no more than its length. */
export function* inPathOrder(areas: readonly Selection[], { glob, depth }: Extent, after?: Key): Generator<Listed> {
  for (const [area, selection] of areas.entries()) {
    const { entries, filter, isWhole, prefix } = selection;
    const range = rangeAfter(entries, areas, { rank: 0, area }, after);
    const shows = filter.showsAmong(entries, true);
    for (const index of candidates(
      entries,
      range,
      glob && isWhole && prefix === '' ? fastPath('glob-by-names', () => glob) : undefined,
    )) {
      const entry = entries[index]!;
      const relative = pathIn(selection, entry.path);
      if (
        glob?.matches(relative, entry.type === 'directory') === false ||
        (depth !== Infinity && depthOf(relative) > depth)
      )
        continue;
      if (shows(index)) yield { rank: 0, area, path: filter.relative(keyOf(entry)), entry };
    }
  }
}

const levelsByList = new WeakMap<readonly Entry[], Entry[][]>();

/** The entries of each depth, in their order. */
function levelsOf(entries: readonly Entry[]): Entry[][] {
  let levels = levelsByList.get(entries);
  if (!levels) {
    levelsByList.set(entries, (levels = []));
    for (const entry of entries) (levels[depthOf(entry.path)] ??= []).push(entry);
  }
  return levels;
}

export function* shallowFirst(
  areas: readonly Selection[],
  depth: number,
  after?: Key,
  withProtected = true,
): Generator<Listed> {
  const deepest = Math.min(depth, Math.max(...areas.map(({ entries }) => levelsOf(entries).length)));
  for (let rank = after?.rank ?? 1; rank <= deepest; rank++) {
    for (const [area, { entries, filter }] of areas.entries()) {
      const level = levelsOf(entries)[depthOf(filter.start) + rank] ?? [];
      const [first, end] = rangeAfter(level, areas, { rank, area }, after);
      const shows = filter.showsAmong(level, withProtected);
      for (let index = first; index < end; index++) {
        const entry = level[index]!;
        if (shows(index)) yield { rank, area, path: filter.relative(keyOf(entry)), entry };
      }
    }
  }
}

/** A folder's first files come before anything in its subfolders. */
const leadingFiles = 50;

/**
 * Each folder's own entries, and then those of its subfolders by turns. Wherever this is cut, sibling folders have had
 * equal shares, and small ones are whole.
 */
export function fairly(
  areas: readonly Selection[],
  depth: number,
  wants: (found: Listed) => boolean,
): Iterable<Listed> {
  function* below(area: number, folder: string, rank: number): Generator<Listed> {
    const { entries, filter } = areas[area]!;
    const level = rank > depth ? [] : (levelsOf(entries)[depthOf(filter.start) + rank] ?? []);
    const [first, end] = rangeBelow(level, folder);
    if (first === end) return;
    const shows = filter.showsAmong(level, true);
    const own = function* (ofFolders: boolean): Generator<Listed> {
      for (let index = first; index < end; index++) {
        const entry = level[index]!;
        if ((entry.type === 'directory') !== ofFolders || !shows(index)) continue;
        const found = { rank, area, path: filter.relative(keyOf(entry)), entry };
        if (wants(found)) yield found;
      }
    };
    const [files, subfolders] = [own(false), [] as Iterator<Listed>[]];
    for (const found of own(true)) {
      yield found;
      subfolders.push(below(area, found.entry.path, rank + 1));
    }
    for (let count = 0, next; count < leadingFiles && !(next = files.next()).done; count++) yield next.value;
    yield* byTurns([files, ...subfolders]);
  }
  return byTurns(areas.map(({ filter }, area) => below(area, filter.start, 1)));
}

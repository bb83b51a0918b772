import { Budget } from '../../base/budget.ts';
import { rangeBelow } from '../../base/entries.ts';
import { fastPath } from '../../base/fast-path.ts';
import { limits } from '../../base/limits.ts';
import { depthOf } from '../../base/relative-paths.ts';
import { pacer, type Pace } from '../../base/scheduling.ts';
import { plural } from '../../base/text.ts';
import { pathIn, type Selection } from '../../catalog/selected.ts';
import type { Extent } from '../../catalog/selection.ts';
import type { Guard } from '../../guard/guard.ts';
import type { Glob } from '../../policy/glob.ts';
import type { Stats } from '../../system/file-handle.ts';
import { folderSizes, type FolderSize } from './folder-sizes.ts';
import { itemOf, lineOf, linesOfItems, type Item } from './item.ts';
import { compareKeys, fairly, inPathOrder, shallowFirst, type Key, type Listed } from './orders.ts';
import { wholeFolder } from './whole-folder.ts';

export interface ListRequest extends Extent {
  /** Whether it goes below the folders' own entries. */
  isDeep: boolean;
  /** Whether it wants all of those. Its `glob` then only excludes. */
  isTree: boolean;
  /** What the size of a folder counts: all that is not excluded. */
  counted?: Glob;
  sort: 'name' | 'size' | 'modified';
  details: boolean;
  limit?: number;
  /** Bytes of text. */
  budget: number;
  after: Position | undefined;
}

/** What a cursor holds. Entries go by `idOf`. */
export interface Position {
  /** The last entry of the page before. */
  key?: Key;
  /** The first page of a tree, which had an order of its own. */
  shown?: ReadonlySet<string>;
  /** What folders were sorted by. Measured again, a partial size would differ. */
  sizes?: ReadonlyMap<string, FolderSize>;
  duplicates?: { size: number; shown: number };
}

export interface ListPage {
  items: Item[];
  /** Where the next page starts, and how much is left, in words. */
  rest?: { after: Position; amount: string };
}

/** A page's entries, and how many follow, up to one more than `mostCounted`. */
interface Filled {
  items: Item[];
  lines: string[];
  found: Listed[];
  left: number;
}

interface Counts {
  /** For each entry below the area's folder, how many files show before it. */
  before: Uint32Array;
  counted: number;
  folders: number;
}

/** Counting further would cost more than the page itself. */
const mostCounted = 1000;
const itemsPerPace = 64;
/** The room that a folder's size may take. */
const sizeBytes = ', at least 1023.9 MiB'.length;

const idOf = ({ area, path }: Key): string => `${area}:${path}`;

/** One page of what lies in some areas. */
export class Listing {
  readonly #pace: Pace;
  readonly #counts: Counts[] = [];
  #sizes: ReadonlyMap<string, FolderSize> | undefined;

  constructor(
    private readonly areas: readonly Selection[],
    private readonly request: ListRequest,
    private readonly guard: Guard,
    signal: AbortSignal,
  ) {
    this.#pace = pacer(signal);
    this.#sizes = request.after?.sizes;
  }

  async page(): Promise<ListPage> {
    const { areas, request } = this;
    try {
      if (request.sort === 'name' && request.isTree) return await this.#tree();
      const items =
        this.#mayBeWhole && fastPath('whole-folder', () => wholeFolder(areas[0]!, this.guard, request.budget));
      if (items) return { items };
      const ordered =
        request.sort === 'name' ? inPathOrder(areas, request, request.after?.key) : await this.#byStatus();
      return await this.#pageOf(await this.#fill(ordered, false));
    } finally {
      for (const { filter } of areas) filter.close();
    }
  }

  get #mayBeWhole(): boolean {
    const { isDeep, glob, sort, details, after, limit = limits.folderItems } = this.request;
    const fits = !isDeep && this.areas[0]!.entries.length <= limit;
    return fits && sort === 'name' && !glob && !details && !after;
  }

  /**
   * A fair share of each folder, and on later pages the rest, the shallowest first. Each page is shown in the order of its
   * paths. If entries are left out, folders say how many files they hold.
   */
  async #tree(): Promise<ListPage> {
    const { depth, after } = this.request;
    const wants = (found: Listed): boolean =>
      this.#isWanted(found.area, found.entry) && !after?.shown?.has(idOf(found));
    const order = (): Iterable<Listed> =>
      after ? only(shallowFirst(this.areas, depth, after.key), wants) : fairly(this.areas, depth, wants);
    const isPart = depth !== Infinity || after !== undefined;
    let filled = await this.#fill(order(), isPart);
    if (filled.left > 0 && !isPart && this.areas.some((area) => area.isWhole)) filled = await this.#fill(order(), true);
    const page = await this.#pageOf(filled);
    if (page.rest && after) page.rest.after.shown = after.shown;
    else if (page.rest)
      page.rest = { after: { shown: new Set(filled.found.map(idOf)) }, amount: await this.#totals(page.items.length) };
    const places = filled.found.map(({ area, path }, index) => ({ rank: 0, area, path, index })).sort(compareKeys);
    return { ...page, items: places.map(({ index }) => page.items[index]!) };
  }

  /** Largest or newest first. Of a whole tree the files are what is asked for, so there the folders follow them. */
  async #byStatus(): Promise<Listed[]> {
    const { sort, after, isDeep, depth } = this.request;
    const all: Listed[] = [];
    for (const found of inPathOrder(this.areas, this.request)) {
      if (all.push(found) % itemsPerPace === 0) await this.#pace();
      const stats = this.#statusOf(found);
      const value = sort === 'modified' ? stats?.mtimeMs : stats?.isFile() ? stats.size : undefined;
      found.rank = value === undefined ? Number.MAX_SAFE_INTEGER : -value;
    }
    if (sort === 'size') {
      const sizes = (this.#sizes ??= await this.#measure(all, limits.sortedSizesMs));
      for (const found of all.filter(({ entry }) => entry.type === 'directory')) {
        const size = sizes.get(idOf(found))?.size;
        if (size !== undefined) found.rank = (isDeep && depth === Infinity ? 2 ** 52 : 0) - size;
      }
    }
    const last = after?.key;
    return (last ? all.filter((found) => compareKeys(found, last) > 0) : all).sort(compareKeys);
  }

  async #fill(ordered: Iterable<Listed>, withCounts: boolean): Promise<Filled> {
    const { details, sort, limit, isDeep } = this.request;
    const filled: Filled = { items: [], lines: [], found: [], left: 0 };
    const budget = new Budget(this.request.budget, limit, isDeep ? limits.listItems : limits.folderItems);
    const withSizes = details || sort === 'size';
    for (const found of ordered) {
      if (filled.left === 0 && !budget.isFull) {
        if (filled.items.length % itemsPerPace === itemsPerPace - 1) await this.#pace();
        const { entry } = found;
        const { filter, isWhole } = this.areas[found.area]!;
        const stats = details || sort !== 'name' ? this.#statusOf(found) : undefined;
        const item = itemOf(filter.spelled(entry.path), entry.name, entry.type, stats);
        if (filter.isProtected(entry)) item.protected = true;
        else if (withCounts && isWhole && entry.type === 'directory') item.files = await this.#filesBelow(found);
        const room = withSizes && entry.type === 'directory' ? sizeBytes : 0;
        const line = lineOf(item, this.guard);
        if (budget.admit(Buffer.byteLength(line) + 1 + room)) {
          filled.lines.push(line);
          filled.items.push(item);
          filled.found.push(found);
          continue;
        }
      }
      if (++filled.left > mostCounted) break;
    }
    return filled;
  }

  async #pageOf({ items, lines, found, left }: Filled): Promise<ListPage> {
    const sizes = this.#sizes ?? (this.request.details ? await this.#measure(found, limits.folderSizesMs) : undefined);
    if (sizes) for (const [index, item] of items.entries()) Object.assign(item, sizes.get(idOf(found[index]!)));
    else linesOfItems.set(items, lines);
    if (left === 0) return { items };
    const amount = left > mostCounted ? `over ${mostCounted} more items` : plural(left, 'more item');
    // A cursor outlives the call, and must not keep the entry alive.
    const { rank, area, path } = found.at(-1)!;
    return { items, rest: { after: { key: { rank, area, path }, sizes: this.#sizes }, amount } };
  }

  async #measure(listed: readonly Listed[], mostMs: number): Promise<Map<string, FolderSize>> {
    const deadline = performance.now() + mostMs;
    const all = new Map<string, FolderSize>();
    for (const [index, selection] of this.areas.entries()) {
      const { filter } = selection;
      const folders = listed.filter(
        ({ area, entry }) => area === index && entry.type === 'directory' && !filter.isProtected(entry),
      );
      const sizes = await folderSizes(
        filter,
        folders.map(({ entry }) => entry.path),
        ({ path, type }) => this.request.counted?.matches(pathIn(selection, path), type === 'directory') !== false,
        { deadline, pace: this.#pace },
      );
      for (const found of folders) all.set(idOf(found), sizes.get(found.entry.path)!);
    }
    return all;
  }

  #statusOf({ area, entry }: Listed): Stats | undefined {
    return this.areas[area]!.filter.statusOf(entry);
  }

  #isWanted(area: number, { path, type }: Listed['entry']): boolean {
    return this.request.glob?.matches(pathIn(this.areas[area]!, path), type === 'directory') !== false;
  }

  /** What a cut tree has left, and has in all. */
  async #totals(shown: number): Promise<string> {
    const { depth } = this.request;
    let [files, folders] = [0, 0];
    for (const area of this.areas.keys()) {
      const counts = await (depth === Infinity ? this.#countsOf(area) : this.#count(area, this.#noCounts(area), depth));
      files += counts.before.at(-1)!;
      folders += counts.folders;
    }
    return `${plural(files + folders - shown, 'more item')}, of ${plural(files, 'file')} and ${plural(folders, 'folder')} in all`;
  }

  async #filesBelow({ area, entry }: Listed): Promise<number> {
    const { entries, filter } = this.areas[area]!;
    const [{ before }, [first], [from, to]] = [
      await this.#countsOf(area),
      rangeBelow(entries, filter.start),
      rangeBelow(entries, entry.path),
    ];
    return before[to - first]! - before[from - first]!;
  }

  /** Folders nest, and pages follow, so each entry is counted only once. */
  #countsOf(area: number): Promise<Counts> {
    const { entries, filter } = this.areas[area]!;
    const start = (): Counts => this.#noCounts(area);
    return this.#count(
      area,
      (this.#counts[area] ??= this.request.glob ? start() : filter.remember('counts', entries, start)),
      Infinity,
    );
  }

  #noCounts(area: number): Counts {
    const { entries, filter } = this.areas[area]!;
    const [first, end] = rangeBelow(entries, filter.start);
    return { before: new Uint32Array(end - first + 1), counted: 0, folders: 0 };
  }

  async #count(area: number, counts: Counts, depth: number): Promise<Counts> {
    const { entries, filter } = this.areas[area]!;
    const [{ before }, [first]] = [counts, rangeBelow(entries, filter.start)];
    const [shows, deepest] = [filter.showsAmong(entries, true), depthOf(filter.start) + depth];
    while (counts.counted < before.length - 1) {
      const entry = entries[first + counts.counted]!;
      const counted =
        (depth === Infinity || depthOf(entry.path) <= deepest) &&
        shows(first + counts.counted) &&
        this.#isWanted(area, entry);
      if (counted && entry.type === 'directory') counts.folders++;
      before[counts.counted + 1] = before[counts.counted]! + Number(counted && entry.type !== 'directory');
      if (++counts.counted % 1024 === 0) await this.#pace();
    }
    return counts;
  }
}

function* only(all: Iterable<Listed>, wants: (found: Listed) => boolean): Generator<Listed> {
  for (const found of all) if (wants(found)) yield found;
}

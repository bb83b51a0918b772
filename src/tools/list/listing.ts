import { Budget } from '../../base/budget.ts';
import { rangeBelow } from '../../base/entries.ts';
import { limits } from '../../base/limits.ts';
import { pacer, type Pace } from '../../base/scheduling.ts';
import { plural } from '../../base/text.ts';
import type { Selection } from '../../catalog/selected.ts';
import type { Extent } from '../../catalog/selection.ts';
import type { Guard } from '../../guard/guard.ts';
import type { Stats } from '../../system/file-handle.ts';
import { itemOf, lineOf, type Item } from './item.ts';
import { compareKeys, inPathOrder, shallowFirst, type Key, type Listed } from './orders.ts';

export interface ListRequest extends Extent {
  /** Whether it goes below the folders' own entries. */
  isDeep: boolean;
  sort: 'name' | 'size' | 'modified';
  details: boolean;
  limit?: number;
  /** Bytes of text. */
  budget: number;
  after: Key | undefined;
}

export interface ListPage {
  items: Item[];
  /** Where the next page starts, and how much is left, in words. */
  rest?: { after: Key; amount: string };
}

/** Counting further would cost more than the page itself. */
const mostCounted = 1000;
const itemsPerPace = 64;

/** One page of what lies in some areas. */
export class Listing {
  readonly #pace: Pace;

  constructor(
    private readonly areas: readonly Selection[],
    private readonly request: ListRequest,
    private readonly guard: Guard,
    signal: AbortSignal,
  ) {
    this.#pace = pacer(signal);
  }

  async page(): Promise<ListPage> {
    const { areas, request } = this;
    try {
      if (request.sort !== 'name') return (await this.#fill(await this.#byStatus(), false)).page;
      if (request.glob || !request.isDeep)
        return (await this.#fill(inPathOrder(areas, request, request.after), false)).page;
      return await this.#tree();
    } finally {
      for (const { filter } of areas) filter.close();
    }
  }

  /** The shallowest entries, shown in the order of their paths. If some are left out, folders say how many files they hold. */
  async #tree(): Promise<ListPage> {
    const { depth, after } = this.request;
    const isPart = depth !== Infinity || after !== undefined;
    let filled = await this.#fill(shallowFirst(this.areas, depth, after), isPart);
    if (filled.page.rest && !isPart && this.areas.some((area) => area.isWhole))
      filled = await this.#fill(shallowFirst(this.areas, depth, after), true);
    const { page, keys } = filled;
    const order = keys.map(({ area, path }, index) => ({ rank: 0, area, path, index })).sort(compareKeys);
    return { ...page, items: order.map(({ index }) => page.items[index]!) };
  }

  /** Largest or newest first. */
  async #byStatus(): Promise<Listed[]> {
    const { sort, after } = this.request;
    const ranked: Listed[] = [];
    let seen = 0;
    for (const found of inPathOrder(this.areas, this.request)) {
      if (++seen % itemsPerPace === 0) await this.#pace();
      const stats = this.#statusOf(found);
      const value = sort === 'modified' ? stats?.mtimeMs : stats?.isFile() ? stats.size : undefined;
      found.rank = value === undefined ? Number.MAX_SAFE_INTEGER : -value;
      if (!after || compareKeys(found, after) > 0) ranked.push(found);
    }
    return ranked.sort(compareKeys);
  }

  async #fill(ordered: Iterable<Listed>, withCounts: boolean): Promise<{ page: ListPage; keys: Key[] }> {
    const { details, sort, limit } = this.request;
    const items: Item[] = [];
    const keys: Key[] = [];
    const budget = new Budget(this.request.budget, limit, limits.listItems);
    let left = 0;
    for (const found of ordered) {
      if (left === 0 && !budget.isFull) {
        if (items.length % itemsPerPace === itemsPerPace - 1) await this.#pace();
        const { entry } = found;
        const area = this.areas[found.area]!;
        const item = itemOf(
          area.filter.spelled(entry.path),
          entry.name,
          entry.type,
          details || sort !== 'name' ? this.#statusOf(found) : undefined,
        );
        if (area.filter.isProtected(entry)) item.protected = true;
        else if (withCounts && area.isWhole && entry.type === 'directory')
          item.files = await countFiles(area, entry.path, this.#pace);
        if (budget.admit(Buffer.byteLength(lineOf(item, this.guard)) + 1)) {
          items.push(item);
          keys.push(found);
          continue;
        }
      }
      if (++left > mostCounted) break;
    }
    const amount = left > mostCounted ? `over ${mostCounted} more items` : plural(left, 'more item');
    if (left === 0) return { page: { items }, keys };
    // A cursor outlives the call, and must not keep the entry alive.
    const { rank, area, path } = keys.at(-1)!;
    return { page: { items, rest: { after: { rank, area, path }, amount } }, keys };
  }

  #statusOf({ area, entry }: Listed): Stats | undefined {
    return this.areas[area]!.filter.statusOf(entry);
  }
}

/** The files that show below one folder of a selection. Folders nest, and pages follow, so each file is judged only once. */
async function countFiles({ entries, filter }: Selection, folder: string, pace: Pace): Promise<number> {
  const [first, end] = rangeBelow(entries, filter.start);
  const shows = filter.showsAmong(entries, true);
  /** For each entry, how many files show before it. */
  const totals = filter.remember('counts', entries, () => ({ before: new Uint32Array(end - first + 1), counted: 0 }));
  const { before } = totals;
  while (totals.counted < end - first) {
    const entry = entries[first + totals.counted]!;
    before[totals.counted + 1] =
      before[totals.counted]! + Number(entry.type !== 'directory' && shows(first + totals.counted));
    if (++totals.counted % 1024 === 0) await pace();
  }
  const [from, to] = rangeBelow(entries, folder);
  return before[to - first]! - before[from - first]!;
}

import { rangeBelow, type Entry } from '../../base/entries.ts';
import type { Pace } from '../../base/scheduling.ts';
import type { Selection } from '../../catalog/selection.ts';
import type { VisibilityFilter } from '../../guard/visibility.ts';

/** For each entry of an area, how many files show before it. Folders nest, and pages follow, so each is counted only once. */
interface Totals {
  filter: VisibilityFilter;
  before: Uint32Array;
}

const lastTotals = new WeakMap<readonly Entry[], Totals>();

/** The files that show below one folder of an area. */
export async function countFiles({ entries, filter, start }: Selection, folder: string, pace: Pace): Promise<number> {
  const [first, end] = rangeBelow(entries, start);
  let totals = lastTotals.get(entries);
  if (!totals?.filter.equals(filter)) {
    const before = new Uint32Array(end - first + 1);
    for (let index = 0; index < end - first; index++) {
      if (index % 1024 === 0) await pace();
      const entry = entries[first + index]!;
      before[index + 1] = before[index]! + Number(entry.type !== 'directory' && filter.shows(entry));
    }
    lastTotals.set(entries, (totals = { filter, before }));
  }
  const [from, to] = rangeBelow(entries, folder);
  return totals.before[to - first]! - totals.before[from - first]!;
}

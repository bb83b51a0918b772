import { rangeBelow } from '../../base/entries.ts';
import type { Pace } from '../../base/scheduling.ts';
import type { Selection } from '../../catalog/selection.ts';

/** The files that show below one folder of a selection. Folders nest, and pages follow, so each file is judged only once. */
export async function countFiles({ entries, filter }: Selection, folder: string, pace: Pace): Promise<number> {
  const [first, end] = rangeBelow(entries, filter.start);
  /** For each entry, how many files show before it. */
  const totals = filter.remember(entries, () => ({ before: new Uint32Array(end - first + 1), counted: 0 }));
  const { before } = totals;
  while (totals.counted < end - first) {
    const entry = entries[first + totals.counted]!;
    before[totals.counted + 1] = before[totals.counted]! + Number(entry.type !== 'directory' && filter.shows(entry));
    if (++totals.counted % 1024 === 0) await pace();
  }
  const [from, to] = rangeBelow(entries, folder);
  return before[to - first]! - before[from - first]!;
}

import { groupByName } from '../base/fair-share.ts';
import { abridge, andMore } from '../base/text.ts';

const mostFolders = 10;

/** As `docs/ 300, src/ 12`, at the first level where the paths part. */
export function countsByFolder<Item>(
  items: readonly Item[],
  shownPathOf: (item: Item) => string,
  countOf: (group: Item[]) => number | string = ({ length }) => length,
): string {
  const folders = new Map(items.map((item) => [item, shownPathOf(item).replace(/[^/]*$/, '')]));
  let start = '';
  for (;;) {
    const groups = [...groupByName(items, (item) => folders.get(item)!, start.length)];
    if (groups.length !== 1 || groups[0]![0] === '') {
      const largest = groups.toSorted((a, b) => b[1].length - a[1].length).slice(0, mostFolders);
      const counts = groups
        .filter((group) => largest.includes(group))
        .map(([name, group]) => `${abridge(start + name || './', 50)} ${countOf(group)}`);
      return counts.join(', ') + andMore(groups.length - counts.length);
    }
    start += groups[0]![0];
  }
}

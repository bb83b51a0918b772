import { childOf } from '../../base/paths.ts';
import type { Selection } from '../../catalog/selected.ts';
import type { Guard } from '../../guard/guard.ts';
import { lineOf, linesOfItems, type Item } from './item.ts';

/** Among names that stand between slashes: what keeps one from being shown as it is, with a byte for each character. */
const unusual = /[^ -~]| \/|\/(?:[ ~]|file:)/i;

/** A folder's own entries by name, with no details, if they all fit. That is the usual listing, and it needs no order or cursor. */
export function wholeFolder({ entries, filter }: Selection, guard: Guard, budget: number): Item[] | undefined {
  const sample = childOf(filter.folder.path, 'x');
  const shown = guard.show(sample);
  const [above, shownAbove] = [sample.slice(0, -1), shown.slice(0, -1)];
  const isUsual = /^(?!file:)[ -~]*x$/.test(shown);
  const areAllUsual = isUsual && !unusual.test(`/${entries.map(({ name }) => name).join('/')}/`);
  const items: Item[] = [];
  const lines: string[] = [];
  let bytes = 0;
  for (const entry of entries) {
    const { name, type } = entry;
    const item: Item = { name, type, path: above + name };
    const isOpen = filter.isOpen(entry);
    if (!isOpen && filter.isProtected(entry)) item.protected = true;
    if (!filter.shows(entry, 'raw', isOpen || item.protected ? 'open' : undefined)) continue;
    const isAsIs = areAllUsual || (isUsual && !unusual.test(`/${name}/`));
    const line = lineOf(item, guard, isAsIs ? shownAbove + name : undefined);
    bytes += (isAsIs ? line.length : Buffer.byteLength(line)) + 1;
    if (bytes > budget) return undefined;
    items.push(item);
    lines.push(line);
  }
  linesOfItems.set(items, lines);
  return items;
}

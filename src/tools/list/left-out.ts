import { entryAt, type Entry } from '../../base/entries.ts';
import { limits } from '../../base/limits.ts';
import { depthOf } from '../../base/relative-paths.ts';
import { abridge } from '../../base/text.ts';
import { nameFilterOf } from '../../catalog/glob-candidates.ts';
import type { Extent, Selection } from '../../catalog/selection.ts';
import type { Guard } from '../../guard/guard.ts';
import { showEntry } from './item.ts';

const mostNames = 3;

/** The ignored folders, then the ignored files that match. A built tree has very many, and only a few are asked for. */
function* ignoredIn({ ignored, filter }: Selection, glob: Extent['glob']): Generator<Entry> {
  yield* ignored.filter(({ type }) => type === 'directory');
  const names = glob && nameFilterOf(glob);
  for (const entry of ignored) {
    if (entry.type === 'directory' || names?.test(entry.name) === false) continue;
    if (glob?.matches(filter.relative(entry.path)) !== false) yield entry;
  }
}

/** Notes on what a listing could not include. They name only what the client may know of. */
export function notesOn(areas: readonly Selection[], { glob, depth }: Extent, guard: Guard): string[] {
  const named = (pick: (area: Selection) => Iterable<Entry>): string | undefined => {
    const names: string[] = [];
    for (const area of areas) {
      const { filter } = area;
      for (const entry of pick(area)) {
        if (depthOf(filter.relative(entry.path)) > depth || !filter.shows(entry, 'raw')) continue;
        if (names.length === mostNames) return `${names.join(', ')} and more`;
        names.push(abridge(showEntry(guard, filter.spelled(entry.path), entry.type), 60));
      }
    }
    return names.join(', ') || undefined;
  };
  const asFolders = (paths: readonly string[]): Entry[] => paths.map((path) => entryAt(path, 'directory'));

  const ignored = named((area) => ignoredIn(area, glob));
  const beyondLimit = named((area) => asFolders(area.beyondLimit));
  const unreadable = named((area) => asFolders(area.unreadable));
  return [
    ignored && `Left out as ignored: ${ignored}. include_ignored adds them.`,
    beyondLimit && `The root is too large to catalog whole. Not entered: ${beyondLimit}. Name one in \`path\`.`,
    unreadable && `Refused by the system, or not named in UTF-8: ${unreadable}.`,
    areas.some((area) => area.partial) &&
      `Only the shallowest ${limits.walkEntries} entries were looked at. Name a deeper \`path\`.`,
  ].filter((note) => typeof note === 'string');
}

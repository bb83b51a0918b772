import { abridge } from '../../base/text.ts';
import type { Guard } from '../../files/guard.ts';
import { isGitDirectory } from '../../files/git-directory.ts';
import { limits } from '../limits.ts';
import { depthOf, entryAt, type Entry } from '../snapshot.ts';
import type { Area, Extent } from './area.ts';
import { nameFilterOf } from './candidates.ts';
import { showEntry } from './item.ts';

const mostNames = 3;

/** The ignored folders, then the ignored files that match. A built tree has very many, and only a few are asked for. */
function* ignoredIn({ ignored, sight }: Area, glob: Extent['glob']): Generator<Entry> {
  yield* ignored.filter(({ type }) => type === 'directory');
  const names = glob && nameFilterOf(glob);
  for (const entry of ignored) {
    if (entry.type === 'directory' || names?.test(entry.name) === false) continue;
    if (glob?.matches(sight.relative(entry.path)) !== false) yield entry;
  }
}

/** Notes on what a listing could not include. They name only what the client may know of. */
export function notesOn(areas: readonly Area[], { glob, depth }: Extent, guard: Guard): string[] {
  const named = (pick: (area: Area) => Iterable<Entry>): string | undefined => {
    const names: string[] = [];
    for (const area of areas) {
      const { sight } = area;
      for (const entry of pick(area)) {
        if (depthOf(sight.relative(entry.path)) > depth || !sight.shows(entry) || isGitDirectory(sight.real(entry)))
          continue;
        if (names.length === mostNames) return `${names.join(', ')} and more`;
        names.push(abridge(showEntry(guard, sight.spelled(entry), entry.type), 60));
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

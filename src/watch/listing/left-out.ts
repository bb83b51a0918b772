import { abridge } from '../../base/text.ts';
import type { Guard } from '../../files/guard.ts';
import { isGitDirectory } from '../../files/git-directory.ts';
import { limits } from '../limits.ts';
import { depthOf, entryAt, type Entry } from '../snapshot.ts';
import type { Area, Extent } from './area.ts';
import { showEntry } from './item.ts';

const mostNames = 3;

/** Notes on what a listing could not include. They name only what the client may know of. */
export function notesOn(areas: readonly Area[], { glob, depth }: Extent, guard: Guard): string[] {
  const named = (pick: (area: Area) => readonly Entry[]): string | undefined => {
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

  const ignored = named(({ ignored: all, sight }) => [
    ...all.filter(({ type }) => type === 'directory'),
    ...all.filter(({ type, path }) => type !== 'directory' && glob?.compiled.matches(sight.relative(path)) !== false),
  ]);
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

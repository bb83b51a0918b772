import { entryAt, includesEntry, type Entry } from '../base/entries.ts';
import { limits } from '../base/limits.ts';
import { below, isWithin, withSlashes } from '../base/paths.ts';
import { depthOf, isAtOrBelow, join } from '../base/relative-paths.ts';
import type { Listable } from '../guard/checked-path.ts';
import type { Guard } from '../guard/guard.ts';
import type { Glob } from '../policy/glob.ts';
import { composed } from '../policy/names.ts';
import { fixedStartOf, mayMatchIn } from './glob-candidates.ts';
import { pathIn, type Selection } from './selected.ts';

/** What a query wants of links. */
export interface LinkUse {
  /** A listing shows a link to a file as it is. A search wants the file's `contents`, or the `names` that it has. */
  wants: 'folders' | 'contents' | 'names';
  /** Whether the caller named the folder. */
  isNamed: boolean;
}

/** Each look costs some system calls. A link past these is reported with no look. */
const mostLooks = 8;

/**
 * Adds to the selections the targets of the links that a query names: those directly in its folder, and those on the
 * fixed start of its glob. A link to what is selected already is passed over, and every other stays as left out.
 */
export async function followLinks(
  guard: Guard,
  selections: Selection[],
  { glob, depth, links: { wants, isNamed } }: { glob?: Glob; depth: number; links: LinkUse },
  select: (target: Listable, prefix: string) => Promise<Selection>,
): Promise<void> {
  const fixed = fixedStartOf(glob);
  let [looks, followed] = [0, 0];
  // The loop also meets the selections that it adds.
  for (const selection of selections) {
    const { filter, leftOut } = selection;
    const [left, closed]: [Entry[], Entry[]] = [[], []];
    for (const link of leftOut.link ?? []) {
      const path = pathIn(selection, link.path);
      const isOnGlob = isAtOrBelow(fixed, composed(path));
      const isAsked = (isOnGlob || (isNamed && depthOf(path) === 1)) && followed < limits.followedLinks;
      if (depthOf(path) >= depth || !mayMatchIn(glob, path)) continue;
      if (!isAsked && looks === mostLooks) {
        left.push(link);
        continue;
      }
      if (!filter.shows(link)) continue;
      if (!isAsked) looks++;

      // A target out of scope is reported whether it exists or not.
      const target = guard.probe((silent) => silent.listable(filter.spelled(link.path)));
      if (!target) {
        closed.push(link);
        continue;
      }
      const stats = target.stat();
      const isFolder = stats?.isDirectory() === true;
      const isWantedFile = stats?.isFile() && wants !== 'folders' && glob?.matches(path) !== false;
      if (!isFolder && !isWantedFile) continue;
      const isPathTested = wants === 'names' || (isFolder && glob?.text.includes('/'));
      if (!isPathTested && selections.some((each) => holds(each, target, isFolder, glob))) continue;
      // A link to a folder above would widen the query to all around it.
      if (!isAsked || (!isOnGlob && isWithin(filter.folder.real, target.real))) left.push(link);
      else {
        selections.push(await select(target, path));
        followed++;
      }
    }
    [leftOut.link, leftOut.closedLink] = [left, closed];
  }
}

/** Whether a link's target is among what the query takes from a selection. */
function holds(selection: Selection, { real }: Listable, isFolder: boolean, glob: Glob | undefined): boolean {
  const { filter, entries } = selection;
  if (!isWithin(real, filter.folder.real)) return false;
  if (real === filter.folder.real) return true;
  const entry = entryAt(
    join(filter.start, withSlashes(below(real, filter.folder.real))),
    isFolder ? 'directory' : 'file',
  );
  return (
    (includesEntry(entries, entry) || selection.sifted?.holds(entry.path) === true) &&
    filter.shows(entry) &&
    (isFolder || glob?.matches(pathIn(selection, entry.path)) !== false)
  );
}

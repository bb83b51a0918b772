import { entryAt, rangeBelow, sortEntries, typeOf, type Entry } from '../base/entries.ts';
import { KiB } from '../base/limits.ts';
import { below, childOf, withSlashes } from '../base/paths.ts';
import { depthOf, isAtOrBelow } from '../base/relative-paths.ts';
import type { Guard, Listable } from '../guard/guard.ts';
import { ShallowFilter, VerifyingFilter, VisibilityFilter } from '../guard/visibility.ts';
import type { Glob } from '../policy/glob.ts';
import type { Root } from '../policy/rule.ts';
import { Folder } from '../system/descriptor.ts';
import { lstatOrNone } from '../system/real-path.ts';
import type { Catalog } from './catalog.ts';
import { nameFilterOf } from './glob-candidates.ts';
import { walkFolder } from './walk.ts';

/** What lies below one folder, not yet judged. */
export interface Selection {
  filter: VisibilityFilter;
  /** Sorted. Those below `start` belong to the area. */
  entries: readonly Entry[];
  start: string;
  /** Whether `entries` are the whole tree, and not just its top or a glob's matches. */
  isWhole: boolean;
  /** What was left out, and why. */
  ignored: readonly Entry[];
  beyondLimit: readonly string[];
  unreadable: readonly string[];
  /** Whether a walk stopped at its limit. */
  partial: boolean;
}

export interface Reach {
  guard: Guard;
  catalogOf(root: Root): Catalog;
  signal: AbortSignal;
}

export interface Extent {
  depth: number;
  includeIgnored: boolean;
  glob?: Glob;
}

const nothingLeftOut = { ignored: [], beyondLimit: [], unreadable: [], partial: false };

/** On most file systems a folder's size grows with its names. This is a few thousand. */
const largeFolderBytes = 64 * KiB;

function readEntries({ real }: Listable): Entry[] {
  return sortEntries(Folder.with(real, (open) => open.entries()).map((entry) => entryAt(entry.name, typeOf(entry))));
}

/** All of a folder's own entries that the client may know of. Their paths are their names. */
export function shownEntries(guard: Guard, folder: Listable): Entry[] {
  const filter = new ShallowFilter(guard.policy, folder);
  return readEntries(folder).filter((entry) => filter.shows(entry));
}

/** A folder's own entries. A large one is not read again for each page, if the catalog has it. */
export async function shallowArea(reach: Reach, folder: Listable): Promise<Selection> {
  const { policy } = reach.guard;
  const root = policy.rootOf(folder.real)!;
  const path = withSlashes(below(folder.real, root.path));
  const isLarge = (lstatOrNone(folder.real)?.size ?? 0) >= largeFolderBytes;
  const known = isLarge ? await reach.catalogOf(root).entriesOf(path, reach.signal) : undefined;
  const [entries, start] = known ? [known, path] : [readEntries(folder), ''];
  return { ...nothingLeftOut, filter: new ShallowFilter(policy, folder, start), entries, start, isWhole: false };
}

/** The tree below a folder: from the catalog if that holds it, else by a walk. */
export async function deepArea(
  reach: Reach,
  folder: Listable,
  { depth, includeIgnored, glob }: Extent,
): Promise<Selection> {
  const { guard, signal } = reach;
  const root = guard.policy.rootOf(folder.real)!;
  const start = withSlashes(below(folder.real, root.path));
  const catalog = includeIgnored ? undefined : reach.catalogOf(root);
  const names = glob && nameFilterOf(glob);
  const sketched = names && (await catalog?.sketch({ folder: start, names }, signal));
  const known = sketched ? undefined : await catalog?.freshNames(signal);
  const snapshot = sketched ?? (known && (await catalog?.surveyIfCut(known, start, signal))) ?? known;
  if (snapshot?.holds(start)) {
    const within = (paths: readonly string[]): string[] => paths.filter((path) => isAtOrBelow(path, start));
    return {
      filter: new (sketched ? VerifyingFilter : VisibilityFilter)(guard.policy, folder, start),
      entries: snapshot.entries,
      start,
      isWhole: true,
      ignored: snapshot.ignored.slice(...rangeBelow(snapshot.ignored, start)),
      beyondLimit: within(snapshot.beyondLimit),
      unreadable: within(snapshot.unreadable),
      partial: false,
    };
  }
  const enter = (path: string): boolean =>
    depthOf(path) < depth && guard.policy.visibilityOf(childOf(folder.real, path)) !== 'hidden';
  // fast-glob pays only where the start of a glob rules out folders.
  const { entries, unreadable, partial } =
    glob && glob.text.includes('/') && !glob.text.startsWith('**')
      ? await (await import('./glob-walk.ts')).walkGlob(folder.real, glob, { signal, enter })
      : await walkFolder(folder.real, { signal, enter, names });
  const isWhole = depth === Infinity && !partial && !glob;
  return {
    ...nothingLeftOut,
    filter: new VisibilityFilter(guard.policy, folder),
    entries,
    start: '',
    isWhole,
    unreadable,
    partial,
  };
}

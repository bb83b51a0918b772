import path from 'node:path';
import { entryAt, rangeBelow, sortEntries, type Entry } from '../base/entries.ts';
import { systemCode } from '../base/errors.ts';
import { fastPath } from '../base/fast-path.ts';
import { KiB } from '../base/limits.ts';
import { isWithin } from '../base/paths.ts';
import { depthOf, isAtOrBelow } from '../base/relative-paths.ts';
import type { Listable } from '../guard/checked-path.ts';
import type { Guard } from '../guard/guard.ts';
import { childrenOf, type VisibilityFilter } from '../guard/visibility.ts';
import type { Glob } from '../policy/glob.ts';
import type { Policy } from '../policy/policy.ts';
import type { Root } from '../policy/rule.ts';
import { catalogOf } from './catalog.ts';
import { nameFilterOf } from './glob-candidates.ts';
import type { SharedRoot } from './shared-roots.ts';
import { reachOfGlob, walkFolder } from './walk.ts';

/** What lies below one folder, not yet judged: each entry must pass the filter before a client hears of it. */
export interface Selection {
  filter: VisibilityFilter;
  /** The real folder that the entries are relative to. */
  base: string;
  /** Sorted. Those below the filter's `start` belong to the selection. */
  entries: readonly Entry[];
  /** The regular files among them, if they come from the root's own catalog. */
  catalogued?: () => readonly string[];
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
  signal: AbortSignal;
  /** The outermost of the client's roots that holds a real path. */
  rootOf(real: string): SharedRoot;
}

export interface Extent {
  depth: number;
  includeIgnored: boolean;
  glob?: Glob;
  /** Whether a first query may leave the catalog to be built behind it. Its names must then pass `shows`. */
  maySketch?: boolean;
  /** Whether changes to a root's contents must have been reported too, and not only those to its names. */
  needsContents?(root: SharedRoot): boolean;
}

const nothingLeftOut = { ignored: [], beyondLimit: [], unreadable: [], partial: false };

/** On most file systems a folder's size grows with its names. This is a few thousand. */
const largeFolderBytes = 64 * KiB;

/** The roots that lie in no other. Each has one catalog. */
export function outerRoots(policy: Policy): Root[] {
  return [...new Set(policy.roots.map((root) => policy.rootOf(root.path)!))];
}

/** Those of the roots that exist and are open to the client, each after those around it. */
export function listableRoots(guard: Guard, roots = guard.policy.roots): Listable[] {
  const depthAmong = (root: Root): number => roots.filter((outer) => isWithin(root.path, outer.path)).length;
  return roots
    .toSorted((a, b) => depthAmong(a) - depthAmong(b))
    .flatMap((root) => guard.probe((silent) => silent.listable(root.path)) ?? [])
    .filter((root) => root.stat());
}

/** One file, which a call has named. */
export function selectFile(guard: Guard, file: Listable): Selection {
  const entry = entryAt(path.basename(file.real), 'file');
  return {
    ...nothingLeftOut,
    filter: guard.filter(file, entry.path),
    base: path.dirname(file.real),
    entries: [entry],
    isWhole: false,
  };
}

/** A folder's own entries. A large one is not read again for each page, if the catalog has it. */
export async function selectChildren({ guard, rootOf, signal }: Reach, folder: Listable): Promise<Selection> {
  const root = rootOf(folder.real);
  const start = root.relative(folder.real);
  const isLarge = (folder.stat()?.size ?? 0) >= largeFolderBytes;
  const known = isLarge && (await fastPath('large-folder', () => catalogOf(root).entriesOf(start, signal)));
  const filter = guard.filter(folder, known ? start : '', 'raw');
  const entries = known || sortEntries(childrenOf(folder.real));
  return { ...nothingLeftOut, filter, base: known ? root.path : folder.real, entries, isWhole: false };
}

/** The trees below some folders, which share no entry: from the catalog where that holds them, else by a walk. */
export async function selectTrees(reach: Reach, folders: readonly Listable[], extent: Extent): Promise<Selection[]> {
  const selections: Selection[] = [];
  const walked = new Set<Selection>();
  for (const folder of folders) {
    try {
      const known = extent.includeIgnored ? undefined : await fromCatalog(reach, folder, extent);
      // A root inside another is covered by it, unless the outer one ignores it.
      const covers = (outer: Selection): boolean =>
        isWithin(folder.real, outer.filter.folder.real) && (known !== undefined || walked.has(outer));
      if (selections.some(covers)) continue;
      selections.push(known ?? (await byWalk(reach, folder, extent)));
      if (!known) walked.add(selections.at(-1)!);
    } catch (error) {
      throw systemCode(error) ? reach.guard.toScopeError(error, folder) : error;
    }
  }
  return selections;
}

/** Nothing for an ignored folder. */
async function fromCatalog(
  { guard, rootOf, signal }: Reach,
  folder: Listable,
  extent: Extent,
): Promise<Selection | undefined> {
  const root = rootOf(folder.real);
  const [catalog, start] = [catalogOf(root), root.relative(folder.real)];
  const names = extent.maySketch && extent.glob && nameFilterOf(extent.glob);
  const sketched = names
    ? await fastPath('first-glob', () => catalog.sketch({ folder: start, names }, signal))
    : undefined;
  const known = sketched
    ? undefined
    : await (extent.needsContents?.(root) ? catalog.fresh(signal) : catalog.freshNames(signal));
  const snapshot = sketched ?? (await catalog.surveyIfCut(known!, start, signal)) ?? known!;
  if (!snapshot.holds(start)) return undefined;
  const within = (paths: readonly string[]): string[] => paths.filter((each) => isAtOrBelow(each, start));
  return {
    filter: guard.filter(folder, start, sketched && 'unverified'),
    base: root.path,
    entries: snapshot.entries,
    catalogued: snapshot === known ? () => snapshot.files : undefined,
    isWhole: true,
    ignored: snapshot.ignored.slice(...rangeBelow(snapshot.ignored, start)),
    beyondLimit: within(snapshot.beyondLimit),
    unreadable: within(snapshot.unreadable),
    partial: false,
  };
}

async function byWalk({ guard, signal }: Reach, folder: Listable, { depth, glob }: Extent): Promise<Selection> {
  const filter = guard.filter(folder);
  const mayMatch = glob && (await reachOfGlob(glob));
  const enter = (each: string): boolean =>
    depthOf(each) < depth && mayMatch?.(each) !== false && filter.visibilityOf(each, 'directory') !== 'hidden';
  const walk = await walkFolder(folder.real, { signal, enter, names: glob && nameFilterOf(glob) });
  return {
    ...nothingLeftOut,
    ...walk,
    filter,
    base: folder.real,
    isWhole: depth === Infinity && !walk.partial && !glob,
  };
}

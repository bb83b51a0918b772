import path from 'node:path';
import { entryAt, rangeBelow, sortEntries, type Entry } from '../base/entries.ts';
import { systemCode } from '../base/errors.ts';
import { fastPath } from '../base/fast-path.ts';
import { KiB } from '../base/limits.ts';
import { isWithin } from '../base/paths.ts';
import { depthOf, isAtOrBelow, join } from '../base/relative-paths.ts';
import type { Listable } from '../guard/checked-path.ts';
import type { Guard } from '../guard/guard.ts';
import { childrenOf } from '../guard/visibility.ts';
import type { Glob } from '../policy/glob.ts';
import type { Policy } from '../policy/policy.ts';
import type { Root } from '../policy/rule.ts';
import { catalogOf } from './catalog.ts';
import { fixedStartOf, nameFilterOf } from './glob-candidates.ts';
import { followLinks, type LinkUse } from './links.ts';
import type { Selection } from './selected.ts';
import type { SharedRoot } from './shared-roots.ts';
import { Sifting, type Sieve } from './sieve.ts';
import type { Survey } from './sketch.ts';
import { reachOfGlob, walkFolder } from './walk.ts';

export { pathIn, type Gap, type Selection } from './selected.ts';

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
  /** Without it, a link is an entry like any other, and nothing counts as left out behind it. */
  links?: LinkUse;
  /** Whether a first query may leave the catalog to be built behind it. Its names must then pass `shows`. */
  maySketch?: boolean;
  /** Whether a search may go ahead of a root's catalog, by a survey. The index's `update` then starts the catalog. */
  maySurvey?(root: SharedRoot): boolean;
  /** Gives what may rule files out of such a survey, so that the selection lacks them. */
  sieveFor?(root: SharedRoot, folder: string): Sieve | undefined;
  /** Whether changes to a root's contents must have been reported too, and not only those to its names. */
  needsContents?(root: SharedRoot): boolean;
}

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

/** One file, which a call has named or a link leads to. */
export function selectFile(guard: Guard, file: Listable, prefix = ''): Selection {
  const entry = entryAt(path.basename(file.real), 'file');
  return {
    filter: guard.filter(file, entry.path),
    base: path.dirname(file.real),
    prefix,
    entries: [entry],
    siblings: [],
    isWhole: false,
    leftOut: {},
  };
}

/** A folder's own entries. A large one is not read again for each page, if the catalog has it. */
export async function selectChildren(
  { guard, rootOf, signal }: Reach,
  folder: Listable,
  stats = folder.stat(),
): Promise<Selection> {
  const root = rootOf(folder.real);
  const start = root.relative(folder.real);
  const isLarge = (stats?.size ?? 0) >= largeFolderBytes;
  const known = isLarge && (await fastPath('large-folder', () => catalogOf(root).entriesOf(start, signal)));
  const filter = guard.filter(folder, known ? start : '', 'raw');
  const entries = known || sortEntries(childrenOf(folder.real));
  const base = known ? root.path : folder.real;
  return { filter, base, prefix: '', entries, siblings: [], isWhole: false, leftOut: {} };
}

/** The trees below some folders, from the catalog where that holds them, else by a walk. Then come the links that are followed. */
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
  const { links } = extent;
  if (links)
    await followLinks(reach.guard, selections, { ...extent, links }, (target, prefix) =>
      selectTarget(reach, target, extent, prefix),
    );
  return selections;
}

async function selectTarget(reach: Reach, target: Listable, extent: Extent, prefix: string): Promise<Selection> {
  if (target.stat()?.isFile()) return selectFile(reach.guard, target, prefix);
  try {
    const known = extent.includeIgnored ? undefined : await fromCatalog(reach, target, extent, prefix);
    return known ?? (await byWalk(reach, target, extent, prefix));
  } catch (error) {
    if (!systemCode(error)) throw error;
    // One link's target must not fail the whole query.
    const [filter, leftOut] = [reach.guard.filter(target), { unreadable: asFolders(['']) }];
    return { filter, base: target.real, prefix, entries: [], siblings: [], isWhole: false, leftOut };
  }
}

/** Nothing for an ignored folder. */
async function fromCatalog(
  reach: Reach,
  folder: Listable,
  extent: Extent,
  prefix = '',
): Promise<Selection | undefined> {
  const { guard, rootOf, signal } = reach;
  const root = rootOf(folder.real);
  const [catalog, start] = [catalogOf(root), root.relative(folder.real)];
  const names = extent.maySketch && extent.glob && nameFilterOf(extent.glob);
  const sketched = names
    ? await fastPath('first-glob', () => catalog.sketch({ folder: start, names }, signal))
    : undefined;
  const fixed = prefix === '' ? fixedStartOf(extent.glob) : '';
  // A name beyond ASCII may be stored in another form than the glob's.
  const searched = /^[ -~]+$/.test(fixed) ? join(start, fixed) : start;
  const stamps = extent.needsContents?.(root) ?? false;
  const early = extent.maySurvey?.(root) ? await earlySurvey(reach, folder, extent, stamps) : undefined;
  const known =
    sketched || early
      ? undefined
      : await (stamps ? catalog.fresh(signal, [searched]) : catalog.freshNames(signal, [searched]));
  const snapshot = sketched ?? early?.snapshot ?? (await catalog.surveyIfCut(known!, start, signal)) ?? known!;
  if (!snapshot.holds(start)) return undefined;
  const within = (paths: readonly string[]): Entry[] => asFolders(paths.filter((each) => isAtOrBelow(each, start)));
  const below = (entries: readonly Entry[]): Entry[] => entries.slice(...rangeBelow(entries, start));
  return {
    filter: guard.filter(folder, start, (sketched || early) && 'unverified'),
    base: root.path,
    prefix,
    entries: snapshot.entries,
    siblings: snapshot.siblings,
    catalogued: snapshot === known ? () => snapshot.files : undefined,
    isEarly: early !== undefined,
    sifted: early?.sifted,
    isWhole: !early?.sifted,
    leftOut: {
      ignored: below(snapshot.ignored),
      link: extent.links && below(snapshot.links),
      beyondLimit: within(snapshot.beyondLimit),
      unreadable: within(snapshot.unreadable),
    },
  };
}

/** By each call that is under way. One may select several times, as it tries one mode after another. */
const surveysOf = new WeakMap<Reach, Map<string, Survey>>();

async function earlySurvey(
  reach: Reach,
  folder: Listable,
  extent: Extent,
  stamps: boolean,
): Promise<Survey | undefined> {
  const earlier = surveysOf.get(reach)?.get(folder.real);
  if (earlier) return earlier;
  const root = reach.rootOf(folder.real);
  const [catalog, start] = [catalogOf(root), root.relative(folder.real)];
  if (!catalog.claimSurvey(start)) return undefined;

  const filter = reach.guard.filter(folder, start);
  // A narrow scope spares more of a search than a sieve could.
  const sieve = filter.isOpen(entryAt(start, 'directory')) ? extent.sieveFor?.(root, start) : undefined;
  const sifting = sieve && new Sifting(sieve, filter);
  const survey = await fastPath('first-search', () => catalog.survey(start, { stamps, sifting }, reach.signal));
  if (survey && !survey.sifted) surveysOf.set(reach, (surveysOf.get(reach) ?? new Map()).set(folder.real, survey));
  return survey;
}

async function byWalk({ guard, signal }: Reach, folder: Listable, extent: Extent, prefix = ''): Promise<Selection> {
  const { depth, glob, links } = extent;
  const filter = guard.filter(folder);
  const mayMatch = glob && (await reachOfGlob(glob));
  const enter = (each: string): boolean =>
    depthOf(join(prefix, each)) < depth &&
    mayMatch?.(join(prefix, each)) !== false &&
    filter.visibilityOf(each, 'directory') !== 'hidden';
  const names = glob && nameFilterOf(glob);
  const { entries, siblings, unreadable, partial } = await walkFolder(folder.real, { signal, enter, names });
  return {
    filter,
    base: folder.real,
    prefix,
    entries,
    siblings,
    isWhole: depth === Infinity && !partial && !glob,
    leftOut: {
      link: links && entries.filter(({ type }) => type === 'symlink'),
      unreadable: asFolders(unreadable),
      beyondWalk: asFolders(partial ? [''] : []),
    },
  };
}

function asFolders(paths: readonly string[]): Entry[] {
  return paths.map((each) => entryAt(each, 'directory'));
}

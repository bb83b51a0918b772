import { below, childOf, withSlashes } from '../../base/paths.ts';
import type { Guard, Listable } from '../../files/guard.ts';
import { visibleEntries } from '../../files/visible-entries.ts';
import type { Glob } from '../../policy/glob.ts';
import type { Root } from '../../policy/rule.ts';
import type { Catalog } from '../catalog.ts';
import { depthOf, entryAt, isAtOrBelow, rangeBelow, sortEntries, typeOf, type Entry } from '../snapshot.ts';
import { walkFolder } from '../walk.ts';
import { nameFilterOf } from './candidates.ts';
import { Sight, WarySight } from './sight.ts';

/** What lies below one folder, not yet judged. */
export interface Area {
  sight: Sight;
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
  glob?: { written: string; compiled: Glob };
}

const nothingLeftOut = { ignored: [], beyondLimit: [], unreadable: [], partial: false };

/** A folder's own entries, from the disk. */
export function shallowArea(guard: Guard, folder: Listable): Area {
  const entries = sortEntries(visibleEntries(guard.policy, folder).map((entry) => entryAt(entry.name, typeOf(entry))));
  return { ...nothingLeftOut, sight: new Sight(guard.policy, folder), entries, start: '', isWhole: false };
}

/** The tree below a folder: from the catalog if that holds it, else by a walk. */
export async function deepArea(reach: Reach, folder: Listable, { depth, includeIgnored, glob }: Extent): Promise<Area> {
  const { guard, signal } = reach;
  const root = guard.policy.rootOf(folder.real)!;
  const start = withSlashes(below(folder.real, root.path));
  const catalog = includeIgnored ? undefined : reach.catalogOf(root);
  const names = glob && nameFilterOf(glob.written, glob.compiled);
  const sketched = names && (await catalog?.sketch({ folder: start, names }, signal));
  const snapshot = sketched ?? (await catalog?.freshNames(signal));
  if (snapshot?.holds(start)) {
    const within = (paths: readonly string[]): string[] => paths.filter((path) => isAtOrBelow(path, start));
    return {
      sight: new (sketched ? WarySight : Sight)(guard.policy, folder, start),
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
    depthOf(path) < depth && guard.policy.sightOf(childOf(folder.real, path)) !== 'hidden';
  const { entries, unreadable, partial } = glob
    ? await (await import('./glob-walk.ts')).walkGlob(folder.real, glob.written, glob.compiled, { signal, enter })
    : await walkFolder(folder.real, { signal, enter });
  const isWhole = depth === Infinity && !partial && !glob;
  return {
    ...nothingLeftOut,
    sight: new Sight(guard.policy, folder),
    entries,
    start: '',
    isWhole,
    unreadable,
    partial,
  };
}

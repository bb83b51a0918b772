import path from 'node:path';
import { ScopeError } from '../../base/errors.ts';
import { below, childOf, isWithin, withSlashes } from '../../base/paths.ts';
import type { ContentIndex } from '../../catalog/index/content-index.ts';
import { shardsOf } from '../../catalog/index/shard.ts';
import { walkFolder } from '../../catalog/walk.ts';
import type { Guard, Listable } from '../../guard/guard.ts';
import { compileGlob } from '../../policy/glob.ts';
import type { Root } from '../../policy/rule.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import { Area, type Listing } from './area.ts';
import type { Deadline } from './deadline.ts';
import type { Skipped } from './skipped.ts';

/** What one call of search works with. */
export interface Searcher {
  guard: Guard;
  deadline: Deadline;
  skipped: Skipped;
  indexOf(root: Root): ContentIndex;
}

/** Which files a call asks about. */
export interface SearchedFiles {
  path?: string;
  glob?: string;
  include_ignored?: boolean;
}

export interface Needs {
  /** Set by a search that cannot do without signatures. */
  toIndex?: boolean;
  /** Hears of a folder that is to be searched whole, before the wait for its root to be read. */
  onWait?(folder: string): void;
}

/** The areas of a call, which share no file. */
export async function selectAreas(searcher: Searcher, selection: SearchedFiles, needs: Needs): Promise<Area[]> {
  const { guard } = searcher;
  const glob = selection.glob === undefined ? undefined : compileGlob(selection.glob);
  const targets = selection.path === undefined ? rootFolders(guard) : [existing(guard, selection.path)];
  const areas: Area[] = [];
  for (const target of targets) {
    const root = guard.policy.rootOf(target.real)!;
    const index = searcher.indexOf(root);
    const isFile = selection.path !== undefined && !lstatOrNone(target.real)?.isDirectory();
    let listing = isFile ? oneFile(target) : undefined;
    if (!listing && !selection.include_ignored) {
      if (index.catalog.isUnread && !glob && guard.nominated(target.real)) needs.onWait?.(target.real);
      listing = await catalogued(searcher, root, target, { ...needs, isNamed: selection.path !== undefined });
    }
    // A root inside another is covered by it, unless the outer one ignores it.
    const isCovered = (outer: Area): boolean =>
      isWithin(target.real, outer.target.real) && (outer.kind === 'walked' || listing !== undefined);
    if (areas.some(isCovered)) continue;
    const area = new Area(guard, target, index, listing ?? (await walk(searcher, target)), glob);
    area.noteGaps(searcher.skipped);
    areas.push(area);
  }
  return areas;
}

/** Nothing for an ignored folder. */
async function catalogued(
  searcher: Searcher,
  root: Root,
  target: Listable,
  { toIndex, isNamed }: Needs & { isNamed: boolean },
): Promise<Listing | undefined> {
  const { cancelled } = searcher.deadline;
  const index = searcher.indexOf(root);
  const { snapshot, shards } = await index.view(cancelled, toIndex);
  const folder = withSlashes(below(target.real, root.path));
  const own = isNamed ? await index.catalog.surveyIfCut(snapshot, folder, cancelled) : undefined;
  if (!(own ?? snapshot).holds(folder)) return undefined;
  const { unreadable, beyondLimit: unlisted } = own ?? snapshot;
  const listing = { base: root.path, folder, unreadable, unlisted };
  return own ? { ...listing, kind: 'walked', shards: shardsOf(own.files) } : { ...listing, kind: 'indexed', shards };
}

/** The roots in which the client can see something, each after those around it. */
function rootFolders(guard: Guard): Listable[] {
  const { roots } = guard.policy;
  const depthOf = (root: Root): number => roots.filter((outer) => isWithin(root.path, outer.path)).length;
  return roots
    .toSorted((a, b) => depthOf(a) - depthOf(b))
    .flatMap((root) => {
      try {
        return lstatOrNone(root.path) ? [guard.listable(root.path)] : [];
      } catch (error) {
        if (error instanceof ScopeError && error.code === 'permission_denied') return [];
        throw error;
      }
    });
}

function existing(guard: Guard, typed: string): Listable {
  const target = guard.listable(typed);
  const stats = lstatOrNone(target.real);
  if (!stats) throw guard.notFound(target);
  if (stats.isDirectory() || stats.isFile()) return target;
  throw new ScopeError(
    'operation_not_supported',
    `${guard.show(target.path)} is a FIFO, socket or device. Name a file or a folder.`,
  );
}

function oneFile({ real }: Listable): Listing {
  const shards = shardsOf([path.basename(real)]);
  return { kind: 'file', base: path.dirname(real), folder: '', shards, unreadable: [], unlisted: [] };
}

async function walk({ guard, deadline }: Searcher, target: Listable): Promise<Listing> {
  const enter = (folder: string): boolean => guard.policy.visibilityOf(childOf(target.real, folder)) !== 'hidden';
  const { files, unreadable, partial } = await walkFolder(target.real, { signal: deadline.cancelled, enter }).catch(
    (error) => Promise.reject(guard.toScopeError(error, target)),
  );
  const unlisted = partial ? [''] : [];
  return { kind: 'walked', base: target.real, folder: '', shards: shardsOf(files), unreadable, unlisted };
}

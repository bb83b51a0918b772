// An undo keeps each file and folder that undoing its changes one by one would keep, since a program may have it open.
import { ancestorsOf } from '../base/nested-paths.ts';
import { childOf } from '../base/paths.ts';
import type { Pace } from '../base/scheduling.ts';
import { lstatOrNone } from '../system/real-path.ts';
import type { Route, TrashStep } from './arrange.ts';
import { nodesIn, treeOf, type Draft, type DraftNode } from './draft.ts';
import { matchesRecord, type LiveEntry, type Tree } from './entry.ts';
import { isOwnName } from './history.ts';
import { staysInPlace } from './in-place.ts';
import { tailStep } from './net-steps.ts';
import { isInTrash } from './trash.ts';

function topsOf({ tops }: Draft): [string, DraftNode][] {
  return [...tops].flatMap(([top, node]) => (node && !isOwnName(top) ? [[top, node] as [string, DraftNode]] : []));
}

function isLive({ origin }: DraftNode): boolean {
  return origin !== undefined && !isInTrash(origin) && !ancestorsOf(origin).some(isInTrash);
}

/** The paths of the draft at which some steps, made at once, would not leave the very entry that is on the disk now. */
export async function copiesLeftBy(steps: readonly TrashStep[], draft: Draft, pace: Pace): Promise<string[]> {
  const fates = new Map<string, string | undefined>();
  for (const step of steps)
    if (step.before.length > 0 && !(await staysInPlace(step, pace))) fates.set(step.path, undefined);
  for (const step of steps) if (step.from !== undefined) fates.set(step.from, step.path);
  const endOf = (origin: string): string | undefined => {
    const top = [origin, ...ancestorsOf(origin)].find((each) => fates.has(each));
    const end = top && fates.get(top);
    return top === undefined ? origin : end && end + origin.slice(top.length);
  };
  return topsOf(draft).flatMap(([top, tree]) =>
    nodesIn(tree)
      .filter(([inner, node]) => isLive(node) && endOf(node.origin!) !== childOf(top, inner))
      .map(([inner]) => childOf(top, inner)),
  );
}

/**
 * Makes the disk what a draft is, whatever its shape, and copies nothing: all that must move is taken apart from the inside
 * out, and put together from the outside in. There is no such route across disks.
 */
export async function routeOf(
  disk: Draft,
  draft: Draft,
  { pace, dress }: { pace: Pace; dress(real: string, tree: Tree): Promise<Tree> },
): Promise<Route | undefined> {
  const route: Route = { writes: [], departures: [], arrivals: [], tops: topsOf(draft).map(([top]) => top) };
  const moves = new Map<string, TrashStep>();
  const kept = new Set<string>();
  const devices = new Set<number | undefined>();
  const viaOf = (top: string): string => {
    const via = ancestorsOf(top).find((folder) => lstatOrNone(folder))!;
    devices.add(lstatOrNone(via)?.dev);
    return via;
  };
  const isUntrashed = (node: DraftNode): boolean => node.isIntact && isInTrash(node.origin!);

  /** Gives what stays in a node while it moves or is built. */
  const arrive = async (real: string, node: DraftNode, via: string, isInPlace: boolean): Promise<DraftNode> => {
    await pace();
    const step: TrashStep = { path: real, before: [], after: [], via };
    if (!isInPlace) route.arrivals.push(step);
    if (isUntrashed(node)) return (Object.assign(step, { trash: node.origin, after: treeOf(node) }), node);
    const origin = isLive(node) ? node.origin : undefined;
    const old = origin === undefined ? undefined : disk.get(origin)!;
    const core = { ...node, children: node.children && new Map<string, DraftNode>() };
    for (const [name, child] of node.children ?? []) {
      const stays = isLive(child)
        ? origin !== undefined && child.origin === childOf(origin, name)
        : !old && !isUntrashed(child);
      const inner = await arrive(childOf(real, name), child, via, stays);
      if (stays) core.children!.set(name, inner);
    }
    if (old) {
      kept.add(origin!);
      core.entry = { ...node.entry, inode: old.entry.inode };
      const [before, after] = [treeOf(old.children ? undefined : old), treeOf(old.children ? undefined : node)];
      if (node.entry === old.entry) {
        if (node.tail) route.writes.push({ ...tailStep(origin!, old, node), inPlace: true, via });
      } else if (after[0]!.hash === undefined || !(await matchesRecord(before, after, pace))) {
        route.writes.push({ path: origin!, before, after, inPlace: true, via });
      }
    }
    if (isInPlace) return core;
    if (old) moves.set(origin!, Object.assign(step, { from: origin, after: treeOf(core) }));
    else step.after = await dress(real, treeOf(core));
    if (old) devices.add(old.entry.device);
    return core;
  };

  /** Gives what is left of a node that is not kept. */
  const depart = (real: string, node: DraftNode, via: string, isInRemoved: boolean): DraftNode | undefined => {
    const rest = { ...node, children: node.children && new Map<string, DraftNode>() };
    for (const [name, child] of node.children ?? []) {
      const inner = depart(childOf(real, name), child, via, !kept.has(real));
      if (inner) rest.children!.set(name, inner);
    }
    if (moves.has(real)) route.departures.push({ ...moves.get(real)!, via });
    if (kept.has(real)) return undefined;
    if (isInRemoved) return rest;
    const [trash] = [...draft.tops].find(([top, it]) => isInTrash(top) && it?.isIntact && it.origin === real) ?? [];
    route.departures.push({ path: real, before: treeOf(rest).map(unstampedIfFolder), after: [], via, trash });
    return undefined;
  };

  for (const [top, node] of topsOf(draft)) await arrive(top, node, viaOf(top), node.origin === top);
  for (const [top, node] of topsOf(disk)) depart(top, node, viaOf(top), false);
  return devices.size > 1 ? undefined : route;
}

/** Earlier steps may take entries out of it. The rest is still compared. */
function unstampedIfFolder(entry: LiveEntry): LiveEntry {
  return entry.type === 'directory' ? { ...entry, stamp: undefined } : entry;
}

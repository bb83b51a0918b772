// Turns steps that are meant to happen at once into those that the disk can make one after another.
import path from 'node:path';
import { MiB } from '../base/limits.ts';
import { childOf } from '../base/paths.ts';
import type { Pace } from '../base/scheduling.ts';
import { stagedPrefix } from '../policy/protection.ts';
import { requireRemovable } from '../system/removable.ts';
import { lstatOrNone } from '../system/real-path.ts';
import type { RealStep } from './commit.ts';
import { drain, sizeOf, type LiveEntry } from './entry.ts';
import { isOwnName } from './history.ts';
import type { Journal } from './journal.ts';
import { isInTrash, placeInTrash } from './trash.ts';

/** A step, and the place in the trash that its tree comes from or, if it removes one, goes to. */
export type TrashStep = RealStep & { trash?: string };

/** Steps that may lie below one another. Each has a `via`, and a move waits there between leaving and arriving. */
export interface Route {
  writes: TrashStep[];
  /** The deepest first: moves, and removals. */
  departures: TrashStep[];
  /** The outermost first: the same moves, and new trees. */
  arrivals: TrashStep[];
  /** The outermost paths that are filled. */
  tops: string[];
}

interface Arrangement {
  journal: Journal;
  id: string;
  /** Whether a rename has failed for crossing devices. */
  byCopy: boolean;
  pace: Pace;
}

/** Moving a tree back loses nothing, so content is hashed for undo only while that is cheap. */
const mostHashed = { bytes: 16 * MiB, entries: 2000 };

/** Steps in place come first. Of the rest, none has a path below another's. One step may fill the place that another's source leaves. */
export async function arrange(steps: readonly TrashStep[], how: Arrangement): Promise<RealStep[]> {
  const { id, byCopy, pace } = how;
  const isCopied = ({ from, path: to }: RealStep): boolean =>
    from !== undefined && (byCopy || (steps.length > 1 && deviceAbove(from) !== deviceAbove(to)));
  const hashed = await withHashes(withCopies(steps, isCopied), pace);
  if (byCopy) return hashed;
  const moves = inOrder(
    hashed.filter(({ inPlace }) => !inPlace).map((step, index) => withTrash(step, index, how)),
    id,
  );
  return [...hashed.filter(({ inPlace }) => inPlace), ...moves];
}

export async function arrangeRoute({ writes, departures, arrivals }: Route, how: Arrangement): Promise<RealStep[]> {
  const parked = new Map<string | undefined, string>();
  const leaving = departures.map((step, index) => {
    if (step.from === undefined) return withTrash(step, index, how);
    parked.set(step.from, childOf(step.via!, `${stagedPrefix}${how.id}-parked-${index}`));
    return { ...step, path: parked.get(step.from)!, after: step.after.slice(0, 1) };
  });
  const arriving = (await withHashes(arrivals, how.pace)).map(({ trash, ...step }) => ({
    ...step,
    from: trash ?? parked.get(step.from),
  }));
  return [...writes, ...leaving, ...arriving];
}

function withTrash({ trash, ...step }: TrashStep, index: number, { journal, id }: Arrangement): RealStep {
  if (step.after.length > 0) return { ...step, from: trash ?? step.from };
  const place = trash ?? placeInTrash(journal, `${id}-${index}`, step.before);
  if (place === undefined) return step;
  requireRemovable(step.path, step.before);
  journal.sinceLastPrune.bytes += sizeOf(step.before);
  return { path: place, from: step.path, before: [], after: step.before.slice(0, 1), via: step.via };
}

function deviceAbove(real: string): number | undefined {
  const parent = path.dirname(real);
  return lstatOrNone(parent)?.dev ?? (parent === real ? undefined : deviceAbove(parent));
}

/** A move by copy is two steps. Its source is removed by the step that fills that place, if there is one. */
function withCopies(steps: readonly TrashStep[], isCopied: (step: RealStep) => boolean): TrashStep[] {
  const removals = new Map(steps.filter(isCopied).map(({ from, after }) => [from!, after]));
  const filled = steps.map((step) => ({
    ...step,
    from: removals.has(step.from ?? '') ? undefined : step.from,
    before: removals.get(step.path) ?? step.before,
  }));
  for (const step of steps) removals.delete(step.path);
  return [...filled, ...Array.from(removals, ([real, before]) => ({ path: real, before, after: [] }))];
}

async function withHashes(steps: readonly TrashStep[], pace: Pace): Promise<TrashStep[]> {
  const hashed: TrashStep[] = [];
  let { bytes, entries } = mostHashed;
  for (const step of steps) {
    if (step.from === undefined || sizeOf(step.after) > bytes || step.after.length > entries) {
      hashed.push(step);
      continue;
    }
    bytes -= sizeOf(step.after);
    entries -= step.after.length;
    const after: LiveEntry[] = [];
    for (const entry of step.after) {
      const content = entry.isPlaceholder ? undefined : entry.content;
      // A file that cannot be read can still be moved.
      after.push({ ...entry, hash: entry.hash ?? (content && (await drain(content, pace).catch(() => undefined))) });
    }
    hashed.push({ ...step, after });
  }
  return hashed;
}

/** A place is left before it is filled. In a cycle, one entry waits under a hidden name until its new place is free. */
function inOrder(steps: readonly RealStep[], id: string): RealStep[] {
  const leaving = new Map(steps.map((step) => [step.from, step]));
  const [ordered, seen] = [[] as RealStep[], new Set<RealStep>()];
  const park = (step: RealStep): RealStep => {
    const parked = childOf(path.dirname(step.from!), `${stagedPrefix}${id}-parked-${ordered.length}`);
    ordered.push({ path: parked, from: step.from, before: [], after: step.after.slice(0, 1) });
    return { ...step, from: parked };
  };
  // Where case is not minded, a removal may free the name that another step fills.
  const removes = ({ after, path: real }: RealStep): number => Number(after.length === 0 || isInTrash(real));
  for (const first of steps.toSorted((a, b) => removes(b) - removes(a))) {
    const chain: RealStep[] = [];
    let next: RealStep | undefined = first;
    for (; next && !seen.has(next); next = leaving.get(next.path)) {
      seen.add(next);
      chain.push(next);
    }
    if (chain.length > 0 && next === first) chain[0] = park(first);
    for (const step of chain.toReversed()) {
      // A program that writes to a name makes the file anew as soon as it has left.
      const mayBeRetaken =
        leaving.has(step.path) && step.from && !isOwnName(step.from) && step.after[0]!.type === 'file';
      ordered.push(mayBeRetaken ? park(step) : step);
    }
  }
  return ordered;
}

// What other calls did during a run, and its checkpoint cannot see.
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { ancestorsOf } from '../../base/nested-paths.ts';
import { isWithin } from '../../base/paths.ts';
import { changeIds, findChange, pathsOf, recentChanges, type PastChange } from '../../journal/history.ts';
import type { Journal } from '../../journal/journal.ts';
import { lstatOrNone } from '../../system/real-path.ts';

const retryMs = 20;

/** A program may end, or be stopped, in the middle of another call's change. Only its record tells the two apart. */
export async function waitForChangesIn(journal: Journal, roots: readonly string[], sinceMs: number): Promise<void> {
  const isUnderWay = (): boolean =>
    recentChanges(journal, Infinity).some(
      (change) =>
        change.tool !== 'execute' &&
        Date.parse(change.time) >= sinceMs &&
        pathsOf(change).some((real) => roots.some((root) => isWithin(real, root))),
    );
  for (const endMs = Date.now() + limits.checkoutWaitMs; isUnderWay() && Date.now() < endMs;) await sleep(retryMs);
}

/** Whether a call has moved something into one of the roots since a time, or is doing so. */
export function hasMoveInto(journal: Journal, roots: Iterable<string>, sinceMs: number): boolean {
  const moves = recentChanges(journal, sinceMs).flatMap(({ steps }) => steps.filter(({ from }) => from !== undefined));
  return [...roots].some((root) => moves.some(({ path }) => isWithin(path, root)));
}

/** For a foreground run, whose own record is under way: whether another is too, or has changed something since a time. */
export function hasOthersProgram(journal: Journal, sinceMs: number): boolean {
  return recentChanges(journal, sinceMs).filter(({ tool }) => tool === 'execute').length > 1;
}

/** The oldest first. */
export function changesSince(journal: Journal, sinceMs: number): PastChange[] {
  return changeIds(journal, sinceMs)
    .toReversed()
    .flatMap((id) => unlessFailing(() => findChange(journal, id)) ?? []);
}

/** The real paths that another run has made, and that have gone with no record of it. `changes` are the oldest first. */
export function removedFromRuns(changes: readonly PastChange[]): string[] {
  const made = new Set<string>();
  for (const change of changes) {
    const touched = new Set(made.size > 0 ? pathsOf(change) : []);
    for (const real of made) if ([real, ...ancestorsOf(real)].some((each) => touched.has(each))) made.delete(real);
    for (const [index, { path }] of change.tool === 'execute' ? change.steps.entries() : [])
      if (change.before[index]!.length === 0 && change.after?.[index]!.length) made.add(path);
  }
  return [...made].filter((real) => !lstatOrNone(real));
}

/** Those of some real paths that the record of another run has too. */
export function sharedWithRuns(changes: readonly PastChange[], paths: readonly string[]): string[] {
  const theirs = new Set(
    changes.flatMap(({ tool, steps }) => (tool === 'execute' ? steps.map(({ path }) => path) : [])),
  );
  return theirs.size > 0 ? paths.filter((real) => [real, ...ancestorsOf(real)].some((each) => theirs.has(each))) : [];
}

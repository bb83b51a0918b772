// What other calls did during a run, and its checkpoint cannot see.
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { ancestorsOf } from '../../base/nested-paths.ts';
import { childOf, isWithin } from '../../base/paths.ts';
import { pacer } from '../../base/scheduling.ts';
import { matchesRecord, type LiveEntry } from '../../journal/entry.ts';
import {
  changeIds,
  findChange,
  isOwnName,
  pathsOf,
  recentChanges,
  withContent,
  type PastChange,
} from '../../journal/history.ts';
import type { Journal } from '../../journal/journal.ts';
import { scanTree } from '../../journal/scan.ts';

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

/** The oldest first. */
export function changesSince(journal: Journal, sinceMs: number): PastChange[] {
  return changeIds(journal, sinceMs)
    .toReversed()
    .flatMap((id) => unlessFailing(() => findChange(journal, id)) ?? []);
}

/** The files that the file tools wrote and that are no longer so, by real path. The journal has the content of most. */
export async function overwrittenAmong(
  changes: readonly PastChange[],
  counts: (real: string) => boolean,
): Promise<Map<string, LiveEntry>> {
  const written = new Map<string, LiveEntry>();
  for (const change of changes.filter(({ tool, after }) => after && tool !== 'execute')) {
    for (const [index, { path: real, from, tailAt }] of change.steps.entries()) {
      for (const each of written.keys()) if (isWithin(each, real) || isWithin(each, from ?? real)) written.delete(each);
      if (change.method === 'external' || tailAt !== undefined || isOwnName(real)) continue;
      for (const entry of withContent(change, change.after![index]!))
        if (entry.type === 'file' && entry.hash) written.set(childOf(real, entry.path), { ...entry, path: '' });
    }
  }
  const pace = pacer();
  for (const [real, entry] of written) {
    const now = await scanTree(real, pace).catch(() => []);
    const isThere = (): Promise<boolean> => matchesRecord(now, [{ ...entry, mode: now[0]?.mode ?? 0 }], pace);
    if (!counts(real) || (await isThere().catch(() => true))) written.delete(real);
  }
  return written;
}

/** Those of some real paths that the record of another run has too. */
export function sharedWithRuns(changes: readonly PastChange[], paths: readonly string[]): string[] {
  const theirs = new Set(
    changes.flatMap(({ tool, steps }) => (tool === 'execute' ? steps.map(({ path }) => path) : [])),
  );
  return theirs.size > 0 ? paths.filter((real) => [real, ...ancestorsOf(real)].some((each) => theirs.has(each))) : [];
}

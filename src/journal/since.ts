// Which changes "everything since then" stands for.
import { NestedPaths } from '../base/nested-paths.ts';
import { changesUndoneBy, findChange, listChanges, pathsOf, undoneAmong, type ChangeHeading, type PastChange } from './history.ts';
import { timeOfId, type Journal } from './journal.ts';

export interface Since {
  /** An id, which is the first change to go, or a time in milliseconds. */
  start: string | number;
  /** Whose changes. Without it, all. */
  picks?(change: ChangeHeading): boolean;
}

/** The changes to take back, the newest first. Those that an undo has cancelled are left out, with that undo. */
export function changesSince(journal: Journal, { start, picks = () => true }: Since): PastChange[] {
  const all = [...listChanges(journal, typeof start === 'string' ? timeOfId(start) : start)].filter(
    (change) => change.id === start || ((typeof start !== 'string' || change.id > start) && !isPutBack(change)),
  );
  const undone = undoneAmong(all);
  let standing: ChangeHeading[] = [];
  for (const change of all.toReversed()) {
    const left = undone.has(change.id) ? undefined : withoutUndone(standing, change);
    if (left) standing = left;
    else standing.push(change);
  }
  return standing.filter(picks).map(({ id }) => findChange(journal, id)).toReversed();
}

/** What it replaced is a write of git's or a program's that was never allowed, and is in no record of its own. */
function isPutBack({ method, summary }: ChangeHeading): boolean {
  return method !== 'external' && summary.startsWith('put back after ');
}

/** Changes, oldest first, without those that an undo took back. Nothing if one between them may rest on those. */
function withoutUndone(changes: readonly ChangeHeading[], undo: ChangeHeading): ChangeHeading[] | undefined {
  const ids = new Set(changesUndoneBy(undo));
  const cancelled = ids.size === 0 ? [] : changes.filter(({ id }) => ids.has(id));
  if (ids.size === 0 || cancelled.length < ids.size) return undefined;
  const touched = new NestedPaths([undo, ...cancelled].flatMap((change) => [...pathsOf(change), ...change.folders]));
  const isEntangled = (other: ChangeHeading): boolean =>
    (undo.attachment !== undefined && (other.attachment !== undefined || other.method === 'external')) ||
    pathsOf(other).some((real) => touched.overlapping(real) !== undefined);
  const rest = changes.filter(({ id }) => !ids.has(id));
  return rest.some((other) => other.id > cancelled[0]!.id && isEntangled(other)) ? undefined : rest;
}

// Which changes "everything since then" stands for.
import { ScopeError } from '../base/errors.ts';
import { NestedPaths } from '../base/nested-paths.ts';
import {
  changesUndoneBy,
  findChange,
  isChangeId,
  listChanges,
  pathsOf,
  undoneAmong,
  type ChangeHeading,
  type PastChange,
} from './history.ts';
import { timeOfId, type Journal } from './journal.ts';

export interface Since {
  /** An id, which is the first change to go, or a time in milliseconds. */
  start: string | number;
  /** Whose changes. Without it, all. */
  picks?(change: ChangeHeading): boolean;
  /** Gets a note on each failed change that is left out. */
  notes?: string[];
}

/** The changes to take back, the newest first. Those that an undo has cancelled are left out, with that undo. */
export function changesSince(journal: Journal, { start, picks = () => true, notes }: Since): PastChange[] {
  const [firstId, sinceMs] = typeof start === 'string' ? [start, timeOfId(start)] : ['', start];
  const refuse = (id: string): void => {
    if (id < firstId || !isChangeId(id)) return;
    throw new ScopeError(
      'conflict',
      `The journal's record of ${new Date(timeOfId(id)).toISOString()} cannot be read, so nothing was done. Undo since a later change, and the earlier ones by their ids.`,
    );
  };
  const all = [...listChanges(journal, sinceMs, refuse)].filter(
    (change) => change.id === firstId || (change.id > firstId && !isPutBack(change)),
  );
  const undone = undoneAmong(all);
  let standing: ChangeHeading[] = [];
  for (const change of all.toReversed()) {
    if (change.failed) {
      if (picks(change))
        notes?.push(
          `The change ${change.id} had failed and was rolled back, so it is skipped. Whatever that rollback had to leave is still there.`,
        );
      continue;
    }
    const left = undone.has(change.id) ? undefined : withoutUndone(standing, change);
    if (left) standing = left;
    else standing.push(change);
  }
  return standing
    .filter(picks)
    .map(({ id }) => findChange(journal, id))
    .toReversed();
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

// A copy whose original has since been lost outside the journal must outlast the undo that would remove it.
import { ancestorsOf } from '../base/nested-paths.ts';
import { childOf } from '../base/paths.ts';
import { lstatOrNone } from '../system/real-path.ts';
import type { StoredEntry, Tree } from './entry.ts';
import { listChanges, pathsOf, type PastChange } from './history.ts';
import { timeOfId, type Journal } from './journal.ts';

/** The files of a tree that a change has copied, whose originals are gone or empty, and not by a later change. */
export function onlyCopiesIn(journal: Journal, change: PastChange, tree: Tree<StoredEntry>): StoredEntry[] {
  const source = tree[0]?.copyOf;
  if (source === undefined) return [];
  const originalOf = (entry: StoredEntry): string => childOf(source, entry.path);
  const orphans = tree.filter((entry) => entry.size > 0 && !lstatOrNone(originalOf(entry))?.size);
  if (orphans.length === 0) return [];
  const later = [...listChanges(journal, timeOfId(change.id))].filter(({ id }) => id > change.id);
  // The record of an append holds only the tail.
  const journalled = new Set(pathsOf({ steps: later.flatMap(({ steps }) => steps).filter(({ tailAt }) => !tailAt) }));
  for (const real of pathsOf(change)) journalled.add(real);
  return orphans.filter(
    (entry) => ![originalOf(entry), ...ancestorsOf(originalOf(entry))].some((real) => journalled.has(real)),
  );
}

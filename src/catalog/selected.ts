import type { Entry } from '../base/entries.ts';
import { join } from '../base/relative-paths.ts';
import type { VisibilityFilter } from '../guard/visibility.ts';
import type { Sifted } from './sieve.ts';
import type { KnownEntry } from './snapshot.ts';

/** Why a selection lacks an entry, or what lies below it. `Omissions` must have words for each. */
export type Gap = 'ignored' | 'link' | 'closedLink' | 'unreadable' | 'beyondLimit' | 'beyondWalk';

/** What lies below one folder, not yet judged: each entry must pass the filter before a client hears of it. */
export interface Selection {
  filter: VisibilityFilter;
  /** The real folder that the entries are relative to. */
  base: string;
  /** If the selection is the target of a link that was followed: that link's path from the query's folder. */
  prefix: string;
  /** Sorted. Those below the filter's `start` belong to the selection. */
  entries: readonly KnownEntry[];
  /** The entries of each folder that was read, ignored ones too. A folder that has not changed keeps its array. */
  siblings: readonly (readonly KnownEntry[])[];
  /** The regular files among the entries, if they come from the root's own catalog. */
  catalogued?: () => readonly string[];
  /** Whether they stand in for those of the catalog, which is not built yet. */
  isEarly?: boolean;
  /** The files that are missing from `entries` since they went through a sieve, if any did. */
  sifted?: Sifted;
  /** Whether `entries` are the whole tree, and not just its top or a glob's matches. */
  isWhole: boolean;
  leftOut: Partial<Record<Gap, readonly Entry[]>>;
}

/** An entry's path from the query's folder, which is what a glob is matched against. */
export function pathIn({ filter, prefix }: Pick<Selection, 'filter' | 'prefix'>, path: string): string {
  const relative = filter.relative(path);
  return relative === '' ? prefix : join(prefix, relative);
}

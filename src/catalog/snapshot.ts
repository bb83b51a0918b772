import type { Entry } from '../base/entries.ts';
import { withSlashes } from '../base/paths.ts';
import type { Stamp } from '../base/stamp.ts';
import { stagedPrefix } from '../policy/protection.ts';

/** An entry, with what was seen of it if a query has asked about contents there. */
export interface KnownEntry extends Entry {
  readonly stamp?: { readonly stamp: Stamp };
  /** Whether it is known to be no placeholder. */
  readonly isLocal?: boolean;
}

/** A root at one moment. No scope is applied: each path must be judged before a client hears of it. */
export interface Snapshot {
  /** The searchable set: regular files that are tracked or not ignored. The same array while none comes or goes. */
  readonly files: readonly string[];
  /** All that is tracked or not ignored, in the order of `keyOf`. */
  readonly entries: readonly KnownEntry[];
  /** The topmost ignored entries, in the same order. */
  readonly ignored: readonly Entry[];
  /** The links among `entries`. */
  readonly links: readonly Entry[];
  /** The entries of each folder, ignored ones too. A folder that has not changed keeps its array. */
  readonly siblings: readonly (readonly KnownEntry[])[];
  /** Folders that were not entered, since the catalog is full. */
  readonly beyondLimit: readonly string[];
  /** Folders that the system would not list, and names that are not UTF-8. */
  readonly unreadable: readonly string[];
  /** False for a folder that is ignored or beyond the limit: it must be walked instead. */
  holds(folder: string): boolean;
}

/** An absolute folder as ignore rules take it: with `/` between names, and one at the end. */
export function prefixOf(folder: string): string {
  return withSlashes(folder).replace(/\/?$/, '/');
}

/** What no list ever holds: git's own folder, and the staged files of a change in progress. */
export function isNeverListed(name: string): boolean {
  return name[0] === '.' && (name.startsWith(stagedPrefix) || (name.length === 4 && name.toLowerCase() === '.git'));
}

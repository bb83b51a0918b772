import { entryAt, type Entry, type ItemType } from '../base/entries.ts';
import { isAtOrBelow } from '../base/relative-paths.ts';

export type ChangeType = 'created' | 'modified' | 'deleted';

export interface Change {
  /** Relative to the root, with `/` between names. */
  readonly path: string;
  readonly type: ChangeType;
  readonly item: ItemType;
  /** For an ignored entry, the topmost path that an ignore rule excludes: itself, or a folder above it. */
  readonly ignoredAt: string | undefined;
  /** The entry is still on the disk, but has become ignored. */
  readonly byRules?: true;
  /** The status-change time of the entry or, for one that has gone, of its folder. */
  readonly ctimeMs: number;
}

/** What two changes of one path amount to. Nothing, when it came and went. */
export function netChange(first: ChangeType | undefined, then: ChangeType): ChangeType | undefined {
  if (first === 'created') return then === 'deleted' ? undefined : 'created';
  return first !== undefined && then === 'created' ? 'modified' : then;
}

export function entryOf({ path, item }: Change): Entry {
  return entryAt(path, item);
}

/** Whether a change counts for one who follows a path. What is ignored counts only if the path itself is. */
export function isInView(change: Change, path: string): boolean {
  return isAtOrBelow(change.path, path) && (change.ignoredAt === undefined || isAtOrBelow(path, change.ignoredAt));
}

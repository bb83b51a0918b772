import path from 'node:path';
import { ScopeError, systemCode, toScopeError } from '../base/errors.ts';
import { childOf } from '../base/paths.ts';
import type { Warn } from '../base/runtime.ts';
import type { Pace } from '../base/scheduling.ts';
import { stampOf } from '../base/stamp.ts';
import { cutToBytes } from '../base/text.ts';
import { keptPrefix, stagedPrefix } from '../policy/protection.ts';
import { setAttributes } from '../system/attributes.ts';
import { Folder, statEntry } from '../system/descriptor.ts';
import type { Stats } from '../system/file-handle.ts';
import { linkEntry, removeEmptyFolders, removeTree, renameEntry, renameIfFree } from '../system/mutations.ts';
import { changedMeanwhile, matchesRecord, type StoredEntry, type Tree } from './entry.ts';
import type { JournalRecord } from './record.ts';
import { isSameEntry, scanTree } from './scan.ts';

/** The places of one step. A change is made by renames among them alone, so renames can take it back. */
export interface StepPaths {
  target: string;
  /** Where the new entry waits: staged beside the target, or at the source of a move. */
  waiting: string;
  staged: string;
  /** Where the old entry is kept until the change is done. */
  aside: string;
  /** The visible name of the old entry, if it cannot go back. */
  kept: string;
}

export function stepPathsOf({ id, steps = [] }: JournalRecord): StepPaths[] {
  return steps.map(({ path: target, from }, index) => {
    const staged = childOf(path.dirname(target), `${stagedPrefix}${id}-${index}`);
    const keptName = `${keptPrefix}${id.slice(-8)}-${index}-${cutToBytes(path.basename(target), 200)}`;
    const kept = childOf(path.dirname(target), keptName);
    return { target, waiting: from ?? staged, staged, aside: `${staged}-old`, kept };
  });
}

/** Whether one rename can replace the old entry with the new. */
export function replacesInOneRename(before: Tree<StoredEntry>, after: Tree<StoredEntry>): boolean {
  return before.length === 0 || (after.length > 0 && before[0]!.type !== 'directory' && after[0]!.type !== 'directory');
}

export async function applyStep(
  { target, waiting, aside }: StepPaths,
  before: Tree,
  after: Tree,
  keepOld: boolean,
  pace: Pace,
): Promise<void> {
  // Our locks do not bind editors and other programs.
  const found = statEntry(target);
  const renamesCase = before.length === 0 && isSameEntry(waiting, target);
  if (!renamesCase && (found && stampOf(found, 'across renames')) !== before[0]?.stamp) throw changedMeanwhile();

  if (keepOld && before.length > 0) {
    // With a hard link, the target's name is never missing.
    const linked = before[0]!.type === 'file' && replacesInOneRename(before, after) && linkEntry(target, aside);
    if (!linked) await renameEntry(target, aside);
    if (before[0]!.type === 'directory' && !(await isAsScanned(aside, before, pace))) throw changedMeanwhile();
  }
  if (after.length > 0) await renameEntry(waiting, target);
}

/** What was added to a tree after its scan is not in the journal, and must not go with it. */
async function isAsScanned(real: string, scanned: Tree, pace: Pace): Promise<boolean> {
  const stamps = new Map(scanned.map((entry) => [entry.path, entry.stamp]));
  const now = await scanTree(real, pace);
  return (
    now.length === stamps.size && now.every((entry) => entry.path === '' || stamps.get(entry.path) === entry.stamp)
  );
}

/**
 * Takes back a step, however far it got, and may be cut short and run again. A later edit is left alone; the result is
 * then false. What could not go back to its place is still at `aside`.
 */
export async function rollBackStep(
  { target, waiting, aside }: StepPaths,
  before: Tree<StoredEntry>,
  after: Tree<StoredEntry>,
  pace: Pace,
): Promise<boolean> {
  const wasPlaced =
    after.length > 0 && !reachable(waiting) && reachable(target) && (before.length === 0 || reachable(aside));
  if (wasPlaced) {
    if (!(await matchesRecord(await scanTree(target, pace), after, pace))) return false;
    await renameEntry(target, waiting);
  }
  await putBack(aside, target, pace);
  return !reachable(aside);
}

/** Overwrites nothing. A folder that another program has made anew meanwhile is filled with the old entries. */
async function putBack(from: string, to: string, pace: Pace): Promise<void> {
  const kept = reachable(from);
  if (!kept || (await renameIfFree(from, to))) return;
  const present = reachable(to);
  if (present?.ino === kept.ino && !kept.isDirectory()) return removeTree(from, pace);
  if (!kept.isDirectory() || !present?.isDirectory()) return;
  const { mode, uid, gid } = kept;
  new Folder(to).use((folder) => setAttributes(folder, { mode: mode & 0o7777, uid, gid }));
  for (const { name } of new Folder(from).use((folder) => folder.entries())) {
    await putBack(childOf(from, name), childOf(to, name), pace);
    await pace();
  }
  removeEmptyFolders([from]);
}

export async function removeLeftovers(leftovers: readonly string[], pace: Pace, warn: Warn): Promise<void> {
  for (const leftover of leftovers) {
    try {
      if (reachable(leftover)) await removeTree(leftover, pace);
    } catch (error) {
      // The change itself is settled, and must not hold its lock for the sake of tidiness.
      warn(`Remove what a change left behind: ${toScopeError(error, leftover).message}`);
    }
  }
}

/** Nothing can be at a name that is too long, or whose folder has become a file or a link. */
export function reachable(real: string): Stats | undefined {
  try {
    return statEntry(real);
  } catch (error) {
    if (error instanceof ScopeError || ['ENAMETOOLONG', 'ENOTDIR'].includes(systemCode(error) ?? '')) return undefined;
    throw error;
  }
}

import path from 'node:path';
import { ScopeError, systemCode } from '../base/errors.ts';
import { childOf } from '../base/paths.ts';
import type { Pace } from '../base/scheduling.ts';
import { stampOf } from '../base/stamp.ts';
import { cutToBytes } from '../base/text.ts';
import { keptPrefix, stagedPrefix } from '../policy/protection.ts';
import { setAttributes } from '../system/attributes.ts';
import { Folder, statEntry } from '../system/descriptor.ts';
import type { Stats } from '../system/file-handle.ts';
import {
  linkEntry,
  relinkInFolder,
  removeEmptyFolders,
  removeTree,
  renameEntry,
  renameIfFree,
} from '../system/mutations.ts';
import { platform } from '../system/platform.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { isHeldBySticky } from '../system/removable.ts';
import { changedMeanwhile, matchesRecord, type LiveEntry, type StoredEntry, type Tree } from './entry.ts';
import { isOwnName } from './history.ts';
import type { JournalRecord } from './record.ts';
import { isSameEntry, scanTree } from './scan.ts';

/** The places of one step. Unless it writes in place, it is made by renames among them, so renames can take it back. */
export interface StepPaths {
  target: string;
  /** Where the new entry waits: staged beside the target, or at the source of a move. */
  waiting: string;
  staged: string;
  /** Where the old entry is kept until the change is done. */
  aside: string;
  /** The visible name of the old entry, if it cannot go back. */
  kept: string;
  /** Whether the step only takes an entry out of the way: into the trash, or under a hidden name. */
  parks: boolean;
}

export function stepPathsOf({ id, steps = [] }: JournalRecord): StepPaths[] {
  return steps.map(({ path: target, from, via }, index) => {
    const staged = childOf(via ?? path.dirname(target), `${stagedPrefix}${id}-${index}`);
    const parks = isOwnName(target);
    const home = parks ? from! : target;
    const keptName = `${keptPrefix}${id.slice(-8)}-${index}-${cutToBytes(path.basename(home), 200)}`;
    const kept = childOf(via ?? path.dirname(home), keptName);
    return { target, waiting: from ?? staged, staged, aside: `${staged}-old`, kept, parks };
  });
}

/** The old entry is looked at again once it has lost its name, so that no write up to that moment goes with it. */
export async function applyStep(
  { target, waiting, staged, aside }: StepPaths,
  before: Tree,
  after: Tree,
  pace: Pace,
): Promise<void> {
  const isNewFile = before.length === 0 && waiting === staged && after[0]?.type === 'file';
  if (isNewFile && path.dirname(staged) === path.dirname(target) && relinkInFolder(staged, path.basename(target)))
    return;
  // Our locks do not bind editors and other programs.
  const renamesCase = before.length === 0 && isSameEntry(waiting, target);
  if (!renamesCase) requireAsScanned(target, statEntry(target), before[0]);

  let isVacant = before.length === 0 && !renamesCase;
  if (before.length > 0) {
    // With a hard link, the target's name is never missing. But Windows may not let the link go again.
    const linked =
      !platform.isWindows &&
      before[0]!.type === 'file' &&
      after[0] &&
      after[0].type !== 'directory' &&
      !isHeldBySticky(target, before[0]!) &&
      linkEntry(target, aside);
    if (!linked) await renameEntry(target, aside);
    isVacant = !linked;
    if (!linked && !(await isAsScanned(aside, before, pace))) throw changedMeanwhile(target);
  }
  if (after.length === 0) return;
  // A link replaces nothing, but it needs a source whose name no other program will take before the unlink.
  if (!isVacant || !isOwnName(waiting))
    await renameEntry(
      waiting,
      target,
      (found) => renamesCase || requireAsScanned(target, found, isVacant ? undefined : before[0]),
    );
  else if (!(await renameIfFree(waiting, target))) throw changedMeanwhile(target);
  requireOldFileUnchanged({ target, aside }, before);
}

/** A program that opened the file before it was set aside still writes to it. */
export function requireOldFileUnchanged({ target, aside }: Pick<StepPaths, 'target' | 'aside'>, [old]: Tree): void {
  const found = old?.type === 'file' ? statEntry(aside) : undefined;
  if (found) requireAsScanned(target, found, old);
}

function requireAsScanned(target: string, found: Stats | undefined, scanned: LiveEntry | undefined): void {
  const isSame = isUnstampedFolder(scanned)
    ? found?.ino === scanned!.inode
    : (found && stampOf(found, 'across renames')) === scanned?.stamp;
  if (!isSame) throw changedMeanwhile(target);
}

function isUnstampedFolder(entry: LiveEntry | undefined): boolean {
  return entry?.type === 'directory' && entry.stamp === undefined;
}

/** What was written after the scan is not in the journal, and must not go with the rest. */
async function isAsScanned(real: string, scanned: Tree, pace: Pace): Promise<boolean> {
  const known = new Map(scanned.map((entry) => [entry.path, entry]));
  const now = await scanTree(real, pace);
  const isMovedFolder = (entry: LiveEntry): boolean =>
    entry.type === 'directory' && (entry.path === '' || isUnstampedFolder(known.get(entry.path)));
  return (
    now.length === known.size &&
    now.every((entry) => isMovedFolder(entry) || known.get(entry.path)?.stamp === entry.stamp)
  );
}

/**
 * Takes back a step, however far it got, and may be cut short and run again. A later edit is left alone; the result is
 * then false. What could not go back to its place is still at `aside`. Recovery gives `setAside`.
 */
export async function rollBackStep(
  { target, waiting, staged, aside, kept, parks }: StepPaths,
  before: Tree<StoredEntry>,
  after: Tree<StoredEntry>,
  pace: Pace,
  setAside?: { entry(real: string, scanned: Tree): Promise<boolean> },
): Promise<boolean> {
  if (parks) {
    await putBack(target, waiting, pace);
    if (!reachable(target)) return true;
    await renameEntry(target, kept);
    return false;
  }
  // A file is linked into place, and may not have lost its hidden name yet.
  const linked = isOwnName(waiting) ? reachable(waiting) : undefined;
  if (linked?.isFile() && linked.nlink > 1 && reachable(target)?.ino === linked.ino) await removeTree(waiting, pace);
  const isMoved = waiting !== staged && reachable(target)?.ino === (after[0]?.inode ?? -1);
  if (isMoved && reachable(waiting) && !isSameEntry(waiting, target)) return false;
  const wasPlaced =
    after.length > 0 && !reachable(waiting) && reachable(target) && (before.length === 0 || reachable(aside));
  // After a crash, anyone may have removed the staged entry and filled the place.
  const isForeign = wasPlaced && setAside && !isRecorded(target, after[0]!, waiting === staged);
  if (isForeign && before.length === 0) return false;
  if (wasPlaced && !isForeign) {
    const placed = await scanTree(target, pace);
    if (!(await matchesRecord(placed, after, pace))) return false;
    const isGone = waiting === staged && (await setAside?.entry(target, placed));
    if (!isGone) await renameEntry(target, waiting);
    if (!isGone && waiting === staged && !(await isAsScanned(staged, placed, pace))) {
      await putBack(staged, target, pace);
      return false;
    }
  }
  await putBack(aside, target, pace);
  return !reachable(aside);
}

/** What tells a staged entry from any other. Some systems give the time of the last change as that of birth. */
export function identityOf(staged: string): Pick<StoredEntry, 'inode' | 'bornMs'> {
  const { ino, birthtimeMs } = statEntry(staged)!;
  const folder = lstatOrNone(path.dirname(staged));
  return { inode: ino, bornMs: folder && folder.birthtimeMs !== folder.ctimeMs ? birthtimeMs : 0 };
}

function isRecorded(real: string, { inode, bornMs }: StoredEntry, wasStaged: boolean): boolean {
  // An older record has no identity for what it staged, so the bytes must tell.
  if (wasStaged && bornMs === undefined) return true;
  const found = reachable(real);
  return found?.ino === inode && (!bornMs || found?.birthtimeMs === bornMs);
}

/** Overwrites nothing. A folder that another program has made anew meanwhile is filled with the old entries. */
async function putBack(from: string, to: string, pace: Pace): Promise<void> {
  const kept = reachable(from);
  if (!kept || !reachable(path.dirname(to))?.isDirectory() || (await renameIfFree(from, to))) return;
  const present = reachable(to);
  if (present?.ino === kept.ino && !kept.isDirectory() && kept.nlink > 1) return removeTree(from, pace);
  // In another user's folder, the old entries would be theirs to read and remove.
  if (!kept.isDirectory() || !present?.isDirectory() || present.uid !== kept.uid) return;
  new Folder(to).use((folder) => setAttributes(folder, { mode: narrowedMode(present, kept) }));
  for (const { name } of new Folder(from).use((folder) => folder.entries())) {
    await putBack(childOf(from, name), childOf(to, name), pace);
    await pace();
  }
  removeEmptyFolders([from]);
}

/** The mode of a folder that takes in the entries of an old one, so that nobody gains access to those of either. */
function narrowedMode(present: Stats, old: Stats): number {
  const allowed = present.gid === old.gid ? old.mode & 0o77 : (old.mode & (old.mode >> 3) & 0o7) * 0o11;
  return (present.mode & (0o7700 | allowed)) | (old.mode & 0o1000);
}

/** Removes what a settled step has left. What cannot go gets a visible name, and holds no lock for tidiness's sake. */
export async function removeLeftovers({ staged, aside, kept }: StepPaths, isDone: boolean, pace: Pace): Promise<void> {
  if (reachable(staged)) await removeTree(staged, pace);
  if (!isDone || !reachable(aside)) return;
  await removeTree(aside, pace)
    .catch(() => removeTree(aside, pace))
    .catch(() => renameEntry(aside, kept));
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

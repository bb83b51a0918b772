import path from 'node:path';
import { systemCode, toScopeError, unlessFailing } from '../base/errors.ts';
import { pacer, type Pace } from '../base/scheduling.ts';
import { andMore } from '../base/text.ts';
import { stagedPrefix } from '../policy/protection.ts';
import { FileHandle } from '../system/file-handle.ts';
import { remove, rename, setTimes } from '../system/files.ts';
import { Flusher } from '../system/flusher.ts';
import { removeEmptyFolders, removeTree, renameEntry } from '../system/mutations.ts';
import { isAlive, nobody } from '../system/owner.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { matchesRecord, type StoredEntry, type Tree } from './entry.ts';
import { withContent } from './history.ts';
import { isAppend, rewritesOf, rollBackRewrite, savedCopyOf, stateOf, type Rewrite } from './in-place.ts';
import type { ActiveRecord, Journal } from './journal.ts';
import type { Extent, Span } from './overwrite.ts';
import { markFailed, readRecord, type JournalRecord, type PlannedStep } from './record.ts';
import { isSameEntry, scanTree } from './scan.ts';
import { SetAside } from './set-aside.ts';
import { Stager } from './stage.ts';
import { reachable, removeLeftovers, rollBackStep, stepPathsOf, type StepPaths } from './steps.ts';

/** The paths that a rollback could not put in order. */
interface Remains {
  /** A new entry could not be taken away. */
  stuck: string[];
  /** Recovery cannot find the old content in the user's tree. */
  missing: string[];
}

export function archive(journal: Journal, id: string): void {
  rename(journal.activeFile(id), journal.historyFile(id));
}

/**
 * Ends one of our own records, wherever it stopped: a change that is done is tidied and kept, any other rolled back.
 * If that fails twice, the record is left for whoever next meets its lock. Says what is not where it belongs.
 * Of the steps in place, only those in `begun` can have written. Without it, this is recovery: see `SetAside`.
 */
export async function settle(
  journal: Journal,
  record: JournalRecord,
  pace: Pace,
  begun?: ReadonlyMap<number, Extent>,
): Promise<string | undefined> {
  const file = journal.activeFile(record.id);
  const places = stepPathsOf(record);
  const attempt = async (): Promise<string | undefined> => {
    const source = begun?.size !== 0 && record.after && !record.done ? FileHandle.open(file, 'r') : undefined;
    const remains: Remains = { stuck: [], missing: [] };
    if (!begun && !record.done) record.done = await isReplaced(record, places, pace);
    let isWorthKeeping: boolean;
    try {
      const rewrites = (source ? rewritesOf(record, source) : []).map((rewrite, index) =>
        rewrite && begun?.has(index) !== false ? { ...rewrite, extent: begun?.get(index) } : undefined,
      );
      isWorthKeeping = await putInOrder(journal, record, rewrites, { remains, isRecovery: !begun }, pace);
    } finally {
      source?.close();
    }
    const kept = record.method === 'external' ? [] : places.map((each) => each.kept).filter(reachable);
    if (isWorthKeeping && !record.done && record.method !== 'external') unlessFailing(() => markFailed(file));
    if (isWorthKeeping) archive(journal, record.id);
    else remove(file);
    const where = kept.length > 0 ? `, so old content is in: ${kept.join(', ')}` : '';
    const { stuck, missing } = remains;
    if (missing.length > 0) {
      const stays = stuck.length > 0 ? ` The change stays at ${stuck.join(', ')}.` : '';
      const beside = kept.length > 0 ? ` Other old content is in: ${kept.join(', ')}` : '';
      return `The old content is not back at ${missing[0]}${andMore(missing.length - 1)}, so the record is kept as ${journal.historyFile(record.id)}. ${hiddenNamesOf(record)}.${stays}${beside}`;
    }
    if (stuck.length > 0)
      return `Another program has written at the same time, and the change stays at ${stuck.join(', ')}${where}`;
    return where
      ? `${record.done ? 'Not all could be removed' : 'Another program has written to a file since, which is left as it is and may still hold the change'}${where}`
      : undefined;
  };
  try {
    return await attempt().catch(attempt);
  } catch (error) {
    const abandoned = journal.activeFile(record.id, nobody);
    unlessFailing(() => rename(file, abandoned));
    const holders = places.flatMap(({ aside, kept }) => [aside, kept]).filter(lstatOrNone);
    return `${toScopeError(error, 'A file').message} The next start or change there tries again. Until then the old content is in: ${[...holders, abandoned].join(', ')}`;
  }
}

/** Gives whether the record is worth keeping. Fills `remains`. */
async function putInOrder(
  journal: Journal,
  record: JournalRecord,
  rewrites: (Rewrite | undefined)[],
  { remains, isRecovery }: { remains: Remains; isRecovery: boolean },
  pace: Pace,
): Promise<boolean> {
  const { method, steps = [], before, after, folders = [] } = record;
  if (method === 'external') return before !== undefined;
  const places = stepPathsOf(record);
  // A change of one step may have been reported done, though its record does not say so.
  if (after && steps.length === 1 && !record.done) {
    if (rewrites[0]) record.done = (await stateOf(rewrites[0], pace)) === 'new';
    else if (method === 'rename') record.done = isPlaced(places[0]!, after[0]!);
  }
  let isWorthKeeping = record.done === true;
  const leaving = new Map(steps.map(({ from }, index) => [from, index]));
  // A step that fills the place which an earlier one leaves has not begun while that one's entry is still there.
  const hasNotBegun = (index: number, { target, parks }: StepPaths): boolean => {
    const { via, removes } = steps[index]!;
    // On a route, other entries pass through the same paths.
    if (via !== undefined) return !removes && !parks && reachable(target)?.ino !== after![index]![0]!.inode;
    const earlier = leaving.get(target) ?? index;
    return earlier < index && reachable(target)?.ino === (after![earlier]![0]!.inode ?? -1);
  };
  const setAside = new SetAside(journal, pace);
  const keepUnlessBack = async (index: number, place: StepPaths): Promise<void> => {
    const [step, old] = [steps[index]!, before![index]!];
    if (!isRecovery || (await isBack(step, place, old, pace))) return;
    remains.missing.push(place.parks ? place.waiting : place.target);
    if (old.length === 0 || !record.undoable) return;
    // Undo takes back only a whole change. If this copy fails, the record still holds the content.
    const content = withContent({ file: journal.activeFile(record.id), contentStart: record.contentStart }, old);
    await setAside.oldContent(place.target, content, step.tailAt).catch(() => {});
  };
  let isPassed = false;
  for (const [index, each] of before && after && !record.done ? [...places.entries()].toReversed() : []) {
    const rewrite = rewrites[index];
    if (steps[index]!.inPlace) {
      if (!rewrite) continue;
      const save = (present: Span): Promise<FileHandle> => setAside.bytes(rewrite.real, present);
      const state = await rollBackRewrite(rewrite, { isPassed, isRecovery, save }, pace);
      if (state === 'new' || state === 'torn') isPassed = true;
      if (state !== 'foreign' || isAppend(rewrite)) continue;
      // The old content of a file that the change never came to is only set aside.
      if (!isRecovery || isPassed || steps.length === 1 || index < (record.reached ?? Infinity))
        await saveCopy(rewrite, each, pace);
      isWorthKeeping = true;
    } else if (!hasNotBegun(index, each)) {
      if (reachable(each.aside)) isPassed = true;
      const keeper = isRecovery ? setAside : undefined;
      if (reachable(each.kept) || !(await rollBackStep(each, before![index]!, after![index]!, pace, keeper))) {
        if (reachable(each.aside)) await renameEntry(each.aside, each.kept);
        if (!reachable(each.kept) || (steps[index]!.from !== undefined && !each.parks)) remains.stuck.push(each.target);
        isWorthKeeping = true;
      }
    }
    await keepUnlessBack(index, each);
  }
  for (const each of places) await removeLeftovers(each, record.done === true, pace);
  if (!record.done) removeEmptyFolders(folders);
  return isWorthKeeping || remains.missing.length > 0;
}

export function replacesFile(
  { from, inPlace }: PlannedStep,
  [old]: Tree<StoredEntry>,
  [fresh]: Tree<StoredEntry>,
): boolean {
  return from === undefined && !inPlace && old?.type === 'file' && fresh?.type === 'file';
}

/** Whether a change that only replaces one file has done so, and nobody has written to the old one since. */
async function isReplaced(
  { steps = [], before, after, undoable }: JournalRecord,
  [place]: StepPaths[],
  pace: Pace,
): Promise<boolean> {
  if (steps.length !== 1 || !undoable || !before || !after || !replacesFile(steps[0]!, before[0]!, after[0]!))
    return false;
  const { staged, target, aside, kept } = place!;
  const holds = async (real: string, tree: Tree<StoredEntry>): Promise<boolean> =>
    reachable(real)?.isFile() === true && matchesRecord(await scanTree(real, pace), tree, pace);
  if (reachable(staged) || reachable(kept) || !(await holds(target, after[0]!))) return false;
  return !reachable(aside) || holds(aside, before[0]!);
}

function isPlaced({ waiting, staged, target }: StepPaths, [top]: Tree<StoredEntry>): boolean {
  const stats = reachable(waiting);
  // A new file is linked into place before its staged name goes. The source of a move may have been made anew.
  return (
    !stats ||
    (reachable(target)?.ino === ((waiting === staged ? stats.ino : top?.inode) ?? -1) && !isSameEntry(waiting, target))
  );
}

async function saveCopy(rewrite: Rewrite, { staged, kept }: StepPaths, pace: Pace): Promise<void> {
  if (reachable(kept) || !lstatOrNone(path.dirname(kept))?.isDirectory()) return;
  const flusher = new Flusher();
  await removeTree(staged, pace);
  await new Stager(flusher, pace).stage(staged, [savedCopyOf(rewrite.old)]).finally(() => flusher.done());
  await renameEntry(staged, kept);
}

/** Whether each recorded entry is at or below a path, with its content. More may have come since. */
async function holdsAll(real: string, recorded: Tree<StoredEntry>, pace: Pace): Promise<boolean> {
  const paths = new Set(recorded.map((entry) => entry.path));
  try {
    const found = (await scanTree(real, pace)).filter((entry) => paths.has(entry.path));
    return await matchesRecord(found, recorded, pace);
  } catch {
    return false;
  }
}

/** Whether what a step took from its place is there again, or has its visible name. */
async function isBack(step: PlannedStep, place: StepPaths, old: Tree<StoredEntry>, pace: Pace): Promise<boolean> {
  const { target, waiting, kept, parks } = place;
  if (step.inPlace) return reachable(kept) !== undefined;
  if (parks) return (reachable(waiting) ?? reachable(kept)) !== undefined;
  return old.length === 0 || (await holdsAll(target, old, pace)) || holdsAll(kept, old, pace);
}

function hiddenNamesOf({ id }: JournalRecord): string {
  return `A folder that has been moved since may hold files of this change under the names ${stagedPrefix}${id}-*`;
}

/** Recovers a record if its owner is dead. Gives whether it is out of the way. */
export async function recoverIfOrphaned(
  journal: Journal,
  { file, id, owner }: ActiveRecord,
  { waitForDrive = false, onOrphaned }: { waitForDrive?: boolean; onOrphaned?(record: JournalRecord): void } = {},
): Promise<boolean> {
  const stats = lstatOrNone(file);
  if (!stats) return true;
  if (await isAlive(owner, stats.mtimeMs, journal.ownersFolder)) return false;
  let record: JournalRecord | undefined;
  try {
    record = readRecord(file);
    if (waitForDrive && record?.after && isOnMissingDrive(record)) {
      journal.runtime.warn(
        `An interrupted change (${record.summary}) waits for its folder, which is missing. ${hiddenNamesOf(record)}. Bring the folder back, and the next start puts it in order. Its record is ${file}`,
      );
      return false;
    }
    if (record) onOrphaned?.(record);
    // Of the processes that try this, one succeeds. The record stays a lock meanwhile.
    journal.showAlive();
    rename(file, journal.activeFile(id));
    setTimes(journal.activeFile(id), new Date(), new Date());
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return true;
    throw error;
  }
  if (!record) remove(journal.activeFile(id));
  journal.recovering.add(id);
  const left = await (record && settle(journal, record, pacer()));
  journal.recovering.delete(id);
  if (left) journal.runtime.warn(`An interrupted change (${record!.summary}) left something behind. ${left}`);
  return true;
}

/** A folder that the change itself made says nothing: an earlier recovery may have removed it. */
function isOnMissingDrive({ steps = [], folders = [] }: JournalRecord): boolean {
  const made = new Set(folders);
  const parents = [...folders, ...steps.map((step) => step.path)].map((each) => path.dirname(each));
  return parents.every((parent) => made.has(parent) || !lstatOrNone(parent));
}

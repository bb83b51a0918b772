import path from 'node:path';
import { unlessFailing } from '../base/errors.ts';
import { DAY, limits, MINUTE } from '../base/limits.ts';
import { FileHandle } from '../system/file-handle.ts';
import { namesInFolder, readNames, remove, textIn } from '../system/files.ts';
import { hasLiveBeacon, thisProcess } from '../system/owner.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { timeOfId, type Journal } from './journal.ts';
import { emptyTrash, trashedTrees } from './trash.ts';

/** A look at the whole journal takes tens of milliseconds, so it may pass its limits by this share, or this long. */
const slack = 1 / 20;
const everyMs = 10 * MINUTE;

/** Counts a change, and drops the oldest ones when it is time to look. */
export function pruneNowAndThen(journal: Journal, bytes: number): void {
  const sinceLast = journal.sinceLastPrune;
  const marker = path.join(journal.historyFolder, '..', 'pruned');
  sinceLast.changes++;
  sinceLast.bytes += bytes;
  const hasGrown = sinceLast.changes > limits.journalChanges * slack || sinceLast.bytes > limits.journalBytes * slack;
  if (!hasGrown && Math.abs(Date.now() - (lstatOrNone(marker)?.mtimeMs ?? 0)) < everyMs) return;
  sinceLast.changes = sinceLast.bytes = 0;
  const expired = trustedTime(marker) - limits.journalAgeMs;
  sweepBeacons(journal.ownersFolder, new Set(journal.activeRecords().map(({ owner }) => owner))).catch(() => {});

  const trees = trashedTrees(journal);
  // Before the history is read, so that a change which ends meanwhile is in one of the two.
  const keptIds = new Set(journal.activeRecords().map(({ id }) => id));
  let [kept, oldestMs] = [0, Date.now()];
  for (const [index, id] of readNames(journal.historyFolder).toSorted().toReversed().entries()) {
    const file = journal.historyFile(id);
    kept += lstatOrNone(file)?.size ?? 0;
    for (const tree of trees) if (tree.id === id) kept += tree.bytes;
    const isPastLimits = index >= limits.journalChanges || kept > limits.journalBytes || timeOfId(id) < expired;
    if (isPastLimits) remove(file);
    else {
      keptIds.add(id);
      oldestMs = timeOfId(id);
    }
  }
  const unneeded = trees.filter(({ id, movedMs }) => !keptIds.has(id) && movedMs < oldestMs);
  void journal.track(emptyTrash(journal, unneeded));
}

/** A time that the clock showed at least a day before, by its own count. One wrong reading then expires nothing. */
function trustedTime(marker: string): number {
  const now = Date.now();
  let [trusted = 0, seen = Math.floor(lstatOrNone(marker)?.mtimeMs ?? now)] =
    textIn(marker)?.match(/\d+/g)?.map(Number) ?? [];
  if (now < seen || now - seen >= DAY) [trusted, seen] = [Math.min(seen, now), now];
  FileHandle.open(marker, 'w').use((file) => file.write(`${trusted} ${seen}\n`));
  return Math.min(trusted, now);
}

/** Removes the sockets of processes that have ended and left no change under way. */
async function sweepBeacons(folder: string, needed: ReadonlySet<string>): Promise<void> {
  for (const owner of namesInFolder(folder).filter((each) => !needed.has(each) && each !== thisProcess())) {
    const file = path.join(folder, owner);
    const isLive = (await hasLiveBeacon(folder, owner)) ?? Date.now() - (lstatOrNone(file)?.mtimeMs ?? 0) < DAY;
    if (!isLive) unlessFailing(() => remove(file));
  }
}

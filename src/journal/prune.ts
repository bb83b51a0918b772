import path from 'node:path';
import { limits, MINUTE } from '../base/limits.ts';
import { FileHandle } from '../system/file-handle.ts';
import { readNames, remove } from '../system/files.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { timeOfId, type Journal } from './journal.ts';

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
  if (!hasGrown && Date.now() - (lstatOrNone(marker)?.mtimeMs ?? 0) < everyMs) return;
  sinceLast.changes = sinceLast.bytes = 0;
  FileHandle.open(marker, 'w').use((file) => file.write('\n'));

  let kept = 0;
  for (const [index, id] of readNames(journal.historyFolder).toSorted().toReversed().entries()) {
    const file = journal.historyFile(id);
    kept += lstatOrNone(file)?.size ?? 0;
    const isPastLimits =
      index >= limits.journalChanges || kept > limits.journalBytes || Date.now() - timeOfId(id) > limits.journalAgeMs;
    if (isPastLimits) remove(file);
  }
}

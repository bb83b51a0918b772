import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { limits, MINUTE } from '../base/limits.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { timeOfId } from './lock.ts';
import { historyFolder } from './record.ts';

/** A look at the whole journal takes tens of milliseconds, so it may pass its limits by this share, or this long. */
const slack = 1 / 20;
const everyMs = 10 * MINUTE;

const sinceLast = { changes: 0, bytes: 0 };

/** Counts a change, and drops the oldest ones when it is time to look. */
export function pruneNowAndThen(bytes: number): void {
  const marker = path.join(historyFolder(), '..', 'pruned');
  sinceLast.changes++;
  sinceLast.bytes += bytes;
  const hasGrown = sinceLast.changes > limits.journalChanges * slack || sinceLast.bytes > limits.journalBytes * slack;
  if (!hasGrown && Date.now() - (lstatOrNone(marker)?.mtimeMs ?? 0) < everyMs) return;
  sinceLast.changes = sinceLast.bytes = 0;
  writeFileSync(marker, '\n');

  let kept = 0;
  for (const [index, id] of readdirSync(historyFolder()).toSorted().toReversed().entries()) {
    const file = path.join(historyFolder(), id);
    kept += lstatOrNone(file)?.size ?? 0;
    const isPastLimits =
      index >= limits.journalChanges || kept > limits.journalBytes || Date.now() - timeOfId(id) > limits.journalAgeMs;
    if (isPastLimits) rmSync(file, { force: true });
  }
}

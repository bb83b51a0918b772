// A line that is appended just as a file is cut is lost, so a file that may be growing is given time to show it.
import { LRUCache } from 'lru-cache';
import { setTimeout as sleep } from 'node:timers/promises';
import { limits } from '../base/limits.ts';
import { lstatOrNone } from '../system/real-path.ts';
import type { Tree } from './entry.ts';
import type { Journal } from './journal.ts';
import type { PlannedStep } from './record.ts';

type Step = PlannedStep & Record<'before' | 'after', Tree>;

/** When this process last changed each path. A series of its own edits need not wait. */
const createOwnWrites = (): LRUCache<string, number> => new LRUCache({ max: 1000 });

export function noteOwnWrites({ runtime }: Journal, steps: readonly Step[]): void {
  const [ownWrites, now] = [runtime.service(createOwnWrites), Date.now()];
  for (const { path } of steps) ownWrites.set(path, now);
}

/** Waits until another program's last write to a file that will shrink is some time past. One more then gives a conflict. */
export async function letRest({ runtime }: Journal, steps: readonly Step[]): Promise<void> {
  let lastMs = 0;
  for (const { path, inPlace, before, after } of steps) {
    if (!inPlace || after[0]!.size >= before[0]!.size) continue;
    const writtenMs = Math.floor(lstatOrNone(path)?.mtimeMs ?? 0);
    const isOthers = writtenMs > (runtime.service(createOwnWrites).get(path) ?? 0);
    if (isOthers && writtenMs <= Date.now()) lastMs = Math.max(lastMs, writtenMs);
  }
  const leftMs = lastMs + limits.restMs - Date.now();
  if (leftMs > 0) await sleep(leftMs);
}

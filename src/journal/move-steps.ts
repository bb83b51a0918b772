import { ScopeError, systemCode } from '../base/errors.ts';
import { MiB } from '../base/limits.ts';
import type { Pace } from '../base/scheduling.ts';
import type { Replaceable } from '../guard/checked-path.ts';
import { drain, sizeOf } from './entry.ts';
import type { Step } from './transaction.ts';

/** Moving a tree back loses nothing, so its content is hashed for undo only where that is cheap. */
const mostHashed = { bytes: 16 * MiB, entries: 2000 };

/** The steps of a move: a rename, or a copy and a deletion. */
export async function moveSteps(move: Step & { from: Replaceable }, byCopy: boolean, pace: Pace): Promise<Step[]> {
  const { from, ...copy } = move;
  if (byCopy) return [copy, { target: from, before: move.after, after: [] }];
  if (sizeOf(move.after) > mostHashed.bytes || move.after.length > mostHashed.entries) return [move];
  const after = [];
  // A file that cannot be read can still be moved.
  for (const entry of move.after)
    after.push({ ...entry, hash: entry.content && (await drain(entry.content, pace).catch(() => undefined)) });
  return [{ ...move, after }];
}

/** Only the rename itself can tell whether two paths share a mount. */
export async function orAcrossDevices<Result>(move: (byCopy: boolean) => Promise<Result>): Promise<Result> {
  try {
    return await move(false);
  } catch (error) {
    if ((error instanceof ScopeError ? error.details.errno : systemCode(error)) !== 'EXDEV') throw error;
    return move(true);
  }
}

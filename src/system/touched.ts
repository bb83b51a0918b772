import { SECOND } from '../base/limits.ts';
import { lstatOrNone } from './real-path.ts';

/** File times come from a clock that lags by up to this much. */
export const clockLagMs = 20;

/** Whether an entry has gone, or may have been written or renamed since a time. No program can set a ctime back. */
export function isTouched(real: string, sinceMs: number): boolean {
  const changedMs = lstatOrNone(real)?.ctimeMs ?? Infinity;
  // A time with no fraction may have been rounded down by two seconds.
  return changedMs + (changedMs % SECOND === 0 ? 2 * SECOND : 0) >= sinceMs;
}

import { SECOND } from './limits.ts';

/** A hash of a file's status, which differs once the file has changed. A number, since an index holds very many. */
export type Stamp = number;

const fields = new Float64Array(4);
const words = new Int32Array(fields.buffer);

/** No program can set a ctime back. But a rename or a new link moves it, so `acrossRenames` takes the mode instead. */
export function stampOf(
  stats: Record<'ino' | 'size' | 'mode' | 'mtimeMs' | 'ctimeMs', number>,
  acrossRenames?: 'across renames',
): Stamp {
  fields[0] = stats.ino;
  fields[1] = stats.size;
  fields[2] = stats.mtimeMs;
  fields[3] = acrossRenames ? stats.mode : stats.ctimeMs;
  let [high, low] = [0, 1];
  for (const word of words) {
    high = Math.imul(high ^ (high >>> 15) ^ word, 0x85ebca6b);
    low = Math.imul(low ^ (low >>> 13) ^ word, 0xc2b2ae35) + high;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/**
 * Whether a second write could still get the same stamp. The clock of a file system ticks every few milliseconds, or
 * every second or two if it shows no fractions.
 */
export function isWithinTick(ctimeMs: number): boolean {
  return Math.abs(Date.now() - ctimeMs) < (ctimeMs % SECOND === 0 ? 3 * SECOND : 50);
}

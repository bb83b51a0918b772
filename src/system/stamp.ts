import { closeSync, fstatSync, statSync, type Stats } from 'node:fs';
import { sha256 } from '../base/digest.ts';
import { MiB, SECOND } from '../base/limits.ts';
import { readAt } from '../guard/open-file.ts';
import { openVerified } from './descriptor.ts';
import { realPath } from './real-path.ts';

/** Enough of a file's status to tell that it has changed. */
export interface Stamp {
  readonly ino: number;
  readonly size: number;
  readonly mtimeMs: number;
  readonly ctimeMs: number;
  /** Of the content, while a second write could still get the same times as the first. */
  digest: string | undefined;
}

const digestedBytes = MiB;

/** The clock of a file system ticks every few milliseconds, or every second or two if it shows no fractions. */
export function isWithinTick(ctimeMs: number): boolean {
  return Math.abs(Date.now() - ctimeMs) < (ctimeMs % SECOND === 0 ? 3 * SECOND : 50);
}

/** The start of a real file, or nothing if it cannot be read. */
export function startOf(real: string, bytes: number): Buffer {
  let fd: number | undefined;
  try {
    fd = openVerified(real);
    return readAt(fd, 0, Math.min(bytes, fstatSync(fd).size));
  } catch {
    return Buffer.alloc(0);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/**
 * Gives `before` itself if the file is as it was, else a new stamp. `real` is for a file whose writes nothing
 * reports: its content then stands in for times that are too recent to prove anything.
 */
export function restamp(before: Stamp | undefined, stats: Stats, real?: () => string): Stamp {
  const { ino, size, mtimeMs, ctimeMs } = stats;
  const looksSame =
    before?.ino === ino && before.size === size && before.mtimeMs === mtimeMs && before.ctimeMs === ctimeMs;
  if (looksSame && before.digest === undefined) return before;
  const isRecent = real !== undefined && stats.isFile() && isWithinTick(ctimeMs);
  const digest = real && (isRecent || looksSame) ? sha256(startOf(real(), digestedBytes)) : undefined;
  const stamp = looksSame && (!real || digest === before.digest) ? before : { ino, size, mtimeMs, ctimeMs, digest };
  if (!isRecent) stamp.digest = undefined;
  return stamp;
}

/** A file that something was made from. It may be a link, or missing. Stamp it before reading it. */
export class StampedFile {
  #stamp: Stamp | undefined;

  constructor(readonly path: string) {
    this.hasChanged();
  }

  /** Since the last time of asking. */
  hasChanged(): boolean {
    const before = this.#stamp;
    try {
      const stats = statSync(this.path, { throwIfNoEntry: false });
      this.#stamp = stats && restamp(before, stats, () => realPath(this.path));
    } catch {
      this.#stamp = undefined;
    }
    return this.#stamp !== before;
  }
}

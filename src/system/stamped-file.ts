import type { Stats } from 'node:fs';
import { sha256 } from '../base/digest.ts';
import { MiB } from '../base/limits.ts';
import { isWithinTick, stampOf, type Stamp } from '../base/stamp.ts';
import { startOf } from './descriptor.ts';
import { statOrNone } from './files.ts';
import { isPlaceholder } from './placeholder.ts';
import { realPath } from './real-path.ts';

/** A stamp, and what tells more where it cannot. */
export interface Observation {
  readonly stamp: Stamp;
  readonly ino: number;
  readonly ctimeMs: number;
  /** Of the content, while a second write could still get the same times as the first. */
  digest: string | undefined;
}

export const digestedBytes = MiB;

/**
 * Gives `before` itself if the file is as it was, else a new observation. `real` is for a file whose writes nothing
 * reports: its content then stands in for times that are too recent to prove anything.
 */
export function restamp(before: Observation | undefined, stats: Stats, real?: () => string): Observation {
  const { ino, ctimeMs } = stats;
  const stamp = stampOf(stats);
  const looksSame = before?.stamp === stamp;
  if (looksSame && before.digest === undefined) return before;
  const mayRead = real !== undefined && !isPlaceholder(stats);
  const isRecent = mayRead && stats.isFile() && isWithinTick(ctimeMs);
  const digest = mayRead && (isRecent || looksSame) ? sha256(startOf(real(), digestedBytes)) : undefined;
  const seen = looksSame && (!mayRead || digest === before.digest) ? before : { stamp, ino, ctimeMs, digest };
  if (!isRecent) seen.digest = undefined;
  return seen;
}

/** A file that something was made from. It may be a link, or missing. Stamp it before reading it. */
export class StampedFile {
  #stamp: Observation | undefined;

  constructor(readonly path: string) {
    this.hasChanged();
  }

  /** Since the last time of asking. */
  hasChanged(): boolean {
    const before = this.#stamp;
    const stats = statOrNone(this.path);
    this.#stamp = stats && restamp(before, stats, () => realPath(this.path));
    return this.#stamp !== before;
  }
}

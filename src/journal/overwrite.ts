// Gives a part of an open file other bytes. What another program appends meanwhile stays behind that part.
import { setTimeout as sleep } from 'node:timers/promises';
import { MiB } from '../base/limits.ts';
import type { Pace } from '../base/scheduling.ts';
import { openForWriting } from '../system/descriptor.ts';
import { FileHandle } from '../system/file-handle.ts';
import { changedMeanwhile } from './entry.ts';

/** Some bytes of an open file. */
export interface Span {
  file: FileHandle;
  start: number;
  size: number;
}

/** Where a step's own bytes lie in its file, as the process that writes them knows. No size, if a resize has failed. */
export interface Extent {
  start: number;
  size?: number;
}

interface Target {
  real: string;
  file: FileHandle;
  /** It is kept up to date. */
  extent: Extent;
  /** Whether the extent still holds the step's bytes, so that what follows it was appended. */
  isIntact(): Promise<boolean>;
  /** Whether to shrink the file though it has grown. That risks a line, so only a rollback does. */
  mustShrink?: boolean;
}

/** Of another program's bytes. They are moved in one write, which a kill cannot tear. */
export const mostMoved = 16 * MiB;

/** Writes from the first byte that differs. */
export async function overwrite(target: Target, wanted: Span, pace: Pace): Promise<void> {
  const { real, file, extent } = target;
  const { start, size = 0 } = extent;
  if (wanted.size > size) await grow(target, wanted, pace);
  const shared = Math.min(size, wanted.size);
  for (let at = 0; at < shared; at += MiB) {
    const length = Math.min(MiB, shared - at);
    const [from, to] = [bytesAt({ file, start, size }, at, length), bytesAt(wanted, at, length)];
    if (!from.equals(to)) {
      let first = 0;
      while (from[first] === to[first]) first++;
      file.writeAt(start + at + first, to.subarray(first));
    }
    await pace();
  }
  if (wanted.size >= size) return;
  const cut = size - wanted.size;
  // No system can truncate only if the size is unchanged, so nothing may stand between the last look and the cut.
  let end = start + size;
  for (let now = file.statNow().size; now !== end; now = file.statNow().size) {
    if (!target.mustShrink || now < end) throw changedMeanwhile(real);
    extent.size = undefined;
    file.writeAt(end - cut, reopened(file).read(end, now - end));
    end = now;
  }
  file.truncate(end - cut);
  extent.size = wanted.size;
}

/** The real tail goes first, so that a full disk fails before any old byte is gone. Appended, it covers no one's line. */
async function grow({ real, file, extent, isIntact }: Target, wanted: Span, pace: Pace): Promise<void> {
  const appender = openForWriting(real, 'append');
  try {
    if (appender.stats.ino !== file.stats.ino) throw changedMeanwhile(real);
    for (let at = extent.size!; at < wanted.size; at += MiB) {
      const [chunk, place] = [bytesAt(wanted, at, Math.min(MiB, wanted.size - at)), extent.start + at];
      extent.size = undefined;
      const landed = appender.append(chunk);
      extent.size = at;
      if (landed !== place) {
        if (landed < place || landed - place > mostMoved || !(await isIntact())) {
          if (file.statNow().size === landed + chunk.length) file.truncate(landed);
          else extent.size = undefined;
          throw changedMeanwhile(real);
        }
        extent.size = undefined;
        file.writeAt(place, Buffer.concat([chunk, reopened(file).read(place, landed - place)]));
      }
      extent.size = at + chunk.length;
      await pace();
    }
  } finally {
    appender.close();
  }
}

/** Waits until the program that appends to a file pauses. False if it does not. */
export async function waitForPause(file: FileHandle): Promise<boolean> {
  for (let tries = 0; tries < 100; tries++) {
    const { size } = file.statNow();
    await sleep(2);
    if (file.statNow().size === size) return true;
  }
  return false;
}

export function bytesAt({ file, start }: Span, offset: number, length: number): Buffer {
  const bytes = file.read(start + offset, length);
  if (bytes.length < length) throw changedMeanwhile();
  return bytes;
}

/** A handle reads up to the size that it first saw. */
function reopened(file: FileHandle): FileHandle {
  return new FileHandle(file.fd);
}

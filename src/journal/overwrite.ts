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

/** Gives a part of some content. */
export type Bytes = (offset: number, length: number) => Buffer;

/** What the process that writes a step knows of it. A field is unset if the call that changes it has failed. */
export interface Extent {
  /** Where the step's own bytes lie in its file. */
  start: number;
  size?: number;
  /** Up to here they are the wanted ones. */
  written?: number;
}

interface Target {
  real: string;
  file: FileHandle;
  /** It is kept up to date. */
  extent: Extent;
  /** What the extent holds, from a copy that outlives this write. No other bytes are written over. */
  saved: Span | Bytes;
  /** Whether appended bytes may be moved. To shrink the file under them risks a line, so only a rollback does. */
  moves: 'never' | 'to grow' | 'always';
  /** Runs before a write, if other bytes follow the extent. */
  onAppended?(): Promise<unknown>;
}

/** Of another program's bytes. They are moved in one write, which a kill cannot tear. */
export const mostMoved = 16 * MiB;

/** Writes from the first byte that differs. Before each write it looks whether another program has saved the file. */
export async function overwrite(target: Target, wanted: Span, pace: Pace): Promise<void> {
  const { real, file, extent, saved, moves } = target;
  const { start, size = 0 } = extent;
  const requireHeld = async (from: number, to: number): Promise<void> => {
    const expected = spliced(wanted, extent.written!, saved, size);
    let now = reopened(file);
    if (target.onAppended && now.size > start + (extent.size ?? to)) {
      await target.onAppended();
      now = reopened(file);
    }
    if (!(await agree(expected, { file: now, start, size: to }, from, pace))) throw changedMeanwhile(real);
  };
  if (wanted.size > size) await grow(target, wanted, (to) => requireHeld(0, to), pace);
  const shared = Math.min(size, wanted.size);
  let last: number | undefined;
  for (let at = 0; at < shared; at += MiB) {
    const length = Math.min(MiB, shared - at);
    const [from, to] = [bytesAt(saved, at, length), bytesAt(wanted, at, length)];
    if (!from.equals(to)) {
      let first = 0;
      while (from[first] === to[first]) first++;
      // A save would also have undone the last write, so the whole file is looked at only once.
      await requireHeld(last ?? 0, last === undefined ? extent.size! : at + length);
      extent.written = undefined;
      file.writeAt(start + at + first, to.subarray(first));
      [extent.written, last] = [at + length, at];
    }
    await pace();
  }
  if (wanted.size >= size) return;
  await requireHeld(last ?? 0, size);
  const cut = size - wanted.size;
  // No system can truncate only if the size is unchanged, so nothing may stand between the last look and the cut.
  let end = start + size;
  for (let now = file.statNow().size; now !== end; now = file.statNow().size) {
    if (moves !== 'always' || now < end) throw changedMeanwhile(real);
    if (end === start + size) await requireHeld(last ?? 0, size);
    extent.size = undefined;
    file.writeAt(end - cut, reopened(file).read(end, now - end));
    end = now;
  }
  file.truncate(end - cut);
  extent.size = wanted.size;
}

/** The real tail goes first, so that a full disk fails before any old byte is gone. Appended, it covers no one's line. */
async function grow(
  { real, file, extent, moves }: Target,
  wanted: Span,
  requireIntact: (size: number) => Promise<void>,
  pace: Pace,
): Promise<void> {
  const appender = openForWriting(real, 'append');
  try {
    if (appender.stats.ino !== file.stats.ino) throw changedMeanwhile(real);
    await requireIntact(extent.size!);
    for (let at = extent.size!; at < wanted.size; at += MiB) {
      const [chunk, place] = [bytesAt(wanted, at, Math.min(MiB, wanted.size - at)), extent.start + at];
      const requireMovable = (end: number): void => {
        if (end < place || end - place > (moves === 'never' ? 0 : mostMoved)) throw changedMeanwhile(real);
      };
      requireMovable(file.statNow().size);
      extent.size = undefined;
      const landed = appender.append(chunk);
      if (landed !== place) {
        // The chunk is never cut off again: a file that has just been saved may end in the same bytes.
        requireMovable(landed);
        await requireIntact(at);
        const found = reopened(file).read(place, landed - place + chunk.length);
        if (!found.subarray(landed - place).equals(chunk)) throw changedMeanwhile(real);
        file.writeAt(place, Buffer.concat([chunk, found.subarray(0, landed - place)]));
      }
      extent.size = at + chunk.length;
      await pace();
    }
  } finally {
    appender.close();
  }
}

/** What a file holds while `wanted` is written over `size` other bytes: its tail goes first, and then its start. */
export function spliced(wanted: Span, written: number, other: Span | Bytes, size: number): Bytes {
  return (offset, length) => {
    const end = offset + length;
    const [from, to] = [written, Math.max(written, size)].map((at) => Math.min(Math.max(at, offset), end));
    const parts = [bytesAt(wanted, offset, from! - offset), bytesAt(other, from!, to! - from!)];
    return Buffer.concat([...parts, bytesAt(wanted, to!, end - to!)]);
  };
}

/** Whether a span holds the expected bytes from an offset on. It is read last, so that the answer is fresh. */
export async function agree(expected: Span | Bytes, span: Span, from: number, pace: Pace): Promise<boolean> {
  for (let at = from; at < span.size; at += MiB) {
    if (at > from) await pace();
    const length = Math.min(MiB, span.size - at);
    if (!bytesAt(expected, at, length).equals(span.file.read(span.start + at, length))) return false;
  }
  return true;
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

export function bytesAt(source: Span | Bytes, offset: number, length: number): Buffer {
  if (typeof source === 'function') return source(offset, length);
  const bytes = source.file.read(source.start + offset, length);
  if (bytes.length < length) throw changedMeanwhile();
  return bytes;
}

/** All that a file holds now from an offset on. */
export function spanFrom(open: FileHandle, start: number): Span {
  const file = reopened(open);
  return { file, start, size: Math.max(0, file.size - start) };
}

/** A handle reads up to the size that it first saw. */
function reopened(file: FileHandle): FileHandle {
  return new FileHandle(file.fd);
}

import { isAscii } from 'node:buffer';
import { readSync, type Stats } from 'node:fs';
import { KiB, limits } from '../base/limits.ts';
import { readAt } from '../guard/open-file.ts';
import { oddCases } from '../tools/search/regex/literals.ts';
import { Unsearchable } from '../tools/search/skipped.ts';
import { bomOf } from './codec.ts';

/** Whole lines of a file. */
export interface Piece {
  start: number;
  end: number;
  firstLine: number;
}

/** The UTF-8 of whole lines. The bytes last only until the next read. */
export interface Chunk {
  bytes: Buffer;
  /** Where they stand in the file; `NaN` if they were transcoded. */
  start: number;
  isLast: boolean;
}

/** One buffer serves nearly every read, and stays in the processor's cache. */
const scratch = Buffer.allocUnsafeSlow(256 * KiB);
const oddCaseBytes = Object.values(oddCases).map((char) => Buffer.from(char));

export function readRange(fd: number, start: number, length: number): Buffer {
  if (length > scratch.length) return readAt(fd, start, length);
  let filled = 0;
  for (let count = -1; count !== 0 && filled < length; filled += count)
    count = readSync(fd, scratch, filled, length - filled, start + filled);
  return scratch.subarray(0, filled);
}

/** A text file from start to end, without its BOM, in chunks of about `length`. Throws `Unsearchable`. */
export function* chunksOf(fd: number, size: number, length = scratch.length): Generator<Chunk> {
  for (let start = 0; start < size;) {
    const wanted = Math.min(length, size - start);
    const bytes = readRange(fd, start, wanted);
    const isLast = bytes.length < wanted || start + wanted === size;
    const bom = start === 0 && bytes[0]! >= 0xef ? bomOf(bytes) : undefined;
    if (bom?.encoding.startsWith('utf-16')) return yield transcoded(fd, size, bom.encoding);
    if (start === 0) requireText(bytes);

    const end = isLast ? bytes.length : bytes.lastIndexOf(10) + 1;
    if (end === 0 && !isLast) {
      if (length >= limits.searchedLineBytes) throw new Unsearchable('large');
      length *= 4;
      continue;
    }
    const mark = bom?.bytes.length ?? 0;
    yield { bytes: bytes.subarray(mark, end), start: start + mark, isLast };
    if (isLast) return;
    start += end;
  }
}

function transcoded(fd: number, size: number, encoding: string): Chunk {
  if (size > limits.searchedLineBytes) throw new Unsearchable('large');
  const bytes = Buffer.from(new TextDecoder(encoding).decode(readRange(fd, 0, size)));
  requireText(bytes);
  return { bytes, start: NaN, isLast: true };
}

function requireText(start: Buffer): void {
  if (start.subarray(0, limits.binaryProbeBytes).includes(0)) throw new Unsearchable('binary');
}

/** How many of a word's four bytes are line feeds. */
export function feedsIn(word: number): number {
  const others = word ^ 0x0a0a0a0a;
  const zeroes = ~(((others & 0x7f7f7f7f) + 0x7f7f7f7f) | others | 0x7f7f7f7f);
  return Math.imul(zeroes >>> 7, 0x01010101) >>> 24;
}

function countLines(bytes: Buffer): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const { length } = bytes;
  let [count, at] = [0, 0];
  for (; at + 4 <= length; at += 4) count += feedsIn(view.getInt32(at, true));
  for (; at < length; at++) if (bytes[at] === 10) count++;
  return count;
}

/** Gives chunks that follow one another their first lines. */
export function* numbered(chunks: Iterable<Chunk>): Generator<{ bytes: Buffer; firstLine: number }> {
  let firstLine = 1;
  for (const { bytes, isLast } of chunks) {
    const lines = isLast ? 0 : countLines(bytes);
    yield { bytes, firstLine };
    firstLine += lines;
  }
}

export function holdsOddCase(bytes: Buffer): boolean {
  return !isAscii(bytes) && oddCaseBytes.some((odd) => bytes.includes(odd));
}

/** Differs once a file has been written, so that offsets noted earlier are not used on other content. */
export function stampOf(stats: Stats): number {
  return stats.ctimeMs + stats.size;
}

/**
 * iCloud, OneDrive and their like keep a file's size but not its blocks, and reading it starts a download. A small
 * file can have no blocks anyway, and so can any file of a FUSE mount on Linux.
 */
export function isPlaceholder(stats: Pick<Stats, 'size' | 'blocks'>, platform = process.platform): boolean {
  return mayHavePlaceholders(platform) && stats.blocks === 0 && stats.size > 4 * KiB;
}

export function mayHavePlaceholders(platform = process.platform): boolean {
  return platform === 'darwin' || platform === 'win32';
}

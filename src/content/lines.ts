import { KiB, limits, MiB } from '../base/limits.ts';
import type { Pace } from '../base/scheduling.ts';
import type { Codec } from './codec.ts';

/** A file, or text in memory. */
export interface ByteSource {
  size: number;
  read(start: number, length: number): Buffer;
}

export function inMemory(bytes: Buffer): ByteSource {
  return {
    size: bytes.length,
    read: (start, length) => (start === 0 && length >= bytes.length ? bytes : bytes.subarray(start, start + length)),
  };
}

/** Whether a text that starts with these bytes ends its lines with a CR alone, as classic Mac OS and Excel's CSV for it do. */
export function endsLinesWithCr(start: Buffer, codec: Codec): boolean {
  const sniffed = start.length > limits.sniffedBytes ? start.subarray(0, limits.sniffedBytes) : start;
  if (nextLineStart(sniffed, codec, 0) !== -1) return false;
  const next = nextLineStart(sniffed, { newline: codec.encode('\r') }, 0);
  // The last byte that is looked at may be the first half of a CRLF.
  return next !== -1 && next < limits.sniffedBytes;
}

/** The same text with a line feed in place of each lone CR, so that lines are found in it as in any other, at the same offsets. */
export function withLineFeeds(source: ByteSource, codec: Codec): ByteSource {
  const [cr, { newline }] = [{ newline: codec.encode('\r') }, codec];
  const read = (start: number, length: number): Buffer => {
    const bytes = Buffer.from(source.read(start, Math.min(source.size, length + newline.length)));
    for (let next = 0; (next = nextLineStart(bytes, cr, next)) !== -1;) {
      const isLone = newline.some((byte, at) => bytes[next + at] !== byte);
      if (isLone) bytes.set(newline, next - newline.length);
    }
    return bytes.subarray(0, length);
  };
  return { size: source.size, read };
}

/** The offset just past the next line feed at or after `from`, or -1. `bytes` start with a whole code unit. */
export function nextLineStart(bytes: Buffer, { newline }: Pick<Codec, 'newline'>, from: number): number {
  let found = newline.length === 1 ? bytes.indexOf(newline[0]!, from) : bytes.indexOf(newline, from);
  while (found !== -1 && found % newline.length !== 0) found = bytes.indexOf(newline, found + 1);
  return found === -1 ? -1 : found + newline.length;
}

/** The offset just past the last line feed that ends at or before `end`, or -1. */
export function lastLineStart(bytes: Buffer, { newline }: Codec, end: number): number {
  let found = bytes.lastIndexOf(newline, end - newline.length);
  while (found > 0 && found % newline.length !== 0) found = bytes.lastIndexOf(newline, found - 1);
  return found === -1 ? -1 : found + newline.length;
}

export function startOfLine(text: string, at: number): number {
  return at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1;
}

/** The offset of the line's line feed, or the end of the text. */
export function endOfLine(text: string, at: number): number {
  const feed = text.indexOf('\n', at);
  return feed === -1 ? text.length : feed;
}

/** The number, from 1, of the line that holds an offset. */
export function lineNumberAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < offset; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

/** Chunks start small, so that a short way costs little, and grow, so that a long one costs few calls. */
function nextChunkBytes(last = 0): number {
  return Math.min(MiB, Math.max(16 * KiB, last * 4));
}

/** Passes up to `count` line feeds between two offsets. Gives the offset after the last one passed. */
export async function skipLines(
  source: ByteSource,
  codec: Codec,
  span: { from: number; to: number },
  count: number,
  pace: Pace,
): Promise<{ byte: number; passed: number }> {
  let byte = span.from;
  let passed = 0;
  for (
    let start = span.from, length = nextChunkBytes();
    start < span.to && passed < count;
    start += length, length = nextChunkBytes(length)
  ) {
    const chunk = source.read(start, Math.min(length, span.to - start));
    for (
      let next = nextLineStart(chunk, codec, 0);
      next !== -1 && passed < count;
      next = nextLineStart(chunk, codec, next)
    ) {
      byte = start + next;
      passed++;
    }
    await pace();
  }
  return { byte, passed };
}

/** Where the last `count` lines start, found from the end. */
export async function startOfTail(source: ByteSource, codec: Codec, count: number, pace: Pace): Promise<number> {
  const first = codec.bom.length;
  let wanted = count;
  let end = source.size - (source.size % codec.newline.length);
  for (let length = nextChunkBytes(); end > first; length = nextChunkBytes(length)) {
    const start = Math.max(first, end - length);
    const chunk = source.read(start, end - start);
    const starts: number[] = [];
    for (let next = nextLineStart(chunk, codec, 0); next !== -1; next = nextLineStart(chunk, codec, next)) {
      if (start + next < source.size) starts.push(start + next);
    }
    if (starts.length >= wanted) return starts.at(-wanted)!;
    wanted -= starts.length;
    end = start;
    await pace();
  }
  return first;
}

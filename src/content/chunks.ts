import { KiB, limits } from '../base/limits.ts';
import type { FileHandle } from '../system/file-handle.ts';
import { codecFor, utf8, type Codec } from './codec.ts';
import { formatOf, type Named } from './formats/index.ts';
import { endsLinesWithCr, withLineFeeds, type ByteSource } from './lines.ts';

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

/** For a very long line. The system takes longer to hand out so much memory than to fill it. */
let largeScratch: WeakRef<Buffer> | undefined;

function scratchFor(length: number): Buffer {
  if (length <= scratch.length) return scratch;
  let large = largeScratch?.deref();
  if (!large || large.length < length) largeScratch = new WeakRef((large = Buffer.allocUnsafeSlow(length)));
  return large;
}

/** Thrown for a file that cannot be searched. */
export class Unsearchable extends Error {
  constructor(readonly reason: 'binary' | 'unreadable' | 'placeholder' | 'large' | 'damaged') {
    super(reason);
  }
}

export function readPiece(file: FileHandle, { start, end }: Piece): Buffer {
  return file.read(start, end - start, scratchFor(end - start));
}

/** A text file from start to end, without its BOM, in chunks of about `length`. Throws `Unsearchable`. */
export function* chunksOf(name: Named, file: FileHandle, length = scratch.length): Generator<Chunk> {
  const { size } = file;
  for (let start = 0; start < size;) {
    const wanted = Math.min(length, size - start);
    const bytes = file.read(start, wanted, scratchFor(wanted));
    const isLast = bytes.length < wanted || start + wanted === size;
    if (start === 0 && formatOf(name, bytes).kind !== 'text') throw new Unsearchable('binary');
    const codec = start === 0 ? codecFor(bytes) : utf8;
    if (start === 0 && endsLinesWithCr(bytes, codec)) return yield transcoded(withLineFeeds(file, codec), codec);
    if (codec.name !== 'utf-8') return yield transcoded(file, codec);

    const end = isLast ? bytes.length : bytes.lastIndexOf(10) + 1;
    if (end === 0 && !isLast) {
      if (length >= limits.searchedLineBytes) throw new Unsearchable('large');
      length *= 4;
      continue;
    }
    const mark = codec.bom.length;
    yield { bytes: bytes.subarray(mark, end), start: start + mark, isLast };
    if (isLast) return;
    start += end;
  }
}

function transcoded(file: ByteSource, codec: Codec): Chunk {
  if (file.size > limits.searchedLineBytes) throw new Unsearchable('large');
  const bytes = file.read(codec.bom.length, file.size - codec.bom.length);
  return { bytes: codec.name === 'utf-8' ? bytes : Buffer.from(codec.decode(bytes)), start: NaN, isLast: true };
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

export { isPlaceholder } from '../system/placeholder.ts';

import { endianness } from 'node:os';
import { KiB } from '../../base/limits.ts';
import { feedsIn } from '../../content/chunks.ts';
import { oddCases, type Literal } from '../../content/odd-cases.ts';

// A gram is four bytes in a row within a word, in either case. Grams across spaces and punctuation are left out: in
// source code they outnumber the others, and with them a signature of the same size passes ten times as many pieces.

/** The most bits that a signature has, as a power of two. */
export const widestSignature = 12;

function isWordByte(byte: number): boolean {
  return byte >= 0x80 || /\w/.test(String.fromCharCode(byte));
}

/** A random odd number for each pair of word bytes and 0 for any other, so that a product of two needs no branch. */
function makePairTable(): Int32Array {
  const table = new Int32Array(0x1_0000);
  const wordBytes = Array.from({ length: 256 }, (_, byte) => byte).filter(isWordByte);
  const lower = (byte: number): number => (byte >= 0x41 && byte <= 0x5a ? byte | 0x20 : byte);
  for (const second of wordBytes) {
    for (const first of wordBytes) {
      let mixed = Math.imul(lower(first) | (lower(second) << 8), 0x9e3779b1);
      mixed = Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
      table[first | (second << 8)] = (mixed ^ (mixed >>> 13)) | 1;
    }
  }
  return table;
}

const pairTable = makePairTable();

/** The rows of the grams that any line holding the literal has. A narrower signature uses their low bits. */
export function gramsOf({ text }: Literal): number[] {
  const bytes = Buffer.from(text);
  const rows = new Set<number>();
  for (let at = 0; at + 4 <= bytes.length; at++) {
    const hash = Math.imul(pairTable[bytes.readUInt16LE(at)]!, pairTable[bytes.readUInt16LE(at + 2)]!);
    if (hash !== 0) rows.add(hash >>> (32 - widestSignature));
  }
  return [...rows];
}

/** Text with each odd case replaced by its ASCII letter, which a folded literal may be looking for. */
export function withPlainCases(bytes: Buffer): Buffer {
  let text = bytes.toString();
  for (const [plain, odd] of Object.entries(oddCases)) text = text.replaceAll(odd, plain);
  return Buffer.from(text);
}

export interface GramMarker {
  /** One byte for each row of the widest signature: 1 if a gram fell there. */
  marks: Uint8Array;
  /** Marks the grams of some bytes. With `counts` it gives the number of their line feeds. */
  mark(bytes: Uint8Array, counts: boolean): number;
}

/**
 * The inner loops of indexing. Their arrays are constants of one closure, which lets V8 compile addresses and lengths
 * into the code; that more than pays for copying the text in. Joined in one loop, they run out of registers.
 */
export function makeGramMarker(): GramMarker {
  const pairs = pairTable;
  const shift = 32 - widestSignature;
  const marks = new Uint8Array(2 ** widestSignature);
  /** A block of text, after the last word of the block before it. */
  const words = new Int32Array(8 * KiB + 2);
  const block = Buffer.from(words.buffer, 4, 32 * KiB);
  const isBigEndian = endianness() === 'BE';

  const markWords = (count: number): void => {
    let last = words[0]!;
    let first = pairs[(last >>> 8) & 0xffff]!;
    let second = pairs[last >>> 16]!;
    for (let at = 1; at <= count; at++) {
      const word = words[at]!;
      const a = pairs[((last >>> 24) | (word << 8)) & 0xffff]!;
      const b = pairs[word & 0xffff]!;
      marks[Math.imul(first, a) >>> shift] = 1;
      marks[Math.imul(second, b) >>> shift] = 1;
      first = pairs[(word >>> 8) & 0xffff]!;
      second = pairs[word >>> 16]!;
      marks[Math.imul(a, first) >>> shift] = 1;
      marks[Math.imul(b, second) >>> shift] = 1;
      last = word;
    }
    words[0] = last;
  };

  const countFeeds = (count: number): number => {
    let feeds = 0;
    for (let at = 1; at <= count; at++) feeds = (feeds + feedsIn(words[at]!)) | 0;
    return feeds;
  };

  const mark = (bytes: Uint8Array, counts: boolean): number => {
    let feeds = 0;
    words[0] = 0;
    for (let at = 0; at < bytes.length; at += block.length) {
      const length = Math.min(block.length, bytes.length - at);
      const count = (length + 3) >>> 2;
      words[count] = 0;
      block.set(length === bytes.length ? bytes : bytes.subarray(at, at + length));
      if (isBigEndian) block.swap32();
      markWords(count);
      if (counts) feeds += countFeeds(count);
    }
    return feeds;
  };
  return { marks, mark };
}

import { KiB } from '../../base/limits.ts';
import { oddCases, type Literal } from '../regex/literals.ts';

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

/** The hashes of the grams that any line holding the literal has. A signature's row is the top bits of a hash. */
export function gramsOf({ text }: Literal): number[] {
  const bytes = Buffer.from(text);
  const hashes = new Set<number>();
  for (let at = 0; at + 4 <= bytes.length; at++)
    hashes.add(Math.imul(pairTable[bytes.readUInt16LE(at)]!, pairTable[bytes.readUInt16LE(at + 2)]!));
  hashes.delete(0);
  return [...hashes];
}

/** Text with each odd case replaced by its ASCII letter, which a folded literal may be looking for. */
export function withPlainCases(bytes: Buffer): Buffer {
  let text = bytes.toString();
  for (const [plain, odd] of Object.entries(oddCases)) text = text.replaceAll(odd, plain);
  return Buffer.from(text);
}

export interface GramMarker {
  /** One byte for each row: 1 if a gram fell there. */
  marks: Uint8Array;
  mark(bytes: Buffer, start: number, end: number, bits: number): void;
}

/**
 * The inner loop of indexing. Its arrays are constants of one closure, which lets V8 compile their addresses and
 * lengths into the code; that more than pays for copying the text in.
 */
export function makeGramMarker(): GramMarker {
  const pairs = pairTable;
  const marks = new Uint8Array(2 ** widestSignature);
  const block = Buffer.alloc(32 * KiB + 8);
  const view = new DataView(block.buffer);

  const markBlock = (length: number, shift: number): void => {
    let even = 0;
    let odd = 0;
    for (let at = 0; at < length; at += 4) {
      const a = pairs[view.getUint16(at, true)]!;
      const b = pairs[view.getUint16(at + 1, true)]!;
      const c = pairs[view.getUint16(at + 2, true)]!;
      const d = pairs[view.getUint16(at + 3, true)]!;
      marks[Math.imul(even, a) >>> shift] = 1;
      marks[Math.imul(odd, b) >>> shift] = 1;
      marks[Math.imul(a, c) >>> shift] = 1;
      marks[Math.imul(b, d) >>> shift] = 1;
      even = c;
      odd = d;
    }
  };

  const mark = (bytes: Buffer, start: number, end: number, bits: number): void => {
    // Blocks overlap by three bytes, for the grams between them.
    for (let at = start; at + 4 <= end; at += 32 * KiB - 3) {
      const length = Math.min(32 * KiB, end - at);
      block.set(new Uint8Array(bytes.buffer, bytes.byteOffset + at, length));
      view.setFloat64(length, 0);
      markBlock(length, 32 - bits);
    }
  };
  return { marks, mark };
}

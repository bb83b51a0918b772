import { closeSync, fstatSync } from 'node:fs';
import { KiB } from '../../base/limits.ts';
import { childOf } from '../../base/paths.ts';
import { openVerified } from '../../files/descriptor.ts';
import { documentKindOf } from '../documents.ts';
import { limits } from '../limits.ts';
import { Unsearchable } from '../skipped.ts';
import { countLines, holdsOddCase, isPlaceholder, stampOf, stretchesOf, viewOf, type Stretch } from '../text-file.ts';
import { makeGramMarker, widestSignature, withPlainCases } from './grams.ts';
import { pieceFields, type Signatures, type Table } from './signatures.ts';

export interface SignJob {
  folder: string;
  files: readonly string[];
}

const pieceBytes = 16 * KiB;

/** A signature's size follows from its own piece alone, so no file has a say in whether another is a candidate. */
const sizes = [
  { longest: 1536, bits: widestSignature - 2 },
  { longest: 5000, bits: widestSignature - 1 },
  { longest: Infinity, bits: widestSignature },
];

const marker = makeGramMarker();
const markWords = new Int32Array(marker.marks.buffer);

class TableBuilder {
  /** Eight columns each: one byte for each row. */
  readonly #strips: Int32Array[] = [];
  readonly #pieces: number[] = [];

  constructor(readonly bits: number) {}

  /** Takes the marker's marks as the next column, and clears them. */
  add(piece: number): void {
    const column = (this.#pieces.push(piece) - 1) % 8;
    if (column === 0) this.#strips.push(new Int32Array(2 ** this.bits / 4));
    const strip = this.#strips.at(-1)!;
    for (let at = 0; at < strip.length; at++) strip[at]! |= markWords[at]! << column;
    markWords.fill(0, 0, strip.length);
  }

  finish(): Table {
    const words = Math.ceil(this.#pieces.length / 32);
    const rows = new Int32Array(words << this.bits);
    for (const [index, { buffer }] of this.#strips.entries()) {
      const strip = new Uint8Array(buffer);
      const shift = (index % 4) * 8;
      for (let row = 0, at = index >>> 2; row < strip.length; row++, at += words) rows[at]! |= strip[row]! << shift;
    }
    return { bits: this.bits, rows, pieces: Uint32Array.from(this.#pieces) };
  }
}

/** Reads files and makes their signatures. It checks no scope: the index belongs to the root. */
export function sign({ folder, files }: SignJob): Signatures {
  const builders = sizes.map(({ bits }) => new TableBuilder(bits));
  const pieces: number[] = [];
  const stamps = new Float64Array(files.length);
  const binary: number[] = [];
  const unsigned: number[] = [];

  const addStretch = (file: number, { bytes, start, firstLine }: Stretch): void => {
    const hasOddCase = holdsOddCase(bytes);
    // Offsets into transcoded text are not the file's, and no stamp equals NaN.
    if (Number.isNaN(start)) stamps[file] = NaN;
    for (let from = 0, line = firstLine; from < bytes.length;) {
      const to = (bytes.length - from > pieceBytes && bytes.indexOf(10, from + pieceBytes) + 1) || bytes.length;
      const builder = builders[sizes.findIndex(({ longest }) => to - from <= longest)]!;
      marker.mark(bytes, from, to, builder.bits);
      if (hasOddCase) {
        const plain = withPlainCases(bytes.subarray(from, to));
        marker.mark(plain, 0, plain.length, builder.bits);
      }
      builder.add(pieces.length / pieceFields);
      pieces.push(file, (start || 0) + from, (start || 0) + to, line);
      if (to < bytes.length) line += countLines(viewOf(bytes), from, to);
      from = to;
    }
  };

  const addFile = (file: number, fd: number): void => {
    const stats = fstatSync(fd);
    if (!stats.isFile() || stats.size > limits.indexedFileBytes || isPlaceholder(stats))
      return void unsigned.push(file);
    stamps[file] = stampOf(stats);
    for (const stretch of stretchesOf(fd, stats.size)) addStretch(file, stretch);
  };

  for (const [file, relative] of files.entries()) {
    let fd: number | undefined;
    try {
      if (documentKindOf(relative)) unsigned.push(file);
      else addFile(file, (fd = openVerified(childOf(folder, relative))));
    } catch (error) {
      // The search that meets an unsigned file tells its client what is wrong with it.
      (error instanceof Unsearchable && error.reason === 'binary' ? binary : unsigned).push(file);
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }
  const tables = builders.map((builder) => builder.finish());
  return { tables, pieces: Uint32Array.from(pieces), stamps, binary, unsigned };
}

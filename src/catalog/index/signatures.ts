import type { Piece } from '../../content/chunks.ts';
import type { DocumentGap } from './document-gaps.ts';

/**
 * The signatures of one size, bit-sliced: a row holds one bit of every piece's signature, so a gram is looked up
 * in 32 pieces at a time.
 */
export interface Table {
  /** There are 2^bits rows. */
  bits: number;
  rows: Int32Array;
  /** The piece that each column stands for. */
  pieces: Uint32Array;
}

/** What the index knows of a run of files, each cut into pieces of whole lines. Plain data, so a worker can hand it over. */
export interface Signatures {
  tables: Table[];
  /** For each piece, in order: the position of its file, its start, its end and its first line. */
  pieces: Uint32Array;
  /** For each file, the stamp with which its pieces can be read by their offsets. A document's count in its pages, each with a line feed after it. */
  stamps: Float64Array;
  /** For each file, what proves to any process that it is still as it was read. NaN if it was too recent for that. */
  proofs: Float64Array;
  binary: number[];
  /** Text in which only ASCII can be found. */
  notUtf8: number[];
  /** Files that can never be ruled out: secrets, documents with no text yet, and those that were too large or could not be read. */
  unindexed: number[];
  /** The documents whose text is signed. */
  documents: number[];
  /** The documents of which a search must say that it has left something out. */
  lacking: Record<DocumentGap, number[]>;
  /** Those of the unindexed that are documents whose text had not been extracted. */
  unextracted: number[];
  /** Files so recent that a write could keep their stamps, and so large that the catalog might miss it. */
  unsettled: number[];
}

/** Every clause has an alternative whose grams are all there. */
export type GramQuery = readonly (readonly (readonly number[])[])[];

export const pieceFields = 4;

export function fileOf({ pieces }: Signatures, piece: number): number {
  return pieces[piece * pieceFields]!;
}

export function pieceAt({ pieces }: Signatures, piece: number): Piece {
  const at = piece * pieceFields;
  return { start: pieces[at + 1]!, end: pieces[at + 2]!, firstLine: pieces[at + 3]! };
}

export function pieceCount({ pieces }: Signatures): number {
  return pieces.length / pieceFields;
}

export function memoryOf({ tables, pieces, stamps }: Signatures): number {
  const ofTables = tables.reduce((sum, table) => sum + table.rows.byteLength + table.pieces.byteLength, 0);
  return ofTables + pieces.byteLength + 2 * stamps.byteLength;
}

/** One bit for each column of a table: those that pass all clauses so far, any alternative so far, and each gram so far. */
let masks = { all: new Int32Array(0), any: new Int32Array(0), each: new Int32Array(0) };

/** Visits the pieces that the query does not rule out, in no order. */
export function visitPieces({ tables }: Signatures, query: GramQuery, visit: (piece: number) => void): void {
  for (const table of tables) {
    const words = table.rows.length >>> table.bits;
    if (words > masks.all.length)
      masks = { all: new Int32Array(2 * words), any: new Int32Array(2 * words), each: new Int32Array(2 * words) };
    const { all, any, each } = masks;
    for (let word = 0; word < words; word++) all[word] = -1;
    for (const clause of query) {
      for (const grams of clause) {
        for (let word = 0; word < words; word++) each[word] = all[word]!;
        if (narrow(each, words, table, grams)) for (let word = 0; word < words; word++) any[word]! |= each[word]!;
      }
      for (let word = 0; word < words; word++) {
        all[word] = any[word]!;
        any[word] = 0;
      }
    }
    for (let word = 0; word < words; word++) {
      for (let left = all[word]!; left !== 0; left &= left - 1) {
        const column = word * 32 + 31 - Math.clz32(left & -left);
        if (column < table.pieces.length) visit(table.pieces[column]!);
      }
    }
  }
}

/** Clears the columns that lack any of the grams, and says whether any is left. */
function narrow(mask: Int32Array, words: number, { rows, bits }: Table, grams: readonly number[]): boolean {
  let left = -1;
  for (let at = 0; at < grams.length && left !== 0; at++) {
    const row = (grams[at]! & ((1 << bits) - 1)) * words;
    left = 0;
    for (let word = 0; word < words; word++) left |= mask[word]! &= rows[row + word]!;
  }
  return left !== 0;
}

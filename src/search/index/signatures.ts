import type { Span } from '../text-file.ts';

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
  /** For each file, its stamp when it was read. */
  stamps: Float64Array;
  binary: number[];
  /** Files that can never be ruled out: documents, and those that were too large or could not be read. */
  unsigned: number[];
}

/** Every clause has an alternative whose grams are all there. */
export type GramQuery = readonly (readonly (readonly number[])[])[];

export const pieceFields = 4;

export function fileOf({ pieces }: Signatures, piece: number): number {
  return pieces[piece * pieceFields]!;
}

export function spanOf({ pieces }: Signatures, piece: number): Span {
  const at = piece * pieceFields;
  return { start: pieces[at + 1]!, end: pieces[at + 2]!, firstLine: pieces[at + 3]! };
}

export function pieceCount({ pieces }: Signatures): number {
  return pieces.length / pieceFields;
}

export function buffersOf({ tables, pieces, stamps }: Signatures): ArrayBuffer[] {
  const arrays = [pieces, stamps, ...tables.flatMap((table) => [table.rows, table.pieces])];
  return arrays.map(({ buffer }) => buffer as ArrayBuffer);
}

export function bytesOf(signatures: Signatures): number {
  return buffersOf(signatures).reduce((sum, { byteLength }) => sum + byteLength, 0);
}

/** Visits the pieces that the query does not rule out, in no order. */
export function visitPieces({ tables }: Signatures, query: GramQuery, visit: (piece: number) => void): void {
  for (const table of tables) {
    const words = table.rows.length >>> table.bits;
    for (let word = 0; word < words; word++) {
      for (let left = passing(table, words, word, query); left !== 0; left &= left - 1) {
        const piece = table.pieces[word * 32 + 31 - Math.clz32(left & -left)];
        if (piece !== undefined) visit(piece);
      }
    }
  }
}

function passing({ rows, bits }: Table, words: number, word: number, query: GramQuery): number {
  let all = -1;
  for (let clause = 0; clause < query.length && all !== 0; clause++) {
    let any = 0;
    for (const grams of query[clause]!) {
      let each = all;
      for (let at = 0; at < grams.length && each !== 0; at++)
        each &= rows[(grams[at]! >>> (32 - bits)) * words + word]!;
      any |= each;
    }
    all = any;
  }
  return all;
}

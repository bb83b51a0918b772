import { isUtf8 } from 'node:buffer';
import { KiB, limits } from '../../base/limits.ts';
import { childOf } from '../../base/paths.ts';
import { isWithinTick, stampOf } from '../../base/stamp.ts';
import { chunksOf, isPlaceholder, Unsearchable, type Chunk } from '../../content/chunks.ts';
import { ExtractionStore, unpack } from '../../content/documents-text.ts';
import { formatOf, mayBeDocument } from '../../content/formats/index.ts';
import type { Format } from '../../content/formats/format.ts';
import { holdsOddCase } from '../../content/odd-cases.ts';
import { addBuiltInRules } from '../../policy/compile.ts';
import { Matcher } from '../../policy/matcher.ts';
import { foldForDenial } from '../../policy/names.ts';
import { openVerified } from '../../system/descriptor.ts';
import type { FileHandle } from '../../system/file-handle.ts';
import { digestedBytes } from '../../system/stamped-file.ts';
import { gapOfFailure, gapsOfPages } from './document-gaps.ts';
import { makeGramMarker, widestSignature, withPlainCases } from './grams.ts';
import { hashOfPath, proofOf } from './proof.ts';
import { pieceFields, type Signatures, type Table } from './signatures.ts';

export interface IndexJob {
  folder: string;
  files: readonly string[];
  /** Where the text of documents is kept. */
  stateFolder: string;
}

/** Hashes, encoded data and word lists would fill the signature of a usual piece, which then matches any query. */
const pieceBytes = { usual: 16 * KiB, dense: 2 * KiB };
const fullestShare = 0.5;

/**
 * A piece gets the narrowest signature that its grams leave under a fifth full. That follows from the piece alone,
 * so no file has a say in whether another is a candidate.
 */
const sizes = [
  { fullest: 0.04, bits: widestSignature - 2 },
  { fullest: 0.09, bits: widestSignature - 1 },
  { fullest: 1, bits: widestSignature },
];

const lineFeed = Buffer.from('\n');

const marker = makeGramMarker();
const markWords = new Int32Array(marker.marks.buffer);

class TableBuilder {
  /** Eight columns each: one byte for each row. They are used again for the next shard. */
  readonly #strips: Int32Array[] = [];
  #pieces: number[] = [];

  constructor(readonly bits: number) {}

  /** Takes the marker's marks as the next column, and clears them. */
  add(piece: number): void {
    const column = this.#pieces.push(piece) - 1;
    const length = 1 << (this.bits - 2);
    const strip = (this.#strips[column >>> 3] ??= new Int32Array(length));
    const [marks, shift] = [markWords, column & 7];
    for (let at = 0; at < marks.length; at++) strip[at & (length - 1)]! |= marks[at]! << shift;
    marks.fill(0);
  }

  finish(): Table {
    const words = Math.ceil(this.#pieces.length / 32);
    const height = 2 ** this.bits;
    const rows = new Int32Array(words * height);
    const stripAt = (at: number): Uint8Array => new Uint8Array(this.#strips[at]?.buffer ?? new ArrayBuffer(height));
    for (let word = 0; word < words; word++) {
      const [a, b, c, d] = [stripAt(4 * word), stripAt(4 * word + 1), stripAt(4 * word + 2), stripAt(4 * word + 3)];
      for (let row = 0; row < height; row++)
        rows[row * words + word] = a[row]! | (b[row]! << 8) | (c[row]! << 16) | (d[row]! << 24);
      for (const strip of [a, b, c, d]) strip.fill(0);
    }
    const pieces = Uint32Array.from(this.#pieces);
    this.#pieces = [];
    return { bits: this.bits, rows, pieces };
  }
}

const builders = sizes.map(({ bits }) => new TableBuilder(bits));

/** The share of rows that are marked. They are marked at random, so the first thousand tell about all. */
function fullness(): number {
  let marked = 0;
  for (let at = 0; at < 256; at++) marked += Math.imul(markWords[at]!, 0x01010101) >>> 24;
  return marked / 1024;
}

const builtInRules = new Matcher([], foldForDenial);
addBuiltInRules(builtInRules);

/** Signatures are stored, and that of a short file can give its words away. */
function mayBeSecret(real: string): boolean {
  const { covering, suspects } = builtInRules.match(real);
  return covering.unreadable !== undefined || suspects?.some(({ path }) => path === real) === true;
}

/** A client may be shown any line of an archive's listing with this word in it. */
function withMarks(listing: Buffer): Buffer {
  return Buffer.from(listing.toString().replace(/$/gm, ' protected'));
}

/** Reads files and makes their signatures. It checks no scope: the index belongs to the root. */
export function indexShard({ folder, files, stateFolder }: IndexJob): Signatures {
  const pieces: number[] = [];
  const stamps = new Float64Array(files.length);
  const proofs = new Float64Array(files.length).fill(NaN);
  const binary: number[] = [];
  const notUtf8: number[] = [];
  const unindexed: number[] = [];
  const unsettled: number[] = [];
  const documents: number[] = [];
  const unextracted: number[] = [];
  const lacking: Signatures['lacking'] = { archive: [], scan: [], damaged: [], excessive: [] };
  const extractions = new ExtractionStore(stateFolder);

  /** Gives the line that follows. */
  const addChunk = (file: number, { bytes, start, isLast }: Chunk, firstLine: number, length: number): number => {
    let line = firstLine;
    const hasOddCase = holdsOddCase(bytes);
    for (let from = 0, to; from < bytes.length; from = to) {
      to = (bytes.length - from > length && bytes.indexOf(10, from + length) + 1) || bytes.length;
      const piece = bytes.subarray(from, to);
      const lines = marker.mark(piece, !isLast || to < bytes.length);
      if (hasOddCase) marker.mark(withPlainCases(piece), false);
      const share = fullness();
      if (share > fullestShare && length !== pieceBytes.dense) {
        markWords.fill(0);
        addChunk(file, { bytes: piece, start: start + from, isLast: true }, line, pieceBytes.dense);
      } else {
        builders[sizes.findIndex(({ fullest }) => share <= fullest)]!.add(pieces.length / pieceFields);
        pieces.push(file, start + from, start + to, line);
      }
      line += lines;
    }
    return line;
  };

  /** It never parses one, so a slow document holds up nothing. Its text is there once a search or a read has asked for it. */
  const addDocument = (file: number, format: Format, { size }: FileHandle): void => {
    const stamp = stamps[file]!;
    const isSearched = size <= limits.searchedLineBytes;
    const packed = isSearched ? extractions.get(String(stamp)) : undefined;
    const extraction = packed && unpack(packed);
    if (isSearched && !extraction) unextracted.push(file);
    // One that took too long is tried again some day.
    if (extraction?.format !== format.name || ('failure' in extraction && extraction.failure.until !== undefined))
      return void unindexed.push(file);
    if ('failure' in extraction) return void lacking[gapOfFailure(extraction.failure)].push(file);
    for (const gap of gapsOfPages(format, extraction.pages)) lacking[gap].push(file);
    if (!format.unpack) documents.push(file);
    const pages = extraction.pages.map(({ bytes, members }) => (members ? withMarks(bytes) : bytes));
    addChunk(
      file,
      { bytes: Buffer.concat(pages.flatMap((page) => [page, lineFeed])), start: 0, isLast: true },
      1,
      pieceBytes.usual,
    );
  };

  const addFile = (file: number, open: FileHandle): void => {
    const { stats } = open;
    if (!stats.isFile() || stats.size > limits.indexedFileBytes || isPlaceholder(stats))
      return void unindexed.push(file);
    stamps[file] = stampOf(stats);
    if (!isWithinTick(stats.ctimeMs)) proofs[file] = proofOf(stamps[file], hashOfPath(files[file]!));
    else if (stats.size > digestedBytes) unsettled.push(file);
    const format = mayBeDocument(files[file]!) ? formatOf(files[file]!, open.read(0, limits.sniffedBytes)) : undefined;
    if (format?.kind === 'document') return addDocument(file, format, open);
    let line = 1;
    for (const chunk of chunksOf(files[file]!, open)) {
      if (notUtf8.at(-1) !== file && !isUtf8(chunk.bytes)) notUtf8.push(file);
      // Offsets into transcoded text are not the file's, and no stamp equals NaN.
      if (Number.isNaN(chunk.start)) stamps[file] = NaN;
      line = addChunk(file, chunk, line, pieceBytes.usual);
    }
  };

  for (const [file, relative] of files.entries()) {
    try {
      const real = childOf(folder, relative);
      if (mayBeSecret(real)) unindexed.push(file);
      else openVerified(real).use((open) => addFile(file, open));
    } catch (error) {
      // The search that meets an unindexed file tells its client what is wrong with it.
      (error instanceof Unsearchable && error.reason === 'binary' ? binary : unindexed).push(file);
    }
  }
  const tables = builders.map((builder) => builder.finish()).filter((table) => table.pieces.length > 0);
  return {
    tables,
    pieces: Uint32Array.from(pieces),
    stamps,
    proofs,
    binary,
    notUtf8,
    unindexed,
    documents,
    lacking,
    unextracted,
    unsettled,
  };
}

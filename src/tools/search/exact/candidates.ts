import { firstIndex } from '../../../base/entries.ts';
import { fastPath } from '../../../base/fast-path.ts';
import { comparePaths } from '../../../base/relative-paths.ts';
import { documentGaps } from '../../../catalog/index/document-gaps.ts';
import { gramsOf } from '../../../catalog/index/grams.ts';
import type { IndexedFiles, Shard } from '../../../catalog/index/shard.ts';
import { fileOf, pieceAt, visitPieces, type GramQuery, type Signatures } from '../../../catalog/index/signatures.ts';
import type { Piece } from '../../../content/chunks.ts';
import type { Reason } from '../../omissions.ts';
import type { Area, Searcher } from '../area.ts';
import type { Candidate } from '../candidate.ts';
import type { Clause } from '../regex/literals.ts';

/** A search may scan many stretches for one pattern. */
const gramQueries = new WeakMap<readonly Clause[], GramQuery>();

/** A clause with a literal too short for a gram rules nothing out. */
export function toGramQuery(required: readonly Clause[]): GramQuery {
  let query = gramQueries.get(required);
  if (!query) {
    query = required.map((clause) => clause.map(gramsOf)).filter((clause) => clause.every(({ length }) => length > 0));
    gramQueries.set(required, query);
  }
  return query;
}

/** The area's files that may match, in path order up to `before`. `first` may move on meanwhile. They are not yet judged one by one. */
export function* candidatesIn(
  area: Area,
  query: GramQuery,
  first: () => string,
  before?: string,
): Generator<Candidate> {
  const { shards } = area;
  const usesIndex = shards.some(({ indexed }) => indexed) && fastPath('index', () => true);
  for (const shard of shards) {
    const { files } = shard;
    if (before !== undefined && files[0]! >= before) return;
    if (files.at(-1)! < first()) continue;
    const candidates =
      usesIndex && shard.indexed
        ? candidatesOfShard(area, shard, query, first())
        : files.slice(...area.rangeOf(files, first())).map((file) => ({ area, file }));
    for (const candidate of candidates) {
      if (before !== undefined && candidate.file >= before) return;
      const from = first();
      if (files.at(-1)! < from) break;
      if (candidate.file >= from && area.matchesGlob(candidate.file)) yield candidate;
    }
  }
}

function candidatesOfShard(area: Area, shard: Shard, query: GramQuery, first: string): Iterable<Candidate> {
  const { files, changed } = shard;
  const indexed = shard.indexed!;
  const candidates = passing(area, indexed, query, first);
  const { unindexed } = indexed.signatures;
  if (changed.size === 0 && unindexed.length === 0) return candidates;

  const unknown = new Set([...changed, ...unindexed.map((position) => indexed.files[position]!)]);
  const [start, end] = area.rangeOf(files, first);
  const present = [...unknown].filter((file) => {
    const at = firstIndex(files, (each) => each >= file);
    return files[at] === file && at >= start && at < end;
  });
  return withUnknown(area, candidates, present.sort(comparePaths), unknown);
}

/** Merges in the files that the signatures know nothing of. */
function* withUnknown(
  area: Area,
  candidates: Iterable<Candidate>,
  present: readonly string[],
  unknown: ReadonlySet<string>,
): Generator<Candidate> {
  let next = 0;
  for (const candidate of candidates) {
    while (next < present.length && present[next]! < candidate.file) yield { area, file: present[next++]! };
    if (!unknown.has(candidate.file)) yield candidate;
  }
  for (const file of present.slice(next)) yield { area, file };
}

const none: readonly Candidate[] = [];

function passing(area: Area, indexed: IndexedFiles, query: GramQuery, first: string): Iterable<Candidate> {
  const pieces: number[] = [];
  visitPieces(indexed.signatures, query, (piece) => void pieces.push(piece));
  return pieces.length === 0 ? none : filesOfPieces(area, indexed, new Uint32Array(pieces).sort(), first);
}

/** Each is made when it is asked for: a common word fills its page from the first few. */
function* filesOfPieces(
  area: Area,
  { files, signatures }: IndexedFiles,
  pieces: Uint32Array,
  first: string,
): Generator<Candidate> {
  const [start, end] = area.rangeOf(files, first);
  for (let at = firstIndex(pieces, (piece) => fileOf(signatures, piece) >= start); at < pieces.length;) {
    const position = fileOf(signatures, pieces[at]!);
    if (position >= end) return;
    const known = { pieces: [] as Piece[], stamp: signatures.stamps[position]! };
    while (at < pieces.length && fileOf(signatures, pieces[at]!) === position)
      known.pieces.push(pieceAt(signatures, pieces[at++]!));
    yield { area, file: files[position]!, known };
  }
}

/** The first file of the area that the index knows to be of a kind, and that the client asked about. */
function firstOfKind(area: Area, positionsOf: (signatures: Signatures) => readonly number[]): string | undefined {
  for (const { indexed, changed } of area.shards) {
    const positions = indexed && positionsOf(indexed.signatures);
    if (!indexed || !positions?.length) continue;
    const [start, end] = area.rangeOf(indexed.files);
    for (let at = firstIndex(positions, (position) => position >= start); positions[at]! < end; at++) {
      const file = indexed.files[positions[at]!]!;
      if (!changed.has(file) && area.matchesGlob(file) && area.filter.admit(file)) return file;
    }
  }
  return undefined;
}

/** Says of the files that the index has ruled out what a search that read them would have said. */
export function noteRuledOut(searcher: Searcher, area: Area, isBeyondAscii: boolean): void {
  const note = (reason: Reason, positionsOf: (signatures: Signatures) => readonly number[]): void => {
    const file = firstOfKind(area, positionsOf);
    if (file !== undefined) searcher.omissions.add(reason, area.filter.spelled(file));
  };
  note('binary', ({ binary }) => binary);
  if (isBeyondAscii) note('encoding', ({ notUtf8 }) => notUtf8);
  for (const gap of documentGaps) note(gap, ({ lacking }) => lacking[gap]);
  searcher.hasReadDocument ||= firstOfKind(area, ({ documents }) => documents) !== undefined;
}

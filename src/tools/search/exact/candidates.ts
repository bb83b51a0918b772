import { firstIndex } from '../../../base/entries.ts';
import { fastPath } from '../../../base/fast-path.ts';
import { gramsOf } from '../../../catalog/index/grams.ts';
import type { IndexedFiles, Shard } from '../../../catalog/index/shard.ts';
import { fileOf, pieceAt, visitPieces, type GramQuery } from '../../../catalog/index/signatures.ts';
import type { Area } from '../area.ts';
import type { Candidate } from '../candidate.ts';
import type { Clause } from '../regex/literals.ts';

/** A clause with a literal too short for a gram rules nothing out. */
export function toGramQuery(required: readonly Clause[]): GramQuery {
  return required.map((clause) => clause.map(gramsOf)).filter((clause) => clause.every((grams) => grams.length > 0));
}

/** The area's files that may match, in path order from `first` on. They are not yet judged one by one. */
export function* candidatesIn(area: Area, query: GramQuery, first = ''): Generator<Candidate> {
  for (const shard of area.shards) {
    if (first !== '' && shard.files.at(-1)! < first) continue;
    for (const candidate of candidatesOfShard(area, shard, query, first))
      if (area.matchesGlob(candidate.file)) yield candidate;
  }
}

function candidatesOfShard(area: Area, shard: Shard, query: GramQuery, first: string): Candidate[] {
  const { files, indexed, changed } = shard;
  if (!indexed || !fastPath('index', () => true))
    return files.slice(...area.rangeOf(files, first)).map((file) => ({ area, file }));

  const [start, end] = area.rangeOf(indexed.files, first);
  const candidates = passing(area, indexed, query, start, end);
  const { unindexed } = indexed.signatures;
  if (changed.size === 0 && unindexed.length === 0) return candidates;

  const unknown = new Set([...changed, ...unindexed.map((position) => indexed.files[position]!)]);
  const present = files.slice(...area.rangeOf(files, first)).filter((file) => unknown.has(file));
  return [...candidates.filter(({ file }) => !unknown.has(file)), ...present.map((file) => ({ area, file }))].sort(
    (a, b) => (a.file < b.file ? -1 : 1),
  );
}

function passing(
  area: Area,
  { files, signatures }: IndexedFiles,
  query: GramQuery,
  start: number,
  end: number,
): Candidate[] {
  const pieces: number[] = [];
  visitPieces(signatures, query, (piece) => void pieces.push(piece));
  const candidates: Required<Candidate>[] = [];
  if (pieces.length === 0) return candidates;
  for (const piece of Uint32Array.from(pieces).sort()) {
    const position = fileOf(signatures, piece);
    if (position < start || position >= end) continue;
    const file = files[position]!;
    if (candidates.at(-1)?.file !== file)
      candidates.push({ area, file, known: { pieces: [], stamp: signatures.stamps[position]! } });
    candidates.at(-1)!.known.pieces.push(pieceAt(signatures, piece));
  }
  return candidates;
}

/** The first file of the area that the index knows to be of a kind, and that the client asked about. */
export function firstOfKind(area: Area, kind: 'binary' | 'notUtf8' | 'documents'): string | undefined {
  for (const { indexed, changed } of area.shards) {
    if (!indexed || indexed.signatures[kind].length === 0) continue;
    const [start, end] = area.rangeOf(indexed.files);
    const positions = indexed.signatures[kind];
    for (let at = firstIndex(positions, (position) => position >= start); positions[at]! < end; at++) {
      const file = indexed.files[positions[at]!]!;
      if (!changed.has(file) && area.matchesGlob(file) && area.filter.admit(file)) return file;
    }
  }
  return undefined;
}

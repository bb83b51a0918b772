import { limits } from '../../../base/limits.ts';
import { documentGaps } from '../../../catalog/index/document-gaps.ts';
import type { IndexedFiles, Shard } from '../../../catalog/index/shard.ts';
import { fileOf, pieceAt, pieceCount, visitPieces } from '../../../catalog/index/signatures.ts';
import type { Reason } from '../../omissions.ts';
import type { Area, Searcher } from '../area.ts';
import { isDocument, type Candidate } from '../candidate.ts';
import { OutOfTime } from '../deadline.ts';
import { standingOf } from './standing.ts';
import { inverseFrequency, type RankedQuery } from './query.ts';

/** The signatures of a shard, as one client may use them. */
interface Holding {
  area: Area;
  indexed: IndexedFiles;
  /** For each file: 0 if the call may not or need not see it, and otherwise its standing. */
  standings: Float32Array;
}

interface ScoredPiece {
  holding: Holding;
  piece: number;
  score: number;
}

/** The time kept for reading and scoring, when the index is slow to come. */
const reserveMs = 3000;

/**
 * The pieces whose signatures promise most, and the files that have none. It also sets the weight of each term. Files
 * that the client cannot read are left out of every count, so they move no weight and take no place.
 */
export async function likelyPieces(
  searcher: Searcher,
  areas: readonly Area[],
  query: RankedQuery,
  most: number,
): Promise<Candidate[]> {
  const holdings: Holding[] = [];
  for (const area of areas) {
    for (const indexed of await signaturesOf(searcher, area)) {
      holdings.push({ area, indexed, standings: standingsOf(area, indexed) });
      await searcher.deadline.pace();
    }
  }
  // The signatures tell what each file is.
  for (const reason of ['binary', 'encoding'] as const) searcher.omissions.settle(reason);
  const chosen = await bestPieces(searcher, holdings, query, most);
  const candidates: Candidate[] = [];
  /** Documents, and files in another encoding. Their pieces are not read apart, so each is one candidate. */
  const wholes = new Map<string, Required<Candidate>>();
  for (const { holding, piece } of chosen) {
    const { area, indexed } = holding;
    const position = fileOf(indexed.signatures, piece);
    const known = { pieces: [pieceAt(indexed.signatures, piece)], stamp: indexed.signatures.stamps[position]! };
    const candidate = { area, file: indexed.files[position]!, known };
    const key = (Number.isNaN(known.stamp) || isDocument(candidate)) && area.filter.spelled(candidate.file);
    if (key && wholes.get(key)?.known.pieces.push(...known.pieces)) continue;
    if (key) wholes.set(key, candidate);
    candidates.push(candidate);
  }
  for (const { known } of wholes.values()) known.pieces.sort((a, b) => a.start - b.start);
  return [...candidates, ...holdings.flatMap((holding) => unindexedOf(searcher, holding, query))];
}

/** Waits for the index. What it does not hold is indexed for this call alone. */
async function signaturesOf({ deadline, omissions }: Searcher, area: Area): Promise<IndexedFiles[]> {
  const { index, base, isIndexed, shards } = area;
  const all = shards.map((shard) => (shard.isCurrent ? shard.indexed : undefined));
  const missing = shards.flatMap((_, at) => (all[at] ? [] : [at]));
  const indexedNow = async (shard: Shard): Promise<IndexedFiles> => {
    // The first wait may be for an indexing that began before the last change.
    for (let tries = 0; isIndexed && tries < 2 && !shard.isCurrent; tries++) await index.indexShard(shard);
    if (shard.isCurrent) return shard.indexed!;
    const files = shard.files.slice(...area.rangeOf(shard.files));
    return { files, signatures: await index.indexer.indexShard({ folder: base, files }) };
  };
  const work = async (): Promise<void> => {
    for (let at; (at = missing.shift()) !== undefined;) all[at] = await indexedNow(shards[at]!);
  };
  try {
    if (missing.length > 0)
      await deadline.waitFor(Promise.all(Array.from({ length: index.indexer.width }, work)), reserveMs);
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
    omissions.add('late', area.target.path);
  } finally {
    missing.length = 0;
  }
  return all.filter((indexed) => indexed !== undefined);
}

/** Judging every file takes longer than the rest of a query, and neither a policy nor signatures ever change. */
function standingsOf(area: Area, indexed: IndexedFiles): Float32Array {
  const { files } = indexed;
  const [start, end] = area.rangeOf(files);
  const judge = (file: string, at: number): number =>
    at >= start && at < end && area.filter.visibilityOf(file, 'file') === 'open' ? standingOf(file) : 0;
  const readable = area.filter.remember('standings', indexed, () => Float32Array.from(files, judge));
  return area.glob
    ? readable.map((standing, at) => (standing && area.matchesGlob(files[at]!) ? standing : 0))
    : readable;
}

async function bestPieces(
  { deadline }: Searcher,
  holdings: Holding[],
  query: RankedQuery,
  most: number,
): Promise<ScoredPiece[]> {
  const terms = [...query.terms, ...query.names].filter(({ grams }) => grams.length > 0).slice(0, 31);
  const holders = terms.map(() => 0);
  let total = 0;
  /** For each piece, a bit for each term that it may hold; -1 for a piece that is not to be seen. */
  const presence: Int32Array[] = [];
  for (const { indexed, standings } of holdings) {
    const { signatures } = indexed;
    const held = new Int32Array(pieceCount(signatures));
    // An archive's signature holds the names of members that the client may be denied, which must move no weight.
    const archives = new Set(signatures.lacking.archive);
    for (let piece = 0; piece < held.length; piece++) {
      const file = fileOf(signatures, piece);
      if (standings[file] === 0 || (archives.size > 0 && archives.has(file))) held[piece] = -1;
      else total++;
    }
    for (const [bit, { grams }] of terms.entries()) {
      visitPieces(signatures, [grams], (piece) => {
        if (held[piece] === -1) return;
        held[piece]! |= 1 << bit;
        holders[bit]!++;
      });
    }
    presence.push(held);
    await deadline.pace();
  }
  for (const [bit, term] of terms.entries()) {
    term.holders = holders[bit]!;
    term.weight = inverseFrequency(total, term.holders);
  }

  const weights = Float64Array.from(terms, ({ weight }) => weight);
  const inPath = new RegExp(query.terms.map(({ word }) => word).join('|'), 'gi');
  const pathWeight = Math.max(...query.terms.map(({ weight }) => weight)) / 4;
  const hasUnseenTerm = query.terms.some(({ grams }) => grams.length === 0);
  let best: ScoredPiece[] = [];
  let floor = hasUnseenTerm ? -1 : 0;
  const prune = (): ScoredPiece[] => best.sort((a, b) => b.score - a.score).slice(0, most);
  for (const [at, holding] of holdings.entries()) {
    const { files, signatures } = holding.indexed;
    const held = presence[at]!;
    for (let piece = 0; piece < held.length; piece++) {
      if (held[piece] === -1) continue;
      let score = 0;
      for (let left = held[piece]!; left !== 0; left &= left - 1) score += weights[31 - Math.clz32(left & -left)]!;
      if (score + pathWeight <= floor) continue;
      const file = fileOf(signatures, piece);
      if (files[file]!.search(inPath) !== -1) score += pathWeight;
      const { start, end } = pieceAt(signatures, piece);
      // Mostly tie-breaks: the shorter the piece, the likelier it is that its terms stand together.
      score *= holding.standings[file]! ** 0.2 * (1 - Math.min(0.08, (end - start) / 200_000));
      if (score > floor && best.push({ holding, piece, score }) === 3 * most) floor = (best = prune()).at(-1)!.score;
    }
    await deadline.pace();
  }
  return prune();
}

function unindexedOf({ omissions }: Searcher, { area, indexed, standings }: Holding, query: RankedQuery): Candidate[] {
  const { files, signatures } = indexed;
  const note = (reason: Reason, positions: readonly number[]): void => {
    const first = positions.find((at) => standings[at] !== 0);
    if (first !== undefined) omissions.add(reason, area.filter.spelled(files[first]!));
  };
  note('binary', signatures.binary);
  if (/\P{ASCII}/u.test(query.text)) note('encoding', signatures.notUtf8);
  for (const gap of documentGaps) note(gap, signatures.lacking[gap]);
  return [...signatures.unindexed, ...signatures.lacking.archive].flatMap((at) => {
    const file = files[at]!;
    if (standings[at] === 0) return [];
    if ((area.filter.admit(file)?.stat()?.size ?? 0) <= limits.indexedFileBytes) return [{ area, file }];
    omissions.add('unranked', area.filter.spelled(file));
    return [];
  });
}

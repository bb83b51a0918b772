import { limits } from '../../../base/limits.ts';
import type { Area, Searcher } from '../area.ts';
import { toByteText } from '../byte-text.ts';
import { readCandidate, type Candidate } from '../candidate.ts';
import type { Hit } from '../exact/line-matcher.ts';
import { compilePattern } from '../exact/pattern.ts';
import { placeOf, scan, type FilePosition } from '../exact/scan.ts';
import { sharesLines, type Result } from '../results.ts';
import { isProse, Titles } from '../titles.ts';
import { standingOf } from './standing.ts';
import { isQualifiedBy } from '../../../content/outline/definition.ts';
import { languageOf } from '../../../content/outline/languages.ts';
import { definitionAt, definitionRegex } from '../../../content/outline/shapes.ts';
import { passageFinder, type Passage } from './passages.ts';
import { likelyPieces } from './pieces.ts';
import { parseQuery, type RankedQuery } from './query.ts';
import { scorePassages } from './score.ts';
import { isKeyword, symbolIn } from './words.ts';

/** How many pieces are read. More are needed when the index knows too few of the query's words to tell them apart. */
const piecesRead = { usually: 250, forShortWords: 1000 };
const mostDefinitions = { ofAnyShape: 200, sure: 500, qualified: 5000 };
const sureStrength = 0.8;
const leastCertainty = 0.2;
/** A keyword that more pieces than this hold is being used as one, and a search for its definition would read them all. */
const mostKeywordPieces = 2000;

/** The best passages for some words or an identifier, best first. */
export async function rank(searcher: Searcher, areas: readonly Area[], text: string): Promise<Result[]> {
  const query = parseQuery(text.trim());
  if (query.terms.length === 0) return [];
  const indexed = query.terms.filter(({ grams }) => grams.length > 0).length;
  const most =
    indexed < Math.min(3, query.terms.length) && query.names.length === 0
      ? piecesRead.forShortWords
      : piecesRead.usually;
  const candidates =
    indexed > 0 || query.names.length > 0 ? await likelyPieces(searcher, areas, query, most) : undefined;

  const passagesOf = passageFinder(query);
  const passages = candidates
    ? await readPassages(searcher, candidates, passagesOf)
    : (await hitsOf(searcher, areas, anyWordOf(query), piecesRead.usually, { firstOfFile: true })).flatMap(
        ({ chunk }) => passagesOf(chunk),
      );
  const isSyntax = isKeyword(query.text) && query.terms.some(({ holders = 0 }) => holders > mostKeywordPieces);
  const [symbol, titles] = [isSyntax ? undefined : symbolIn(query.text), new Titles(searcher)];
  const defining = symbol ? await definitionsOf(searcher, areas, query, symbol, titles) : [];

  const results = await scorePassages([...defining, ...bestOf(passages)].slice(0, limits.rankedResults), query, titles);
  // A definition was read apart from the other passages, so one of them may show the same lines.
  return results.filter((result, at) => !results.slice(0, at).some((better) => sharesLines(better, result)));
}

function bestOf(passages: Passage[]): Passage[] {
  const merit = ({ weight, chunkWeight }: Passage): number => weight + chunkWeight / 2;
  return passages.sort((a, b) => merit(b) - merit(a)).slice(0, limits.rankedResults);
}

async function readPassages(
  searcher: Searcher,
  candidates: readonly Candidate[],
  passagesOf: ReturnType<typeof passageFinder>,
): Promise<Passage[]> {
  let passages: Passage[] = [];
  for (const candidate of candidates) {
    await readCandidate(searcher, candidate, false, (excerpt) => {
      if (passages.push(...passagesOf(toByteText(candidate, excerpt))) > 3 * limits.rankedResults)
        passages = bestOf(passages);
      return true;
    });
  }
  return passages;
}

/** Short words leave the index nothing to go by, so they are looked for as a regex: alone, or as parts of names. */
function anyWordOf({ terms }: RankedQuery): string {
  const forms = (word: string): string[] => {
    if (!/^\w+$/.test(word)) return [`(?i:${word})`];
    const capitalized = word[0]!.toUpperCase() + word.slice(1);
    return [`(?:^|[^A-Za-z])(?i:${word})s?(?:[^a-z]|$)`, `(?:${capitalized}|${word.toUpperCase()})s?(?:[^a-z]|$)`];
  };
  return terms.flatMap(({ word }) => forms(word)).join('|');
}

async function hitsOf(
  searcher: Searcher,
  areas: readonly Area[],
  regex: string,
  most: number,
  { firstOfFile = false, first }: { firstOfFile?: boolean; first?: FilePosition } = {},
): Promise<Hit[]> {
  const pattern = compilePattern(regex, {
    regex: true,
    ignoreCase: false,
    wholeWord: false,
    ascii: !/\P{ASCII}/u.test(regex),
  });
  const hits: Hit[] = [];
  const add = (hit: Hit): boolean =>
    (firstOfFile && hit.chunk.candidate === hits.at(-1)?.chunk.candidate) || hits.push(hit) < most;
  const ending = await scan(
    searcher,
    areas,
    pattern,
    { wanted: most, firstOfFile, needsContext: false, add },
    { first },
  );
  if (ending.is === 'late') searcher.omissions.add('late', areas[0]!.target.path);
  return hits;
}

/** Signatures cannot tell a definition from a thousand uses, so definitions are looked for as a regex. */
async function definitionsOf(
  searcher: Searcher,
  areas: readonly Area[],
  query: RankedQuery,
  symbol: string[],
  titles: Titles,
): Promise<Passage[]> {
  const [name, qualifiers] = [symbol.at(-1)!, symbol.slice(0, -1)];
  const hits = await hitsOf(searcher, areas, definitionRegex(name), mostDefinitions.ofAnyShape);
  // The assignments to a common name must not use up the places before its definition is reached.
  if (hits.length === mostDefinitions.ofAnyShape) {
    const first = placeOf(hits.at(-1)!.chunk.candidate);
    const most = qualifiers.length > 0 ? mostDefinitions.qualified : mostDefinitions.sure;
    hits.push(...(await hitsOf(searcher, areas, definitionRegex(name, sureStrength), most, { first })));
  }
  const defining = hits.flatMap((hit) => {
    const { text, candidate } = hit.chunk;
    const shaped = definitionAt(text, hit.start, hit.end, languageOf(candidate.file));
    if (shaped?.name !== name) return [];
    return [{ ...hit, certainty: shaped.strength * standingOf(candidate.file) * (isProse(candidate.file) ? 0.4 : 1) }];
  });
  if (qualifiers.length > 0) {
    const around = await titles.around(defining, symbol.length + 1);
    for (const [at, hit] of defining.entries()) hit.certainty *= fitOf(hit, around[at]!, symbol);
  }
  const weight = query.terms.reduce((sum, term) => sum + term.weight, 0);
  return defining
    .sort((a, b) => b.certainty - a.certainty)
    .slice(0, limits.rankedResults / 2)
    .map(({ chunk, at, certainty }) => ({
      chunk,
      first: at,
      last: at,
      weight,
      chunkWeight: weight,
      // A bare word or an assignment may as well be a use.
      certainty: certainty > leastCertainty ? certainty : 0,
    }));
}

/** How well a definition fits the qualifiers: they may name the types around it, its receiver, or its module. */
function fitOf({ chunk, start, end }: Hit, enclosing: readonly string[], symbol: readonly string[]): number {
  const line = chunk.text.slice(start, Math.min(end, start + 300));
  const owner = /^func \((?:\w+ )?\*?(\w+)|(\w+)(?:<.*>)?(?:::|\.prototype\.|\.)~?\w+ ?[(=]/
    .exec(line)
    ?.slice(1)
    .find(Boolean);
  const types = [...enclosing.filter((name) => name !== symbol.at(-1)).toReversed(), ...(owner ? [owner] : [])];
  const modules = chunk.candidate.area.filter.spelled(chunk.candidate.file).split(/[\\/.]/);
  const qualifiers = symbol.slice(0, -1);
  if (types.at(-1) === qualifiers.at(-1)) return isQualifiedBy([...modules, ...types], qualifiers) ? 1 : 0.9;
  if (!isQualifiedBy([...modules, ...types], qualifiers)) return 0.5;
  // A module's own function, before a method in it or a function of a module below it.
  return (types.length === 0 ? 0.85 : 0.7) * (modules.slice(-3).includes(qualifiers.at(-1)!) ? 1 : 0.9);
}

import { comparePaths } from '../../../base/relative-paths.ts';
import { startOfLine } from '../../../content/lines.ts';
import { lineNumbering } from '../byte-text.ts';
import type { Result } from '../results.ts';
import { isProse, type Titles } from '../titles.ts';
import { standingOf } from './standing.ts';
import type { Shaped } from '../../../content/outline/shapes.ts';
import { show, type Passage } from './passages.ts';
import { inverseFrequency, type RankedQuery } from './query.ts';
import { wordsOf } from './words.ts';

/** Words of the query that stand this near each other, in its order, count as a phrase. */
const phraseGap = 3;

const definitionScore = 1000;
/** So many of the best passages are worth reading their file again, if their title stands before their piece of it. */
const titledFromAfar = 20;

/** Scores passages with BM25, and then by what BM25 cannot see: phrases, definitions and the kind of file. */
export async function scorePassages(
  passages: readonly Passage[],
  query: RankedQuery,
  titles: Titles,
): Promise<Result[]> {
  const { default: MiniSearch } = await import('minisearch');
  const weights = new Map(query.terms.map(({ word, weight }) => [word, weight]));
  const totalWeight = query.terms.reduce((sum, { weight }) => sum + weight, 0);
  const entries = passages.map((passage, id) => {
    const shown = show(passage, titles);
    const words = wordsOf(shown.snippet);
    const { file } = passage.chunk.candidate;
    const around = wordsOf(`${shown.title ?? ''} ${file}`);
    return { id, passage, shown, words, text: withSingles([...words, ...around], weights) };
  });

  // Only the query's words are indexed; the others count towards the length of their passage.
  const index = new MiniSearch<(typeof entries)[number]>({
    fields: ['text'],
    stringifyField: (words: string[]) => words.join(' '),
    tokenize: (text) => text.split(' '),
    processTerm: (word) => (weights.has(word) ? word : undefined),
  });
  index.addAll(entries);
  // These passages were chosen for their terms, so how rare a term is among them says nothing. Its weight does.
  const boostTerm = (word: string): number =>
    weights.get(word)! / inverseFrequency(entries.length, entries.filter(({ text }) => text.includes(word)).length);
  const scored = index.search([...weights.keys()].join(' '), { boostTerm, bm25: { k: 0.6, b: 0.2, d: 0.5 } });

  const lineOf = lineNumbering();
  const results = scored.map(({ id, score: bm25, queryTerms }) => {
    const { passage, shown, words } = entries[id as number]!;
    const { candidate, page, label } = passage.chunk;
    const { area, file } = candidate;
    const inPath = new Set(wordsOf(file));
    const pathWeight = query.terms.reduce((sum, { word, weight }) => sum + (inPath.has(word) ? weight : 0), 0);
    const score =
      // MiniSearch multiplies by the number of terms that matched, common ones too.
      ((bm25 / queryTerms.length + passage.chunkWeight / 2 + pathWeight) / totalWeight) *
        (1 + phraseShare(query.words, words)) *
        (1 + nameShare(query, shown.snippet)) *
        (1 + Math.max(0, ...shown.defines.map((each) => namingBonus(query, each, isProse(file))))) *
        standingOf(file, query.wantsTests) +
      // Words cannot outweigh a definition, nor tell the better of two.
      definitionScore * (passage.certainty ?? 0);
    const result = {
      path: area.filter.spelled(file),
      line: lineOf(passage.chunk, passage.first),
      snippet: shown.snippet,
      ...(page && { page }),
      ...(label && { label }),
      ...(shown.title && { title: shown.title }),
      score: Number(score.toFixed(3)),
    };
    return { result, passage };
  });
  results.sort(({ result: a }, { result: b }) => b.score - a.score || comparePaths(a.path, b.path) || a.line - b.line);
  const untitled = results.slice(0, titledFromAfar).filter(({ result }) => !result.title);
  const around = await titles.around(
    untitled.map(({ passage: { chunk, first } }) => ({ chunk, start: startOfLine(chunk.text, first) })),
  );
  for (const [at, [title]] of around.entries()) if (title) untitled[at]!.result.title = title;
  return results.map(({ result }) => result);
}

/** A query may be one character of a script whose text is cut into pairs. */
function withSingles(words: string[], wanted: ReadonlyMap<string, number>): string[] {
  const singles = [...wanted.keys()].filter((word) => /^\p{Lo}$/u.test(word));
  return [...words, ...singles.filter((single) => words.some((word) => word !== single && word.includes(single)))];
}

/** The share of the query's neighbouring words that are neighbours in the passage too. */
function phraseShare(asked: readonly string[], words: readonly string[]): number {
  const isPhrase = (first: string, second: string): boolean =>
    words.some((word, at) => word === first && words.slice(at + 1, at + 1 + phraseGap).includes(second));
  const pairs = asked.slice(1, 40).map((second, at) => isPhrase(asked[at]!, second));
  return pairs.length === 0 ? 0 : pairs.filter(Boolean).length / pairs.length;
}

/** The share of the query's compound names that the passage has just as they were written. */
function nameShare({ names }: RankedQuery, snippet: string): number {
  return names.length === 0 ? 0 : names.filter(({ word }) => snippet.includes(word)).length / names.length / 2;
}

/** By how much of the name and of the query meet. */
function namingBonus({ words, names }: RankedQuery, { name, strength }: Shaped, isHeading: boolean): number {
  const named = wordsOf(name);
  const shared = named.filter((word) => words.includes(word)).length;
  const overlap = shared === 0 ? 0 : Math.min(1, shared ** 2 / named.length / words.length);
  return strength * (overlap * (isHeading ? 1.5 : 1) + (names.some(({ word }) => word === name) ? 0.5 : 0));
}

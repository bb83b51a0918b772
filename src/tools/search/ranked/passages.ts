import { endOfLine, startOfLine } from '../../../content/lines.ts';
import { languageOf } from '../../../content/outline/languages.ts';
import { definitionAt, type Shaped } from '../../../content/outline/shapes.ts';
import type { ByteText } from '../byte-text.ts';
import { escapeByte } from '../regex/syntax.ts';
import { showLine } from '../results.ts';
import { isProse, type Titles } from '../titles.ts';
import type { RankedQuery } from './query.ts';
import { spellingsOf } from './words.ts';

/** A few lines of a chunk in which terms stand close together. */
export interface Passage {
  chunk: ByteText;
  /** The offsets of its first and its last term. */
  first: number;
  last: number;
  /** The summed weight of the terms in it, and in its whole chunk. */
  weight: number;
  chunkWeight: number;
  /** Of the definition of the very name that was asked for: how surely it is the one that is meant, up to 1. */
  certainty?: number;
}

export interface Shown {
  snippet: string;
  title: string | undefined;
  /** What its lines define, or their heading. */
  defines: Shaped[];
}

const windowBytes = 240;
const passagesOfChunk = 2;
const lines = { fewest: 3, most: 7 };

/** Makes the function that finds the best passages of a chunk. */
export function passageFinder({ terms }: RankedQuery): (chunk: ByteText) => Passage[] {
  const spellings = terms
    .flatMap(({ word }, term) =>
      spellingsOf(word).map((text) => ({ bytes: Buffer.from(text).toString('latin1'), term })),
    )
    .sort((a, b) => b.bytes.length - a.bytes.length);
  const termOf = new Map(spellings.map(({ bytes, term }) => [bytes.toLowerCase(), term]));
  const anyTerm = new RegExp(spellings.map(({ bytes }) => Array.from(bytes, escapeByte).join('')).join('|'), 'gi');

  return (chunk) => {
    const { text } = chunk;
    const [offsets, found]: [number[], number[]] = [[], []];
    for (let match; (match = anyTerm.exec(text));) {
      const { 0: word, index } = match;
      // Pairs of characters overlap, so the next may start within this one.
      if (word >= '\x80') anyTerm.lastIndex = index + 1;
      if (!startsWord(text, index) || (word.length < 4 && !endsWord(text, index + word.length))) continue;
      offsets.push(index);
      found.push(termOf.get(word.toLowerCase())!);
    }
    const counts = terms.map(() => 0);
    for (const term of found) counts[term]!++;
    // As in BM25, each further use of a term counts for less.
    const chunkWeight = terms.reduce(
      (sum, { weight }, term) => sum + (weight * 2 * counts[term]!) / (counts[term]! + 1),
      0,
    );
    const passages: Passage[] = [];
    while (passages.length < passagesOfChunk) {
      const best = bestWindow(offsets, found, (term) => terms[term]!.weight);
      if (!best) break;
      const [first, last] = [offsets[best.from]!, offsets[best.to]!];
      passages.push({ chunk, first, last, weight: best.weight, chunkWeight });
      const from = offsets.findIndex((offset) => offset > first - windowBytes);
      const count = offsets.findLastIndex((offset) => offset < last + windowBytes) + 1 - from;
      for (const list of [offsets, found]) list.splice(from, count);
    }
    return passages;
  };
}

const isLower = (code: number): boolean => code >= 0x61 && code <= 0x7a;
const isUpper = (code: number): boolean => code >= 0x41 && code <= 0x5a;

function startsWord(text: string, at: number): boolean {
  const [before, here] = [text.charCodeAt(at - 1), text.charCodeAt(at)];
  if (isUpper(here)) return !isUpper(before) || isLower(text.charCodeAt(at + 1));
  return !isLower(here) || !(isLower(before) || isUpper(before));
}

function endsWord(text: string, at: number): boolean {
  return !isLower(text.charCodeAt(text[at] === 's' ? at + 1 : at));
}

/** The run of hits within `windowBytes` whose distinct terms weigh most; the shortest and then the first of equals. */
function bestWindow(
  offsets: readonly number[],
  terms: readonly number[],
  weightOf: (term: number) => number,
): { from: number; to: number; weight: number } | undefined {
  const counts = new Int32Array(32);
  let best: { from: number; to: number; weight: number } | undefined;
  let [bestMerit, weight] = [0, 0];
  for (let from = 0, to = 0; to < offsets.length; to++) {
    if (counts[terms[to]!]!++ === 0) weight += weightOf(terms[to]!);
    for (; offsets[to]! - offsets[from]! > windowBytes || counts[terms[from]!]! > 1; from++)
      if (--counts[terms[from]!]! === 0) weight -= weightOf(terms[from]!);
    const merit = weight * (1 - (offsets[to]! - offsets[from]!) / (20 * windowBytes));
    if (merit > bestMerit + 1e-9) [best, bestMerit] = [{ from, to, weight }, merit];
  }
  return best;
}

/** A passage as whole lines, under the nearest heading or definition. */
export function show({ chunk, first, last }: Passage, titles: Titles): Shown {
  const { text, candidate } = chunk;
  const [language, headings] = [languageOf(candidate.file), isProse(candidate.file) && titles.headingsIn(chunk)];
  const named = (start: number, end: number): Shaped | undefined => {
    if (!headings) return definitionAt(text, start, end, language);
    const heading = headings.find((each) => each.start === start);
    return heading && { name: heading.name, strength: 0.6, isBlock: true };
  };
  const shown: string[] = [];
  const defines: Shaped[] = [];
  const top = startOfLine(text, first);
  for (let start = top; start < text.length && shown.length < (start <= last ? lines.most : lines.fewest);) {
    const end = endOfLine(text, start);
    shown.push(showLine(text, start, end, Math.max(start, first)));
    const definition = named(start, end);
    if (definition) defines.push(definition);
    start = end + 1;
  }
  // A comment belongs to what follows it.
  let subject = top;
  while (
    !headings &&
    /^\s*(?:\/\/|\/?\*|# |@|#\[)/.test(text.slice(subject, Math.min(endOfLine(text, subject), subject + 40)))
  )
    subject = endOfLine(text, subject) + 1;
  const own = subject < text.length ? named(subject, endOfLine(text, subject)) : undefined;
  const title = own && own.strength > 0.5 ? own.name : titles.near({ chunk, start: top }).names[0];
  return { snippet: shown.join('\n').trimEnd(), title, defines };
}

import { gramsOf } from '../../../catalog/index/grams.ts';
import { isStopWord, spellingsOf, wordsOf } from './words.ts';

export interface Term {
  word: string;
  /** The grams of each spelling. Empty for a word that is too short for the index. */
  grams: number[][];
  /** How rare it is among the client's files: the inverse document frequency of BM25. */
  weight: number;
  /** How many of the client's pieces may hold it, where the index can tell. */
  holders?: number;
}

export interface RankedQuery {
  text: string;
  /** In order, with stop words. */
  words: string[];
  terms: Term[];
  /** Names of several words, such as `readFile`, as they were written. */
  names: Term[];
  wantsTests: boolean;
}

const mostTerms = 24;
/** For a word whose frequency the index cannot tell. */
const usualWeight = 1.5;

function termOf(word: string): Term {
  const grams = spellingsOf(word).map((text) => gramsOf({ text, fold: true }));
  return { word, grams: grams.every((each) => each.length > 0) ? grams : [], weight: usualWeight };
}

export function parseQuery(text: string): RankedQuery {
  const words = wordsOf(text);
  const telling = words.filter((word) => !isStopWord(word) && !/^\w$/.test(word));
  const names = (text.match(/\w+/g) ?? []).filter((name) => wordsOf(name).length > 1);
  const termsOf = (all: string[]): Term[] => [...new Set(all)].slice(0, mostTerms).map(termOf);
  return {
    text,
    words,
    terms: termsOf(telling.length > 0 ? telling : words),
    names: termsOf(names),
    wantsTests: words.includes('test'),
  };
}

export function inverseFrequency(all: number, holding: number): number {
  return Math.log(1 + (all - holding + 0.5) / (holding + 0.5));
}

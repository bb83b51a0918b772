import type { Characters } from './characters.ts';
import { isMark, isRightToLeft } from './scripts.ts';

/**
 * Characters that touch, placed as `Characters` places them. It is a class, as is `Cell`, so that all have one shape:
 * with several, each worker compiles the layout again and again.
 */
export class Word {
  /** Whether it is drawn right after the word before it, with a space between. */
  followsSpace = false;
  /** The left and right of each character. Some lack theirs, if characters were combined. */
  edges: number[];
  /** A form field's value, which may lie on top of other text. */
  isField = false;

  constructor(
    public text: string,
    readonly angle: number,
    readonly left: number,
    public right: number,
    public baseline: number,
    readonly size: number,
  ) {
    this.edges = [left, right];
  }
}

/** TeX draws an accent as a character of its own, over the letter. */
const accents = new Map<string, string>(
  Array.from('`´ˆ˜¯˘˙¨˚˝ˇ¸˛', (accent, at) => [
    accent,
    '\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328'[at]!,
  ]),
);

/** The words of a page in the order of drawing. */
export function wordsOf(characters: Characters): Word[] {
  const words: Word[] = [];
  const builder = new WordBuilder(words);
  while (characters.next()) builder.add(characters);
  return words.flatMap(halvesOf);
}

const figure =
  /^[-−(]?\p{Sc}?(?:\d+(?:[.,]\d*)?|\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d*)?|\d{1,3}(?:\.\d{3})+(?:,\d*)?)[%)]?$/u;

/** Figures that fill their cells may all but touch. What is no figure, but is two on either side of its one gap, is parted. */
function halvesOf(word: Word): Word | Word[] {
  const { text, edges, angle, baseline, size } = word;
  if (!/^\P{L}*\d[.,]\P{L}*\d[.,]/u.test(text) || figure.test(text) || edges.length !== 2 * text.length) return word;
  const gaps = Array.from(text.slice(1), (_, at) => (edges[2 * at + 2]! - edges[2 * at + 1]!) / size);
  const [widest, second] = gaps.toSorted((a, b) => b - a);
  const cut = gaps.indexOf(widest!) + 1;
  const texts = [text.slice(0, cut), text.slice(cut)];
  if (widest! < Math.max(0, second!) + 0.04 || !texts.every((each) => figure.test(each))) return word;
  return [edges.slice(0, 2 * cut), edges.slice(2 * cut)].map((own, at) => {
    const half = new Word(texts[at]!, angle, own[0]!, own.at(-1)!, baseline, size);
    [half.edges, half.followsSpace] = [own, at > 0 || word.followsSpace];
    return half;
  });
}

class WordBuilder {
  /** At first one that nothing touches. */
  #word = new Word('', -1, NaN, NaN, NaN, NaN);
  #lastLeft = NaN;
  #lastCode = 0;
  #wasRightToLeft = false;
  #wasLigature = false;
  /** The widest gap between the letters of this word. One that is much wider is a narrow space, which PDFium may miss. */
  #spacing = NaN;

  constructor(private readonly words: Word[]) {}

  add(character: Characters): void {
    const { code, text, angle, size, left, right, baseline, space, isNewObject } = character;
    const word = this.#word;
    const rise = word.angle === angle ? Math.abs(baseline - word.baseline) : Infinity;
    const isOnLine = rise < 0.2 * Math.min(size, word.size);
    const step = Math.abs(left - this.#lastLeft) / size;
    const gap = (left - word.right) / size;
    // Bold is faked by drawing twice. The letters of a ligature also share a place, but in one object.
    const isInPlace = step < Math.min(0.12, (right - left) / size / 2);
    if (isOnLine && isNewObject && code === this.#lastCode && isInPlace) return;
    const rightToLeft = code >= 0x590 && isRightToLeft(text);
    // The order in which right-to-left letters are drawn says nothing, so each stands alone until its line is known.
    const touches = rightToLeft || this.#wasRightToLeft ? step < 0.01 : this.#continues(character, gap);

    if (gap < -0.15 && step < 0.6 && rise < 0.5 * size && addAccent(word, character)) word.edges = [];
    else if (isOnLine && touches) {
      // PDFium turns right-to-left text around, and with it the letters of a ligature.
      word.text = rightToLeft && !isNewObject && !isMark(text) ? text + word.text : word.text + text;
      word.edges.push(left, right);
      word.right = Math.max(word.right, right);
      this.#spacing = Math.max(this.#spacing || 0, gap);
    } else {
      this.words.push((this.#word = new Word(text, angle, left, right, baseline, size)));
      const hasSpace = space === 'drawn' || (space === 'guessed' && gap < 0.4);
      this.#word.followsSpace = isOnLine && hasSpace && !this.#wasRightToLeft && left > this.#lastLeft;
      this.#spacing = NaN;
    }
    this.#lastLeft = left;
    this.#lastCode = code;
    this.#wasRightToLeft = rightToLeft;
    this.#wasLigature = (step < 0.01 && !isNewObject) || (code >= 0xfb00 && code <= 0xfb06);
  }

  #continues({ code, text, size, left, space, isNewObject }: Characters, gap: number): boolean {
    const areDigits = isDigit(code) && isDigit(this.#lastCode);
    const isSpaced = space !== 'none' && !(gap < 0.03 && this.#isInWord(text, gap, isNewObject));
    if (isSpaced || gap >= (areDigits ? 0.2 : 0.3) || gap >= this.#spacing + 0.14) return false;
    // A figure that spills into the next cell is still not part of the figure there.
    if (gap < -0.2 && areDigits && isNewObject) return false;
    return left > this.#lastLeft - 0.05 * size || isMark(text);
  }

  /** InDesign and Distiller put spaces that take no room inside words. An f hangs over a true space, and so hides it. */
  #isInWord(text: string, gap: number, isNewObject: boolean): boolean {
    // The width of a slanted character is only a guess.
    if (this.#word.angle % 90 !== 0 || !/\p{Ll}/u.test(text)) return false;
    return this.#wasLigature ? isNewObject : gap > -0.05 && /[^\P{L}f]$/u.test(this.#word.text);
  }
}

const isDigit = (code: number): boolean => code >= 48 && code <= 57;

/** Joins an accent and the letter that it overlaps, whichever came first. */
function addAccent(word: Word, { text, right, baseline }: Characters): boolean {
  const last = word.text.at(-1)!;
  const [letter, accent] = accents.has(last) ? [text, accents.get(last)] : [last, accents.get(text)];
  if (!accent || !/[a-zı]/i.test(letter)) return false;
  word.text = word.text.slice(0, -1) + letter.replace('ı', 'i') + accent;
  word.right = Math.max(word.right, right);
  word.baseline = Math.max(word.baseline, baseline);
  return true;
}

import { overlaid } from './overlay.ts';
import { inReadingOrder, isMark, isMostlyRightToLeft, isRightToLeft, isWide, withPairedBrackets } from './scripts.ts';
import type { Word } from './words.ts';

/** Words on one line with no wide gap between them. */
export class Cell {
  words: Word[];
  text: string;
  readonly left: number;
  right: number;
  baseline: number;
  size: number;

  /** It starts as a copy of a word or another cell. */
  constructor(words: Word[], { text, left, right, baseline, size }: Word | Cell) {
    this.words = words;
    this.text = text;
    this.left = left;
    this.right = right;
    this.baseline = baseline;
    this.size = size;
  }
}

/** What stands at one height, from left to right. */
export interface Row {
  cells: Cell[];
  baseline: number;
  size: number;
}

/** A piece of a line as it was drawn. Its text is not yet made. */
type Run = Cell;

interface Line {
  runs: Run[];
  top: number;
  bottom: number;
  /** Of its largest type. */
  baseline: number;
  size: number;
  /** The line that it has become part of. */
  joined: Line | undefined;
}

/** The rows of words that share an angle, from the top. The words come in the order of drawing. */
export function rowsOf(words: readonly Word[]): Row[] {
  const lines: Line[] = [];
  for (const run of runsOf(words).sort((a, b) => a.baseline - b.baseline)) {
    const { baseline, size } = run;
    const line = lines.at(-1);
    if (line && baseline - line.top < 0.1 * Math.min(size, line.size)) line.runs.push(run);
    else lines.push({ runs: [run], top: baseline, bottom: baseline, baseline, size, joined: undefined });
  }
  // The nearest are joined first, so that the lines of a tall cell do not part the cells beside it.
  const distance = (at: number): number => lines[at + 1]!.top - lines[at]!.top;
  for (const at of Array.from(lines.slice(1).keys()).sort((a, b) => distance(a) - distance(b))) {
    let upper = lines[at]!;
    while (upper.joined) upper = upper.joined;
    const lower = lines[at + 1]!;
    if (lower.bottom - upper.top >= reachOf(upper.size, lower.size)) continue;
    // Text on top of other text would be shuffled into it.
    if (upper.runs.some((run) => lower.runs.some((other) => covers(run, other)))) continue;
    if (lower.size > upper.size * 1.2) [upper.baseline, upper.size] = [lower.baseline, lower.size];
    [upper.runs, upper.bottom, lower.joined] = [upper.runs.concat(lower.runs), lower.bottom, upper];
  }
  return lines.flatMap(({ runs, baseline, size, joined }) => (joined ? [] : { cells: cellsOf(runs), baseline, size }));
}

/** How far apart two baselines of one row may be. */
function reachOf(size: number, other: number): number {
  return Math.min(0.55 * Math.max(size, other), 0.8 * Math.min(size, other));
}

function covers(a: Run, b: Run): boolean {
  if (a.words[0]!.isField || b.words[0]!.isField || Math.abs(a.baseline - b.baseline) < 0.1 * a.size) return false;
  return Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1.5 * Math.min(a.size, b.size);
}

/** Keeps a superscript with its line, and leaves out words that are drawn twice, for a shadow or for bold. */
function runsOf(words: readonly Word[]): Run[] {
  const runs: Run[] = [];
  const drawn = new Map<string, Word[]>();
  let run: Run | undefined;
  for (const word of words) {
    const { left, right, baseline, size } = word;
    const alike = drawn.get(word.text);
    if (alike?.some((other) => isSamePlace(word, other))) continue;
    if (!alike) drawn.set(word.text, [word]);
    else if (alike.push(word) > 64) alike.splice(0, 16);

    const gap = run ? left - run.right : 0;
    if (run && !word.isField && gap > -0.3 * size && gap < 0.6 * size && isBeside(run, word)) {
      run.words.push(word);
      run.right = Math.max(run.right, right);
      if (size > run.size * 1.1) [run.baseline, run.size] = [baseline, size];
    } else runs.push((run = new Cell([word], word)));
  }
  return runs;
}

function isBeside(run: Run, word: Word): boolean {
  return Math.abs(word.baseline - run.baseline) < reachOf(run.size, word.size);
}

function isSamePlace(a: Word, b: Word): boolean {
  const near = Math.min(0.15 * a.size, (a.right - a.left) / 2);
  return Math.abs(a.left - b.left) <= near && Math.abs(a.baseline - b.baseline) < 0.15 * a.size;
}

function cellsOf(runs: Run[]): Cell[] {
  const cells: Cell[] = [];
  let cell: Cell | undefined;
  for (const run of runs.sort((a, b) => a.left - b.left)) {
    const { words, left, right, size } = run;
    const merged = cell && left < cell.right - 0.3 * size ? overlaid(cell.words, words) : undefined;
    if (cell && merged) [cell.words, cell.right] = [merged, Math.max(cell.right, right)];
    else if (cell && !startsCell(cell, words[0]!)) {
      for (const word of words) cell.words.push(word);
      cell.right = Math.max(cell.right, right);
    } else cells.push((cell = run));
  }
  for (const each of cells) each.text = textOf(each.words);
  return cells;
}

function startsCell(cell: Cell, word: Word): boolean {
  const last = cell.words.at(-1)!;
  const gap = (word.left - cell.right) / Math.max(word.size, last.size);
  if (gap < -1) return !word.isField && !isRightToLeft(word.text + last.text);
  if (!word.followsSpace) return gap > (/[\d%)]$/.test(last.text) && /^\W?\d/.test(word.text) ? 0.45 : 0.8);
  // Justified text stretches its spaces.
  return gap > (/\d$/.test(last.text) || /^\W?\d/.test(word.text) ? 0.9 : 1.4);
}

function textOf(words: Word[]): string {
  if (words.length === 1) return words[0]!.text;
  let text = words[0]!.text;
  for (let at = 1; at < words.length; at++) text += between(words[at - 1]!, words[at]!) + words[at]!.text;
  if (!isRightToLeft(text)) return text;

  const pieces: string[] = [];
  let reach = -Infinity;
  // A vowel mark has no width, and belongs after the letter that it is drawn on.

  const middleOf = (word: Word): number => (word.left + word.right) / 2;
  const letters = words.filter((word) => !isMark(word.text)).sort((a, b) => a.left - b.left);
  const marks = new Map<Word | undefined, string>();
  for (const mark of words.filter((word) => isMark(word.text))) {
    const letter = letters.findLast(({ left }) => left <= middleOf(mark)) ?? letters[0];
    marks.set(letter, (marks.get(letter) ?? '') + mark.text);
  }
  for (const [at, word] of letters.entries()) {
    const last = letters[at - 1];
    if (last && word.left - reach > 0.12 * word.size) pieces.push(' ');
    else if (last && !isRightToLeft(last.text + word.text)) pieces.push(between(last, word));
    // Punctuation beside a figure or a Latin word takes the line's direction.
    const parts = isRightToLeft(word.text) ? [word.text] : word.text.split(/(^[.,:;!?()]+|[.,:;!?()]+$)/);
    pieces.push(...parts.filter(Boolean));
    pieces[pieces.length - 1] += marks.get(word) ?? '';
    reach = Math.max(reach, word.right);
  }
  return withPairedBrackets(inReadingOrder(pieces, isMostlyRightToLeft(text)).join('') || text);
}

function between(last: Word, word: Word): string {
  const size = Math.max(last.size, word.size);
  const gap = (word.left - last.right) / size;
  if (gap < 0.6 && gap > -0.3 && !word.followsSpace && isWide(last.text.at(-1)!) && isWide(word.text[0]!)) return '';
  if (word.followsSpace || gap > 0.14 || gap < -0.3 || word.isField || last.isField) return ' ';
  const rise = (last.baseline - word.baseline) / size;
  if (rise > 0.15 && word.size < last.size * 0.95 && /^[-−+]?\d/.test(word.text)) return '^';
  // The mark of a footnote is no part of its first word.
  const followsMark = rise < -0.15 && last.size < word.size * 0.95;
  if (followsMark && (/\d$/.test(last.text) ? /^\p{L}/u : /^\p{Lu}\p{Ll}/u).test(word.text)) return ' ';
  const areFigures = /\d$/.test(last.text) && /^\d/.test(word.text);
  if (areFigures && rise < -0.1 && word.size < last.size * 0.95) return '_';
  // Two figures that were drawn apart stay apart, unless they touch exactly.
  return areFigures && (Math.abs(rise) > 0.1 || Math.abs(gap) > 0.08) ? ' ' : '';
}

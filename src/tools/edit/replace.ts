import { invalidRequest, ScopeError, unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { formatBytes } from '../../base/text.ts';
import type { Span } from '../../content/diff.ts';
import type { Allowance } from './allowance.ts';
import { BlockText, type LineEnding } from './block-text.ts';
import { endingsOf, UnifiedText, withEndingsOf, type Endings } from './line-endings.ts';
import { MatchIndex } from './match-index.ts';
import { describeNearest } from './nearest.ts';
import type { TextView } from './view.ts';

export interface Replacement {
  oldText: string;
  newText: string;
  all?: boolean;
  wholeWord?: boolean;
  /** For a hunk of a patch, which is made of whole lines. */
  hunk?: {
    /** Of several matches, the one on this line is meant. */
    line: number;
    endsFile: boolean;
  };
}

const wordCharacter = /[\p{L}\p{M}\p{N}_$]/u;
const linesNamed = 10;
/** For fewer edits, a search of the whole text for each is quicker than an index. */
const fewestIndexed = 8;
/** More than `isMatchAt` looks at on either side of a match. */
const margin = 16;

/** One replacement, as the file's units and line endings have it. */
interface Query extends Replacement {
  wanted: string;
  endings: Endings;
}

/** Makes replacements in a file's units, each in the result of those before it. */
export class Replacer {
  readonly text: BlockText;
  #index: MatchIndex | undefined;
  /** A hunk found off its line shows how far the later ones are off too. */
  #drift = 0;

  /** `planned` holds all that will be applied. */
  constructor(
    private readonly view: TextView,
    private readonly planned: readonly Replacement[],
    private readonly allowance: Allowance,
  ) {
    this.text = new BlockText(view.units);
  }

  /**
   * Gives the number of matches. A `\n` in `oldText` stands for any line ending, and one in `newText` is written like
   * those that it replaces. If `oldText` has a carriage return, both are taken as typed.
   */
  apply(replacement: Replacement): number {
    const { view, text } = this;
    this.allowance.claim();
    const [wanted, newUnits] = [view.toUnits(replacement.oldText), view.toUnits(replacement.newText)];
    const query: Query = { ...replacement, wanted, endings: wanted.includes('\r') ? 'lf' : endingsOf(text) };
    const matches = this.#statedMatch(query) ?? this.#chooseMatches(query);
    if (text.length + matches.length * (newUnits.length - wanted.length) > limits.editedBytes) throw tooLargeToEdit();
    this.allowance.claim((matches.length * (1 + newUnits.length / 50)) / 500);

    const splices = matches.map(({ start, end }) => ({ start, end, text: newUnits }));
    for (const splice of splices) splice.text = withEndingsOf(text, query.endings, splice);
    const changed = text.replace(splices);
    this.#index?.update(changed);
    return matches.length;
  }

  /** The match of a hunk on the line that it names. */
  #statedMatch(query: Query): Span[] | undefined {
    if (!query.hunk) return undefined;
    const line = Math.max(1, query.hunk.line + this.#drift);
    const start = this.text.offsetOfLine(line, lineEndingOf(query));
    const matches = start === undefined ? [] : this.#find(query, [{ start, end: start }], 1);
    if (matches.length === 0) return undefined;
    this.#drift = line - query.hunk.line;
    return matches;
  }

  #chooseMatches(query: Query): Span[] {
    const { hunk, all, wanted } = query;
    if (wanted === '')
      throw new ScopeError(
        'conflict',
        'The file ends before the line that the hunk names. Read it again, and give the hunk some context.',
      );
    const most = all ? limits.replacements : linesNamed;
    const matches = this.#find(query, this.#spansOf(wanted), most + 1);
    const subject = hunk ? 'The hunk' : 'old_text';
    if (matches.length === 0) throw invalidRequest(`${subject} matches nowhere. ${this.#whyNowhere(query)}`);
    if (all && matches.length > most)
      throw new ScopeError('limit_exceeded', `old_text matches over ${most} times. Make it more specific.`);

    const lineOf = ({ start }: Span): number => this.text.lineAt(start, lineEndingOf(query));
    if (hunk) this.#drift = lineOf(matches[0]!) - hunk.line;
    if (all || matches.length === 1) return matches;
    const lines = matches.slice(0, linesNamed).map(lineOf);
    const next = hunk
      ? 'Correct its line number, or add context.'
      : 'Add the lines around it to make it unique, or pass `replace_all`: true.';
    throw invalidRequest(
      `${subject} matches ${matches.length > most ? `over ${most}` : matches.length} times, on lines ${lines.join(', ')}. ${next}`,
      { lines },
    );
  }

  /** Where a match may start. */
  #spansOf(wanted: string): Span[] {
    const { view, text, planned } = this;
    if (!this.#index && planned.length >= fewestIndexed) {
      // An edit that the encoding cannot hold fails when its turn comes.
      const all = planned.map(({ oldText }) => unlessFailing(() => view.toUnits(oldText)) ?? '');
      this.allowance.claim(all.reduce((sum, each) => sum + 10 * each.length, text.length) / 40_000);
      this.#index = new MatchIndex(text, all);
    }
    return this.#index?.spansOf(wanted) ?? [{ start: 0, end: text.length }];
  }

  /** The first `most` matches that start in some spans, or at their ends. */
  #find(query: Query, spans: readonly Span[], most: number): Span[] {
    const { wanted, all } = query;
    const matches: Span[] = [];
    for (const span of spans) {
      const from = this.#windowStart(span.start);
      const window = new UnifiedText(this.text.slice(from, span.end + 2 * wanted.length + margin), query.endings);
      const { text } = window;
      // Matches that overlap make a single replacement ambiguous too.
      const earliest = Math.max(span.start, all ? (matches.at(-1)?.end ?? 0) : 0);
      for (let at = text.indexOf(wanted), tried = 1; at !== -1; tried++) {
        const start = from + window.originalOffset(at);
        if (start > span.end) break;
        const isMatch = start >= earliest && isMatchAt(this.view, text, at, at + wanted.length, query);
        if (isMatch) matches.push({ start, end: from + window.originalOffset(at + wanted.length) });
        if (matches.length === most) return matches;
        if (tried % 256 === 0) this.allowance.claim();
        at = at < text.length ? text.indexOf(wanted, at + (isMatch && all ? wanted.length : 1)) : -1;
      }
    }
    return matches;
  }

  /** Far enough before an offset to tell where characters start: no byte below the digits is part of a longer one. */
  #windowStart(offset: number): number {
    let reach = 2 * margin;
    while (reach < offset && !/[^0-\uffff]/.test(this.text.slice(offset - reach, offset - margin))) reach *= 4;
    return Math.max(0, offset - reach);
  }

  #whyNowhere({ wanted, oldText, wholeWord, endings }: Query): string {
    this.allowance.claim(this.text.length / 2000);
    const { text } = new UnifiedText(this.text.toString(), endings);
    return wholeWord && text.includes(wanted)
      ? 'It stands only inside longer words.'
      : describeNearest(this.view.toText(text), oldText);
  }
}

function lineEndingOf({ endings }: Query): LineEnding {
  return endings === 'cr' ? '\r' : '\n';
}

export function tooLargeToEdit(): ScopeError {
  return new ScopeError(
    'limit_exceeded',
    `The file is, or would be, over ${formatBytes(limits.editedBytes)}, too large to edit. Ask the user to use a stream editor.`,
  );
}

function isMatchAt(
  view: TextView,
  text: string,
  start: number,
  end: number,
  { hunk, wholeWord, oldText }: Replacement,
): boolean {
  view.requireClearStart?.(text, start);
  if (!view.startsCharacter(text, start)) return false;
  if (hunk) return (start === 0 || text[start - 1] === '\n') && (!hunk.endsFile || end === text.length);
  if (!wholeWord) return true;
  let from = Math.max(0, start - 8);
  while (!view.startsCharacter(text, from)) from++;
  const joins = (left: string, right: string): boolean =>
    wordCharacter.test(Array.from(left.slice(-2)).at(-1) ?? '') &&
    wordCharacter.test(Array.from(right.slice(0, 2))[0] ?? '');
  return (
    !joins(view.toText(text.slice(from, start)), oldText) && !joins(oldText, view.toText(text.slice(end, end + 4)))
  );
}

import { invalidRequest, notSupported, ScopeError, unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { formatBytes } from '../../base/text.ts';
import type { Span } from '../../content/diff.ts';
import type { Allowance } from './allowance.ts';
import { anchoredLines } from './anchors.ts';
import { BlockText, type LineEnding, type Splice } from './block-text.ts';
import { endingsOf, UnifiedText, withEndingsOf, type Endings } from './line-endings.ts';
import { MatchIndex } from './match-index.ts';
import { describeNearest } from './nearest.ts';
import type { RegexReplacement } from './regex.ts';
import type { Hunk, Replacement } from './replacement.ts';
import { isMultiline, needsCarriageReturn } from './required-text.ts';
import type { TextView } from './view.ts';

interface ReplacerOptions {
  /** All that will be applied. */
  planned: readonly Replacement[];
  allowance: Allowance;
  generatedLine?: RegExp;
  compile?(replacement: Replacement): RegexReplacement;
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

  /** Matches that were passed over, since they lie in lines that a document's reader makes. */
  passedOver = 0;

  constructor(
    private readonly view: TextView,
    private readonly options: ReplacerOptions,
  ) {
    this.text = new BlockText(view.units);
  }

  /**
   * Gives the number of matches. A `\n` in `oldText` stands for any line ending, and one in `newText` is written like
   * those that it replaces. If `oldText` has a carriage return, both are taken as typed.
   */
  apply(replacement: Replacement): number {
    const { view, text } = this;
    const { hunk, regex, oldText } = replacement;
    this.options.allowance.claim();
    const endings = needsCarriageReturn(replacement) ? 'lf' : endingsOf(text);
    const query: Query = { ...replacement, wanted: regex ? '' : view.toUnits(oldText), endings };
    if (hunk) return this.#applyHunk(query, hunk);
    const most = replacement.all || this.options.generatedLine ? limits.replacements : linesNamed;
    if (regex) return this.#splice(query, this.#choose(query, this.#findByRegex(query, most + 1), most));
    return this.#put(query, this.#choose(query, this.#find(query, this.#spansOf(query.wanted), most + 1), most));
  }

  #put(query: Query, matches: readonly Span[]): number {
    const text = matches.length > 0 ? this.view.toUnits(query.newText) : '';
    return this.#splice(
      query,
      matches.map(({ start, end }) => ({ start, end, text })),
    );
  }

  #splice({ endings }: Query, splices: Splice[]): number {
    const { text } = this;
    if (splices.length === 0) return 0;
    const written = splices.reduce((sum, splice) => sum + splice.text.length, 0);
    const removed = splices.reduce((sum, { start, end }) => sum + end - start, 0);
    if (text.length + written - removed > limits.editedBytes) throw tooLargeToEdit();
    this.options.allowance.claim((splices.length + written / 50) / 500);
    for (const splice of splices) splice.text = withEndingsOf(text, endings, splice);
    const changed = text.replace(splices);
    this.#index?.update(changed);
    return splices.length;
  }

  /** Patches that were not made by a program seldom say that a last line has no ending, so it is lent one. */
  #applyHunk(query: Query, hunk: Hunk): number {
    const { text } = this;
    const tail = (length: number): string => text.slice(Math.max(0, text.length - length), text.length);
    const atEnd = (length: number, units: string): void =>
      void this.#splice(query, [{ start: text.length - length, end: text.length, text: units }]);
    const lends = !hunk.statesEnding && /[^\r\n]/.test(tail(1));
    if (lends) atEnd(0, '\n');
    this.#put(query, [this.#statedMatch(query, hunk) ?? this.#placeHunk(query, hunk)]);
    if (lends) atEnd(/\r?\n$|\r$/.exec(tail(2))?.[0].length ?? 0, '');
    return 1;
  }

  /** The match of a hunk on the line that it names. */
  #statedMatch(query: Query, hunk: Hunk): Span | undefined {
    if (hunk.line === undefined) return undefined;
    const line = Math.max(1, hunk.line + this.#drift);
    const start = this.text.offsetOfLine(line, lineEndingOf(query));
    const [match] = start === undefined ? [] : this.#find(query, [{ start, end: start }], 1);
    if (match) this.#drift = line - hunk.line;
    return match;
  }

  #placeHunk(query: Query, { line, anchors = [], endsFile }: Hunk): Span {
    const { text, view } = this;
    const { wanted } = query;
    if (anchors.length > 0) this.options.allowance.claim(text.length / 20_000);
    const units = anchors.map((anchor) => view.toUnits(anchor));
    const anchored = anchors.length > 0 ? anchoredLines(text.toString(), units) : [];
    let matches: Span[];
    if (wanted !== '') {
      const first = (start: number, end = text.length): Span[] => this.#find(query, [{ start, end }], 1);
      matches =
        anchored.length > 0
          ? [
              ...new Map(
                anchored.flatMap(({ start, reach }) => first(start, reach)).map((each) => [each.start, each]),
              ).values(),
            ]
          : this.#find(query, this.#spansOf(wanted), linesNamed + 1);
      if (matches.length === 0 && anchored.length > 0 && first(0).length > 0)
        throw invalidRequest(
          `The hunk matches only ${first(anchored[0]!.start).length > 0 ? 'after the definition' : 'above the line'} that its @@ names. Correct that line, or drop it.`,
        );
    } else if (anchored.length > 0) matches = anchored.map(({ end }) => ({ start: end, end }));
    else if (line === undefined && anchors.length === 0 && (endsFile || text.length === 0))
      matches = [{ start: text.length, end: text.length }];
    else if (line === undefined)
      throw invalidRequest('Nothing says where the hunk goes. Give it some of the lines around it as context.');
    else
      throw new ScopeError(
        'conflict',
        'The file ends before the line that the hunk names. Read it again, and give the hunk some context.',
      );
    const [match] = this.#choose(query, matches, linesNamed) as [Span];
    if (line !== undefined) this.#drift = text.lineAt(match.start, lineEndingOf(query)) - line;
    return match;
  }

  /** Throws unless the matches are as many as the edit allows. */
  #choose<Match extends Span>(query: Query, found: Match[], most: number): Match[] {
    const { hunk, all, optional } = query;
    const subject = hunk ? 'The hunk' : 'old_text';
    if (found.length === 0 && !optional) throw invalidRequest(`${subject} matches nowhere. ${this.#whyNowhere(query)}`);
    if (all && found.length > most)
      throw new ScopeError('limit_exceeded', `old_text matches over ${most} times. Make it more specific.`);
    const own = this.#outsideGeneratedLines(found);
    const matches = own.length > 0 || optional ? own : found;
    this.passedOver += found.length - matches.length;
    if (all || matches.length <= 1) return matches;

    const lines = matches.slice(0, linesNamed).map(({ start }) => this.text.lineAt(start, lineEndingOf(query)));
    const next = !hunk
      ? 'Add the lines around it to make it unique, or pass `replace_all`: true.'
      : hunk.line === undefined
        ? 'Add context, or give its @@ line the right numbers and counts.'
        : 'Correct its line number, or add context.';
    throw invalidRequest(
      `${subject} matches ${matches.length > most ? `over ${most}` : matches.length} times, on lines ${lines.join(', ')}. ${next}`,
      { lines },
    );
  }

  /** Renaming a variable in a notebook must not trip over its name in an output. */
  #outsideGeneratedLines<Match extends Span>(matches: Match[]): Match[] {
    const { generatedLine } = this.options;
    if (!generatedLine) return matches;
    const lines = this.text.toString().matchAll(generatedLine);
    let line = lines.next().value;
    return matches.filter(({ start, end }) => {
      while (line && line.index + line[0].length < start) line = lines.next().value;
      return !line || start < line.index || end > line.index + line[0].length || end - start === line[0].length;
    });
  }

  #findByRegex(query: Query, most: number): Splice[] {
    const { view } = this;
    const whole = new UnifiedText(this.text.toString(), query.endings);
    const decoded = view.toText(whole.text);
    let [offset, unit] = [0, 0];
    return this.options.compile!(query)
      .splicesIn(decoded, most)
      .map(({ start, end, text }) => {
        const from = unit + view.lengthOf(decoded.slice(offset, start), whole.text, unit);
        const matched = view.toUnits(decoded.slice(start, end));
        view.requireClearStart?.(whole.text, from);
        // A group is written back from its text, so that must give the very same bytes.
        if (!whole.text.startsWith(matched, from))
          throw notSupported('A match holds bytes that would not be written back as they are. Match less of the line.');
        [offset, unit] = [end, from + matched.length];
        return { start: whole.originalOffset(from), end: whole.originalOffset(unit), text: view.toUnits(text) };
      });
  }

  /** Where a match may start. */
  #spansOf(wanted: string): Span[] {
    const { view, text } = this;
    const { planned } = this.options;
    if (!this.#index && planned.length >= fewestIndexed) {
      // An edit that the encoding cannot hold fails when its turn comes.
      const all = planned.map(({ oldText }) => unlessFailing(() => view.toUnits(oldText)) ?? '');
      this.options.allowance.claim(all.reduce((sum, each) => sum + 10 * each.length, text.length) / 40_000);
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
        if (tried % 256 === 0) this.options.allowance.claim();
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

  #whyNowhere({ wanted, oldText, wholeWord, regex, endings }: Query): string {
    if (regex)
      return isMultiline(oldText)
        ? 'Read the file again, and correct the regex.'
        : 'A match lies within one line, unless the regex has \\n or (?s). Try it with search first.';
    this.options.allowance.claim(this.text.length / 2000);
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

// How every reader writes formatted text as plain lines.
import type { ReaderOptions } from '../format.ts';
import { requireRoom } from './refusals.ts';

export type Note = ReaderOptions['note'];

/** The formatting that changes what text means. */
export interface Marks {
  script?: 'super' | 'sub' | undefined;
  struck?: boolean | undefined;
  hidden?: boolean | undefined;
  change?: 'inserted' | 'deleted' | undefined;
}

export interface Span extends Marks {
  text: string;
  /** What it is, if it is not plain text of the document: for the message that refuses to edit it. */
  derived?: string | undefined;
  /** Whether it stands beside the text, as a note's mark does, and so may move to the end of a word. */
  isAside?: boolean;
  /** Where the text is kept, for a format that can be edited, and how far into that text this span starts. */
  source?: unknown;
  offset?: number;
}

export const derived = (text: string, what = 'a marker'): Span => ({ text, derived: what });
export const aside = (text: string, what = 'a marker'): Span => ({ text, derived: what, isAside: true });
export const textOf = (spans: readonly Span[]): string => spans.map(({ text }) => text).join('');
export const oneLine = (text: string): string => text.trim().replace(/\s*[\n\r]\s*/g, ' ¶ ');
export const headingPrefix = (level: number): string => (level > 0 ? `${'#'.repeat(Math.min(level, 6))} ` : '');

/** A link's target, to follow its text, unless the text says the same. */
export function linkTarget(target: string | undefined, text: string): Span[] {
  const bare = (address: string): string => address.trim().replace(/^(https?:\/\/|mailto:)|\/$/g, '');
  return target && text && bare(target) !== bare(text) ? [aside(` <${oneLine(target)}>`, "a link's target")] : [];
}

export function picture(description: string | undefined, note: Note): Span {
  note('Pictures are left out, and marked [picture].');
  return derived(description?.trim() ? `[picture: ${oneLine(description)}]` : '[picture]', 'a picture');
}

export function embeddedObject(kind: string | undefined, note: Note): Span {
  note('Embedded objects are left out, and marked [object].');
  return derived(kind ? `[object: ${oneLine(kind)}]` : '[object]', 'an embedded object');
}

function slice(span: Span, start: number, end?: number): Span {
  return { ...span, text: span.text.slice(start, end), offset: (span.offset ?? 0) + start };
}

/** Cuts spans so that each match of a pattern with one group is a span of its own. */
function cutAt(spans: readonly Span[], pattern: RegExp): Span[] {
  return spans.flatMap((span) => {
    const pieces = span.text.split(pattern);
    if (pieces.length === 1) return span;
    let end = 0;
    return pieces.filter(Boolean).map(({ length }) => slice(span, end, (end += length)));
  });
}

/** Consecutive items that have the same key. */
export function runsOf<Item>(items: readonly Item[], keyOf: (item: Item) => unknown): Item[][] {
  const runs: Item[][] = [];
  for (const [index, item] of items.entries())
    if (index > 0 && keyOf(items[index - 1]!) === keyOf(item)) runs.at(-1)!.push(item);
    else runs.push([item]);
  return runs;
}

/** A word, or a figure with its separators. */
const words = /[\p{L}\p{N}\p{M}]+(?:(?<=\p{N})[.,](?=\p{N})[\p{L}\p{N}]+)*/gu;

/** The spans, grouped so that each word is in one group, however it is formatted. */
function byWord(spans: readonly Span[]): Span[][] {
  const text = textOf(spans.filter(({ isAside }) => !isAside));
  const cuts = Array.from(text.matchAll(words), ({ index, 0: word }) => [index, index + word.length]).flat();
  const groups: Span[][] = [[]];
  let [position, next] = [0, 0];
  for (const span of spans) {
    let start = 0;
    for (; !span.isAside && (cuts[next] ?? Infinity) < position + span.text.length; next++) {
      const end = cuts[next]! - position;
      if (end > start) groups.at(-1)!.push(slice(span, start, end));
      groups.push([]);
      start = end;
    }
    groups.at(-1)!.push(start > 0 ? slice(span, start) : span);
    if (!span.isAside) position += span.text.length;
  }
  return groups;
}

/** Arranges a word whose parts are marked differently so that no marker falls inside it, and a search finds it. */
function keptWhole(group: Span[]): Span[] {
  let word = group.filter(({ isAside }) => !isAside);
  if (word.length < 2 || !/^[\p{L}\p{N}]/u.test(textOf(word))) return group;
  const after = group.filter(({ isAside }) => isAside);
  if (word.some(({ hidden }) => !hidden)) {
    after.unshift(...word.filter(({ hidden }) => hidden));
    word = word.filter(({ hidden }) => !hidden);
  }
  if (runsOf(word, ({ change }) => change).length > 1) {
    const without = (other: Marks['change']): Span[] => word.filter(({ change }) => change !== other);
    word = [
      ...without('inserted').map((span): Span => ({ ...span, change: 'deleted', derived: 'a tracked change' })),
      ...without('deleted').map((span): Span => ({ ...span, change: 'inserted', derived: 'a tracked change' })),
    ];
  } else if (runsOf(word, ({ struck }) => !struck).length > 1 && !/\p{N}/u.test(textOf(word)))
    // Not for figures: a struck price is often followed at once by the new one.
    after.unshift(derived(` [partly struck: ${textOf(word)}]`));
  return [...word, ...after];
}

export const scriptCharacters = { plain: '0123456789+-=()', super: '⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾', sub: '₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎' };

function withScripts(spans: Span[]): Span[] {
  return runsOf(spans, ({ script }) => script).flatMap((run, index, runs) => {
    const { script } = run[0]!;
    if (!script) return run;
    const text = textOf(run);
    const isOrdinal = /^(st|nd|rd|th|er|re|ère|ème)\s*$/i.test(text) && /\d$/.test(textOf(runs[index - 1] ?? []));
    if (isOrdinal || /^[\s®™©°*†‡]*$/.test(text)) return run;
    const sign = script === 'super' ? '^' : '_';
    if (/^\s*\(\p{L}+\)\s*$/u.test(text)) return [derived(sign), ...run];
    if (/[^\d+\-−=()\s]/.test(text)) return [derived(`${sign}(`), ...run, derived(')')];
    const raise = (character: string): string =>
      scriptCharacters[script][scriptCharacters.plain.indexOf(character.replace('−', '-'))]!;
    return run.map((span) => ({ ...span, text: span.text.replace(/\S/g, raise) }));
  });
}

const markers: [
  keyOf: (span: Span) => unknown,
  enclose: (first: Span) => [open: string, close: string],
  note: string,
][] = [
  [
    ({ change }) => change,
    ({ change }) => [`[${change}: `, ']'],
    'It has tracked changes, marked [inserted: …] and [deleted: …].',
  ],
  [({ hidden }) => hidden || undefined, () => ['[hidden: ', ']'], 'Hidden text is marked [hidden: …].'],
  [({ struck }) => struck || undefined, () => ['~~', '~~'], 'Struck-out text is marked ~~so~~.'],
];

function withMarkers(spans: Span[], note: Note, depth = 0): Span[] {
  if (depth === markers.length) return withScripts(spans);
  const [keyOf, enclose, sentence] = markers[depth]!;
  return runsOf(spans, keyOf).flatMap((run) => {
    const inner = withMarkers(run, note, depth + 1);
    if (!keyOf(run[0]!) || (!run[0]!.change && !textOf(run).trim())) return inner;
    note(sentence);
    const [open, close] = enclose(run[0]!);
    return [derived(open), ...inner, derived(close)];
  });
}

/** One paragraph's text with its marks written out, after a prefix such as a heading's `#` or a clause's number. */
export function paragraph(prefix: string, content: readonly Span[], note: Note): Span[] {
  let spans = content.filter(({ text }) => text);
  const isPlain = ({ isAside, change, hidden, struck }: Span): boolean => !(isAside || change || hidden || struck);
  if (!spans.every(isPlain)) spans = withMarkers(byWord(spans).flatMap(keptWhole), note);
  else if (spans.some(({ script }) => script)) spans = withScripts(spans);
  if (prefix) return [derived(prefix, "a heading's mark or an automatic number"), ...spans];
  // Or an outline would take it for a heading.
  return spans[0]?.text.startsWith('#') && /^#+\s/.test(textOf(spans)) ? [derived('\\'), ...spans] : spans;
}

/** Several lines as one, with ¶ between them. */
export function joined(spans: readonly Span[]): Span[] {
  const pieces = cutAt(spans, /(\n)/);
  const isText = ({ text }: Span): boolean => text !== '' && text !== '\n';
  const last = pieces.findLastIndex(isText);
  let hasText = false;
  return pieces.flatMap((span, index) => {
    if (span.text !== '\n') return ((hasText ||= span.text !== ''), span);
    const separates = hasText && index < last;
    hasText = false;
    return separates ? derived(' ¶ ', 'the break between paragraphs inside a cell or note') : [];
  });
}

/** What stands in a cell that a merged one covers, so that those after it stay in their columns. */
export function covered(by: 'left' | 'above', note: Note): Span[] {
  note('In tables, ← and ↑ mark a cell that is merged with the one to its left or above it.');
  return [derived(by === 'left' ? '←' : '↑', 'the mark of a merged cell')];
}

/** A count of columns that a file claims, within reason. */
export const columnCount = (claimed: string | undefined, least = 1): number =>
  Math.min(1024, Math.max(least, Math.trunc(Number(claimed)) || 0));

export function tableRow(cells: readonly (readonly Span[])[]): Span[] {
  const bar = (text: string): Span => derived(text, "a table's bars");
  const escaped = (cell: readonly Span[]): Span[] =>
    cutAt(joined(cell), /(\|)/).flatMap((span) => {
      if (span.derived === "a table's bars") return { ...span, text: span.text.replace('|', '¦') };
      return span.text === '|' ? [derived('\\'), span] : span;
    });
  return [...cells.flatMap((cell, index) => [bar(index ? ' | ' : '| '), ...escaped(cell)]), bar(' |'), bar('\n')];
}

/** Adds to a list that may be too long to spread into a call. */
export function append(spans: Span[], more: readonly Span[]): void {
  requireRoom(spans.length * 4);
  for (const span of more) spans.push(span);
}

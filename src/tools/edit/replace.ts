import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { formatBytes } from '../../base/text.ts';
import { lineNumberAt } from '../../content/lines.ts';
import { UnifiedText } from './line-endings.ts';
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

/**
 * Replaces text in a file's units. A `\n` in `oldText` stands for any line ending, and one in `newText` is written
 * like those that it replaces. If `oldText` has a carriage return, both are taken as typed.
 */
export function replaceText(
  view: TextView,
  units: string,
  replacement: Replacement,
): { units: string; count: number; firstLine(): number } {
  const [oldUnits, newUnits] = [view.toUnits(replacement.oldText), view.toUnits(replacement.newText)];
  const unified = oldUnits.includes('\r') ? undefined : new UnifiedText(units);
  const starts = chooseMatches(view, unified?.text ?? units, oldUnits, replacement);
  if (units.length + starts.length * (newUnits.length - oldUnits.length) > limits.editedBytes) throw tooLargeToEdit();

  const parts: string[] = [];
  let copied = 0;
  for (const found of starts) {
    const [start, end] = [found, found + oldUnits.length].map(
      (offset) => unified?.originalOffset(offset) ?? offset,
    ) as [number, number];
    parts.push(units.slice(copied, start), unified?.withEndingsOf(start, end, newUnits) ?? newUnits);
    copied = end;
  }
  return {
    units: parts.join('') + units.slice(copied),
    count: starts.length,
    firstLine: () => lineNumberAt(unified?.text ?? units, starts[0]!),
  };
}

export function tooLargeToEdit(): ScopeError {
  return new ScopeError(
    'limit_exceeded',
    `The file is, or would be, over ${formatBytes(limits.editedBytes)}, too large to edit. Ask the user to use a stream editor.`,
  );
}

function chooseMatches(view: TextView, text: string, wanted: string, replacement: Replacement): number[] {
  const { hunk, all, oldText } = replacement;
  const fits = (start: number): boolean =>
    text.startsWith(wanted, start) && isMatchAt(view, text, start, start + wanted.length, replacement);
  const stated = hunk && offsetOfLine(text, hunk.line);
  if (stated !== undefined && fits(stated)) return [stated];
  if (wanted === '')
    throw new ScopeError(
      'conflict',
      'The file ends before the line that the hunk names. Read it again, and give the hunk some context.',
    );

  const starts: number[] = [];
  const most = all ? limits.replacements : linesNamed;
  for (let at = text.indexOf(wanted); at !== -1 && starts.length <= most;) {
    const isMatch = fits(at);
    if (isMatch) starts.push(at);
    // Matches that overlap make a single replacement ambiguous too.
    at = text.indexOf(wanted, at + (isMatch && all ? wanted.length : 1));
  }

  const subject = hunk ? 'The hunk' : 'old_text';
  if (starts.length === 0) {
    const cause =
      replacement.wholeWord && text.includes(wanted)
        ? 'It stands only inside longer words.'
        : describeNearest(view.toText(text), oldText);
    throw invalidRequest(`${subject} matches nowhere. ${cause}`);
  }
  if (all && starts.length > most)
    throw new ScopeError('limit_exceeded', `old_text matches over ${most} times. Make it more specific.`);
  if (all || starts.length === 1) return starts;
  const lines = starts.slice(0, linesNamed).map((start) => lineNumberAt(text, start));
  const next = hunk
    ? 'Correct its line number, or add context.'
    : 'Add the lines around it to make it unique, or pass `replace_all`: true.';
  throw invalidRequest(
    `${subject} matches ${starts.length > most ? `over ${most}` : starts.length} times, on lines ${lines.join(', ')}. ${next}`,
    { lines },
  );
}

function isMatchAt(
  view: TextView,
  text: string,
  start: number,
  end: number,
  { hunk, wholeWord, oldText }: Replacement,
): boolean {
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

function offsetOfLine(text: string, line: number): number | undefined {
  let offset = 0;
  for (let passed = 1; passed < line; passed++) {
    offset = text.indexOf('\n', offset) + 1;
    if (offset === 0) return undefined;
  }
  return offset;
}

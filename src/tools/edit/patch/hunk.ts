import { notSupported } from '../../../base/errors.ts';
import { abridge } from '../../../base/text.ts';
import type { Hunk, Replacement } from '../replace.ts';
import { badPatch } from './file-patch.ts';

/** Editors and models drop the space before an empty line of context. */
export function isHunkLine(line: string | undefined): boolean {
  return line !== undefined && /^([ +-]|\\ |\r?$)/.test(line);
}

/** The text of an `@@` line that has no numbers: a line of the file above the hunk, or nothing. */
export function anchorOf(header: string): string[] {
  const text = header.replace(/^@@|@@\s*$/g, '').trim();
  return /^[-+\d,.…\s]*(@@|$)/.test(text) ? [] : [text];
}

/** Leaving such a line out would make half of the change without a word. */
export function strayLine(lines: readonly string[], at: number): Error {
  return badPatch(`has a line that belongs to no hunk: line ${at + 1}, ${JSON.stringify(abridge(lines[at]!, 80))}`);
}

export function toReplacement(lines: readonly string[], place: Partial<Hunk>): Replacement {
  const side = (other: string): string =>
    lines
      .map((each, index) =>
        each.startsWith(other) || each.startsWith('\\')
          ? ''
          : (each === '\r' ? each : each.slice(1)) + (lines[index + 1]?.startsWith('\\') ? '' : '\n'),
      )
      .join('');
  // Git shows a byte order mark as part of the first line; here it is no part of the text.
  const sides = [side('+'), side('-')] as const;
  const [oldText, newText] = sides.map((text) =>
    (place.line ?? 1) === 1 && sides[0] !== '' ? text.replace(/^\ufeff/, '') : text,
  ) as [string, string];
  if (sides[1] !== '' && sides[0].length - oldText.length !== sides[1].length - newText.length)
    throw notSupported('The patch adds or removes a byte order mark. Use write for that file.');
  const statesEnding = lines.some((each) => each.startsWith('\\'));
  return { oldText, newText, hunk: { ...place, statesEnding, endsFile: statesEnding || place.endsFile === true } };
}

/** Empty lines after a hunk only set it apart. */
export function withoutTrailingBlanks(lines: readonly string[]): string[] {
  return lines.slice(0, lines.findLastIndex((line) => line !== '') + 1);
}

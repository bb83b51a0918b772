import { invalidRequest } from '../../base/errors.ts';
import { abridge, plural } from '../../base/text.ts';
import type { Format } from '../../content/formats/format.ts';

/** A document as one text, with a heading over each of the wanted pages. */
export function documentText(
  format: Format,
  pages: readonly string[],
  wanted: string | undefined,
): { text: string; note?: string } {
  if (!format.unit) return { text: pages.join(''), note: pages[0]?.trim() ? undefined : 'The document holds no text.' };
  const numbers = pageNumbers(wanted ?? '1-', pages.length);
  const blank = numbers.filter((number) => pages[number - 1]!.trim() === '');
  const which = blank.length === numbers.length ? 'No text' : `No text on page ${abridge(blank.join(', '), 60)}`;
  const notes = [
    wanted !== undefined && `Page ${abridge(wanted, 40)} of ${pages.length}.`,
    blank.length > 0 && `${which}: it is blank or a scan, which needs OCR.`,
  ];
  // A single page has no heading, so that its lines have the numbers that a search gives.
  const heading = (number: number): string =>
    numbers.length === 1 ? '' : `--- page ${number} of ${pages.length} ---\n`;
  return {
    text: numbers.map((number) => `${heading(number)}${pages[number - 1]}\n`).join(''),
    note: notes.filter(Boolean).join(' ') || undefined,
  };
}

function pageNumbers(wanted: string, count: number): number[] {
  const numbers = new Set<number>();
  for (const part of wanted.split(',')) {
    const [, first, dash, last] = /^\s*(\d+)\s*([-–])?\s*(\d+)?\s*$/.exec(part) ?? [];
    const [from, to] = [Number(first), Math.min(count, Number(last ?? (dash ? count : first)))];
    if (!(from >= 1 && from <= to))
      throw invalidRequest(
        `The document has ${plural(count, 'page')}, and "${abridge(part, 20)}" names none. Write \`pages\` as in "1-3,7".`,
      );
    for (let number = from; number <= to; number++) numbers.add(number);
  }
  return [...numbers];
}

import { invalidRequest, ScopeError, unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { pagesIn, parseRanges, type PageRange } from '../../base/page-ranges.ts';
import { unlessAborted } from '../../base/scheduling.ts';
import { abridge, andMore, plural } from '../../base/text.ts';
import type { TextOptions } from '../../content/documents-jobs.ts';
import type { DocumentText, PageText } from '../../content/documents-text.ts';
import { createDocuments, type DocumentSource } from '../../content/documents.ts';
import type { Format } from '../../content/formats/format.ts';
import type { Readable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import { shownBytes } from '../members.ts';
import type { ReadRequest } from './read-file.ts';

/** Of a PDF that is too long to wait for. */
const firstPages = 20;
const mostSheetsNamed = 30;

/** A document as one text, with a heading over each of the wanted pages. */
export async function documentText(
  guard: Guard,
  target: Readable,
  file: DocumentSource,
  format: Format,
  request: ReadRequest,
): Promise<{ bytes: Buffer; note?: string }> {
  const { pages, notes, isOnlyStart } = await extracted(file, format, request);
  const { unit } = format;
  if (!unit) {
    const bytes = Buffer.concat(pages.map((page) => shownBytes(guard.policy, target, page)));
    const hint = format.unpack && `To read a member, add its name to the path: ${guard.show(target.path)}/NAME.`;
    const empty = format.unpack ? 'The archive has no files to list.' : 'The document holds no text.';
    return { bytes, note: sentences([isBlank(bytes) ? empty : hint, ...notes]) };
  }

  const wanted = isOnlyStart ? `1-${firstPages}` : request.pages;
  const numbers =
    request.sheet === undefined ? pageNumbers(wanted, pages.length, unit) : [sheetNumber(pages, request.sheet)];
  const labelOf = (number: number): string => {
    const { name } = pages[number - 1]!;
    return `${unit} ${number} of ${pages.length}${name === undefined ? '' : `: ${JSON.stringify(name)}`}`;
  };
  const part =
    numbers.length === 1 && (wanted !== undefined || unit === 'sheet')
      ? labelOf(numbers[0]!)
      : wanted !== undefined && `${unit} ${abridge(wanted, 40)} of ${pages.length}`;
  const parts = numbers.flatMap((number) => {
    const { bytes } = pages[number - 1]!;
    // A single page has no heading, so that its lines have the numbers that a search gives.
    const heading = numbers.length === 1 ? '' : `--- ${labelOf(number)} ---\n`;
    return [Buffer.from(heading), bytes, Buffer.from(bytes.at(-1) === 10 ? '' : '\n')];
  });
  const note = sentences([
    part && `${part[0]!.toUpperCase()}${part.slice(1)}.`,
    isOnlyStart && 'The whole is too long to take at once: ask for others with `pages`.',
    ...gapsOf(format, pages, numbers),
    ...notes,
  ]);
  return { bytes: Buffer.concat(parts), note };
}

const sentences = (all: (string | false | undefined)[]): string | undefined =>
  all.filter(Boolean).join(' ') || undefined;
const isBlank = (bytes: Buffer): boolean => bytes.length < 200 && bytes.toString().trim() === '';

/** The pages of a PDF can be parsed one by one, so a few of them need not wait for all. */
async function extracted(
  file: DocumentSource,
  format: Format,
  { pages, formulas, from, budget, runtime, signal }: ReadRequest,
): Promise<DocumentText & { isOnlyStart?: boolean }> {
  const documents = runtime.service(createDocuments);
  const textOf = async (options: TextOptions, mayGiveUp = false): Promise<DocumentText | void> => {
    const kept = documents.kept(file, format, options);
    if (kept) return kept;
    const pending = documents.extract(file, format, options);
    pending.hurry();
    return unlessAborted(mayGiveUp ? Promise.race([pending.result, pending.slow]) : pending.result, signal);
  };
  if (!format.draw) return (await textOf({ formulas: formulas && format.unit === 'sheet' }))!;
  if (pages !== undefined)
    return unlessFailing(() => documents.kept(file, format)) ?? (await textOf({ ranges: parseRanges(pages) }))!;

  // The start is no use to a caller who counts from the end, or takes the whole at once.
  const mayBeStart = (typeof from !== 'number' || from > 0) && budget < limits.outlinedBytes;
  const whole = await textOf({}, mayBeStart && from === 1).catch((error: unknown) => {
    if (!(error instanceof ScopeError) || signal.aborted || file.size > limits.documentBytes) throw error;
    if (error.code !== 'timeout' && error.code !== 'limit_exceeded') throw error;
    // What ran out of memory may do so on its first pages too.
    if (!mayBeStart || error.message.includes('of memory'))
      throw new ScopeError(error.code, `${error.message} Or read a few \`pages\` of it.`);
  });
  if (whole) return whole;
  const start = (await textOf({ ranges: [[1, firstPages]] }))!;
  return { ...start, isOnlyStart: start.pages.length > firstPages };
}

/** What the text of these pages leaves out. */
function gapsOf({ unit, draw }: Format, pages: readonly PageText[], numbers: readonly number[]): string[] {
  const where = (some: number[]): string =>
    numbers.length === 1 ? '' : ` on ${unit} ${some.slice(0, 8).join(', ')}${andMore(some.length - 8)}`;
  const lacksText = ({ bytes, lacks }: PageText): boolean => isBlank(bytes) || lacks?.[0] === 'scanned or drawn text';
  const blank = numbers.filter((number) => lacksText(pages[number - 1]!));
  const lacking = new Map<string, number[]>();
  for (const number of numbers)
    for (const what of pages[number - 1]!.lacks ?? [])
      if (what !== 'scanned or drawn text' && !lacking.get(what)?.push(number)) lacking.set(what, [number]);

  const gaps: string[] = [];
  const none = blank.length === numbers.length ? 'No text' : `No text${where(blank)}`;
  if (blank.length > 0) gaps.push(draw ? `${none}: it is blank or a scan.` : `${none}.`);
  if (lacking.size > 0) gaps.push(`Not read: ${[...lacking].map(([what, some]) => what + where(some)).join('; ')}.`);
  return draw && gaps.length > 0 ? [...gaps, '`as_image` shows a page as it looks.'] : gaps;
}

/** The pages that a `pages` argument names, or all. */
export function pageNumbers(wanted: string | undefined, count: number, unit: string): number[] {
  const ranges: PageRange[] = parseRanges(wanted ?? '1-');
  const wrong = ranges.findIndex(([first, last]) => !(first >= 1 && first <= Math.min(last, count)));
  if (wanted === undefined || wrong === -1) return pagesIn(ranges, count);
  throw invalidRequest(
    `The document has ${plural(count, unit)}, and "${abridge(wanted.split(',')[wrong]!, 20)}" names none. Write \`pages\` as in "1-3,7".`,
  );
}

/** A name goes before a number, since a sheet may be called 2024. */
function sheetNumber(sheets: readonly PageText[], wanted: string): number {
  const fold = (name = ''): string => name.trim().normalize().toLowerCase();
  const number =
    sheets.findIndex(({ name }) => name === wanted) + 1 ||
    sheets.findIndex(({ name }) => fold(name) === fold(wanted)) + 1 ||
    Number(wanted);
  if (sheets[number - 1]) return number;
  const names = sheets
    .slice(0, mostSheetsNamed)
    .map(({ name = '' }, at) => `${at + 1} ${JSON.stringify(abridge(name, 40))}`);
  throw invalidRequest(
    `No sheet is called "${abridge(wanted, 40)}". Give \`sheet\` a name or a number: ${names.join(', ')}${andMore(sheets.length - names.length)}.`,
  );
}

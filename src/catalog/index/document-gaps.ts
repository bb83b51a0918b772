import type { Failure, PageText } from '../../content/documents-text.ts';
import type { Format } from '../../content/formats/format.ts';

/** What a search must say of a document, whether it reads the document or the index rules it out. */
export const documentGaps = ['archive', 'scan', 'damaged', 'excessive'] as const;
export type DocumentGap = (typeof documentGaps)[number];

export function gapOfFailure({ code }: Pick<Failure, 'code'>): DocumentGap {
  return code === 'timeout' || code === 'limit_exceeded' ? 'excessive' : 'damaged';
}

export function gapsOfPages(format: Format, pages: readonly PageText[]): DocumentGap[] {
  const gaps: DocumentGap[] = format.unpack ? ['archive'] : [];
  if (pages.some(({ lacks }) => lacks?.includes('scanned or drawn text'))) gaps.push('scan');
  if (pages.some(({ lacks }) => lacks?.includes('damaged content'))) gaps.push('damaged');
  return gaps;
}

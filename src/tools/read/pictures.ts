import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { parseRanges } from '../../base/page-ranges.ts';
import { createDocuments } from '../../content/documents.ts';
import type { Format } from '../../content/formats/format.ts';
import type { ByteSource } from '../../content/lines.ts';
import { pageNumbers } from './document.ts';
import type { Media, Reading, ReadRequest } from './read-file.ts';

const noText = { content: '', encoding: 'binary' };

function imageOf({ bytes, mimeType }: { bytes: Uint8Array; mimeType: string }): Media {
  return { type: 'image', mimeType, data: Buffer.from(bytes).toString('base64') };
}

/** The room that a picture needs to be worth sending. */
const leastBytes = Math.floor(limits.pictureBytes / limits.picturesInReply);

/** A picture, upright and within the reply's room for it, or the reason why it cannot be shown. */
export async function readPicture(source: ByteSource, format: Format, request: ReadRequest): Promise<Reading> {
  const { runtime, signal, pictureBudget } = request;
  if (pictureBudget < Math.min(leastBytes, source.size)) return postponed(0);
  try {
    const { width, height, taken, copy } = await runtime
      .service(createDocuments)
      .picture(source, format, pictureBudget, signal);
    const isScaled = copy && (copy.width !== width || copy.height !== height);
    const facts = [
      `${width}×${height} pixels`,
      isScaled && `shown at ${copy.width}×${copy.height}`,
      taken && `taken ${taken}`,
    ];
    const shown = copy ?? { bytes: source.read(0, source.size), mimeType: format.mimeType! };
    return { ...noText, note: `${facts.filter(Boolean).join(', ')}.`, media: [imageOf(shown)] };
  } catch (error) {
    if (!(error instanceof ScopeError) || signal.aborted) throw error;
    return { ...noText, note: `Not shown. ${error.message}` };
  }
}

/** As many of the wanted pages as one reply holds. The cursor counts those that have been shown. */
export async function drawPages(source: ByteSource, format: Format, request: ReadRequest): Promise<Reading> {
  const { pages, from, mostLines, runtime, signal, pictureBudget } = request;
  if (typeof from === 'number' && (from !== 1 || mostLines !== Infinity))
    throw invalidRequest('`as_image` has no lines. Drop `offset` and `limit`, and pick with `pages`.');
  const [skip, most] = [typeof from === 'number' ? 0 : from.byte, Math.floor(pictureBudget / leastBytes)];
  if (most === 0) return postponed(skip);
  const options = { ranges: parseRanges(pages ?? '1-'), skip, most, mostBytes: pictureBudget };
  const drawn = await runtime.service(createDocuments).draw(source, format, options, signal);
  const end = skip + drawn.pages.length;
  const numbers = (isDrawn: boolean): string =>
    drawn.pages.flatMap(({ number, picture }) => (!picture === isDrawn ? [] : [number])).join(', ');
  const notes = [
    numbers(true) && `Page ${numbers(true)} of ${drawn.count}.`,
    numbers(false) && `Page ${numbers(false)} is damaged, and cannot be drawn.`,
  ];
  return {
    ...noText,
    note: notes.filter(Boolean).join(' '),
    media: drawn.pages.flatMap(({ picture }) => (picture ? [imageOf(picture)] : [])),
    next: end < pageNumbers(pages, drawn.count, 'page').length ? { byte: end } : undefined,
  };
}

function postponed(byte: number): Reading {
  return { ...noText, note: 'Not shown yet: this reply has no more room for pictures.', next: { byte } };
}

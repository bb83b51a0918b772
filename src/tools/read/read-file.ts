import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { pacer } from '../../base/scheduling.ts';
import { formatBytes } from '../../base/text.ts';
import { codecFor, utf8, type Codec } from '../../content/codec.ts';
import type { Format } from '../../content/formats/format.ts';
import { binary, formatOf, mediaTypeOf } from '../../content/formats/index.ts';
import { inMemory, type ByteSource } from '../../content/lines.ts';
import { versionOf } from '../../content/version.ts';
import type { Readable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import { isArchiveName } from '../members.ts';
import { readExcerpt } from './excerpt.ts';
import type { DocumentRequest, OpenFile, Reading, ReadRequest } from './reading.ts';

export interface Metadata {
  mime_type: string;
  size: number;
  last_modified: string;
  version: string;
  encoding: string;
}

/** One page of a file, in the form that suits its content. */
export async function readFile(
  guard: Guard,
  target: Readable,
  request: ReadRequest,
): Promise<{ reading: Reading; metadata: Metadata }> {
  const member =
    /\.zip[/\\]/i.test(target.path) && (await (await import('./member.ts')).openMember(guard, target, request));
  const file: OpenFile = member || guard.open(target);
  try {
    // A small file is read once, so that its version and its text are of the same moment.
    const source = file.size <= limits.hashedBytes ? inMemory(file.read(0, file.size)) : file;
    const version = versionOf(
      file.size,
      () => source.read(0, source.size),
      () => file.stats,
    );
    if (request.version !== undefined && request.version !== version) {
      throw new ScopeError(
        'conflict',
        `${guard.show(target.path)} has changed since the last page. Read it again without the cursor, from an \`offset\`.`,
      );
    }

    const { encoding, pages, sheet, formulas } = request;
    const start = source.read(0, limits.sniffedBytes);
    const format = formatOf(target, start, encoding);
    checkOptions(format, request);
    if (encoding !== undefined && [target.path, target.real].some(isArchiveName))
      await (await import('../archives.ts')).requireWholeArchive({ ...request, guard }, target, file);
    const mime_type = await mediaTypeOf(target.path, format);
    const key = `${target.real} ${version} ${encoding} ${pages} ${sheet} ${formulas}`;

    let reading: Reading;
    if (request.asImage && format.draw)
      reading = await (await import('./pictures.ts')).drawPages(source, format, request);
    else if (format.kind === 'document') {
      const { bytes, note } = await (await import('./document.ts')).documentText(guard, target, file, format, request);
      const budget = Math.max(0, request.budget - Buffer.byteLength(note ?? ''));
      reading = { ...(await readText(inMemory(bytes), utf8, `${key} ${bytes.length}`, { ...request, budget })), note };
    } else if (encoding === 'base64') reading = readBase64(source, request);
    else if (format.kind === 'text') reading = await readText(source, codecFor(start, encoding), key, request);
    else if (format.kind === 'image')
      reading = await (await import('./pictures.ts')).readPicture(source, format, request);
    else reading = readBinary(source, format, mime_type, request);
    return {
      reading,
      metadata: {
        mime_type,
        size: source.size,
        last_modified: file.stats.mtime.toISOString(),
        version,
        encoding: reading.encoding,
      },
    };
  } finally {
    file.close();
  }
}

function checkOptions({ kind, unit, draw }: Format, { pages, sheet, asImage }: DocumentRequest): void {
  if (pages !== undefined && !unit)
    throw invalidRequest('`pages` is for PDF files and slides. Use `offset` and `limit` for lines.');
  if (sheet !== undefined && unit !== 'sheet') throw invalidRequest('`sheet` is for workbooks. Drop it.');
  if (sheet !== undefined && pages !== undefined) throw invalidRequest('Give either `sheet` or `pages`.');
  if (asImage && !draw && kind !== 'image') throw invalidRequest('`as_image` draws only the pages of a PDF. Drop it.');
}

async function readText(source: ByteSource, codec: Codec, key: string, request: ReadRequest): Promise<Reading> {
  const { page, text, firstLine, next, totalLines } = await readExcerpt(
    source,
    codec,
    key,
    request,
    pacer(request.signal),
  );
  return {
    content: text,
    encoding: page.misread ? 'unknown' : codec.name,
    lines:
      firstLine === undefined || text === ''
        ? undefined
        : { first: firstLine, last: firstLine + page.lines - (page.endsInsideLine ? 0 : 1) },
    completedLines: page.lines,
    totalLines,
    next,
    note: page.misread
      ? 'This file is not UTF-8: some bytes show as \ufffd. Name its `encoding`, such as windows-1252 or shift_jis.'
      : undefined,
  };
}

function readBase64(source: ByteSource, { from, mostLines, budget }: ReadRequest): Reading {
  if (typeof from === 'number' && (from !== 1 || mostLines !== Infinity)) {
    throw invalidRequest('base64 has no lines. Drop `offset` and `limit`, and page with the cursor.');
  }
  const start = typeof from === 'number' ? 0 : from.byte;
  // Whole groups of three bytes, so that the pages join up.
  const bytes = source.read(start, Math.max(1, Math.floor(budget / 4)) * 3);
  const end = start + bytes.length;
  return { content: bytes.toString('base64'), encoding: 'base64', next: end < source.size ? { byte: end } : undefined };
}

function readBinary(source: ByteSource, format: Format, mimeType: string, { mediaBudget }: ReadRequest): Reading {
  const reading = { content: '', encoding: 'binary' };
  if (mimeType.startsWith('audio/')) {
    const note = `Not played: one reply holds ${formatBytes(limits.mediaBytes)} of audio. Read it alone, or a shorter copy.`;
    if (source.size > mediaBudget) return { ...reading, note };
    return { ...reading, media: [{ type: 'audio', mimeType, data: source.read(0, source.size).toString('base64') }] };
  }
  if (format !== binary)
    return { ...reading, note: `Its format (${format.name}) cannot be read as text. ${format.advice ?? ''}`.trim() };
  const note =
    'A binary file. For its bytes pass `encoding`: base64; if it is UTF-16 with no byte order mark, utf-16le.';
  return { ...reading, note };
}

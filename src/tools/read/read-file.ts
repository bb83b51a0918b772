import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { pacer } from '../../base/scheduling.ts';
import { formatBytes } from '../../base/text.ts';
import { codecFor, utf8, type Codec } from '../../content/codec.ts';
import { formatOf, mediaTypeOf } from '../../content/formats/index.ts';
import { inMemory, type ByteSource } from '../../content/lines.ts';
import { versionOf } from '../../content/version.ts';
import type { Readable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import type { Outcome } from '../tool.ts';
import { documentText } from './document.ts';
import { readExcerpt, type ExcerptRequest, type TextPosition } from './excerpt.ts';

export interface ReadRequest extends ExcerptRequest {
  /** The version that an earlier page came from. */
  version: string | undefined;
  pages: string | undefined;
  encoding: string | undefined;
  mediaBudget: number;
  signal: AbortSignal;
}

export interface Reading {
  content: string;
  encoding: string;
  /** The lines that `content` touches, where their numbers are known. */
  lines?: { first: number; last: number };
  completedLines?: number;
  totalLines?: number;
  next?: TextPosition;
  note?: string;
  media?: NonNullable<Outcome['media']>[number];
}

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
  const file = guard.open(target);
  try {
    // A small file is read once, so that its version and its text are of the same moment.
    const source = file.size <= limits.hashedBytes ? inMemory(file.read()) : file;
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

    const { encoding, pages } = request;
    const start = source.read(0, limits.sniffedBytes);
    const format = formatOf(target, start, encoding);
    if (pages !== undefined && !format.unit)
      throw invalidRequest('`pages` is for PDF files. Use `offset` and `limit` for lines.');
    const mime_type = await mediaTypeOf(target.path, format);
    const key = `${target.real} ${version} ${encoding} ${pages}`;

    let reading: Reading;
    if (format.kind === 'document') {
      const documents = request.runtime.service((await import('../../content/documents.ts')).createDocuments);
      const { text, note } = documentText(format, await documents.pagesOf(file, format, request.signal), pages);
      reading = { ...(await readText(inMemory(Buffer.from(text)), utf8, key, request)), note };
    } else if (encoding === 'base64') reading = readBase64(source, request);
    else if (format.kind === 'text') reading = await readText(source, codecFor(start, encoding), key, request);
    else reading = readBinary(source, mime_type, format.kind === 'image', request);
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

function readBinary(source: ByteSource, mimeType: string, isImage: boolean, { mediaBudget }: ReadRequest): Reading {
  const type = isImage ? 'image' : mimeType.startsWith('audio/') ? 'audio' : undefined;
  const reading = { content: '', encoding: 'binary' };
  if (type && source.size <= mediaBudget)
    return { ...reading, media: { type, mimeType, data: source.read(0, source.size).toString('base64') } };
  const note = type
    ? `Not shown: one reply holds ${formatBytes(limits.mediaBytes)} of images and audio. Read it alone, or a smaller copy.`
    : 'A binary file. For its bytes pass `encoding`: base64; if it is UTF-16 with no byte order mark, utf-16le.';
  return { ...reading, note };
}

import { closeSync, fstatSync, type Stats } from 'node:fs';
import { openVerified } from '../files/descriptor.ts';
import { documentKindOf } from '../files/documents/document.ts';
import type { Readable } from '../files/guard.ts';
import type { Area } from './area.ts';
import { textOfPages } from './document-pages.ts';
import { limits } from './limits.ts';
import { Unsearchable } from './skipped.ts';
import { isPlaceholder, numbered, readSpan, stampOf, stretchesOf, type Span } from './text-file.ts';

/** A file that the index has not ruled out. */
export interface Candidate {
  area: Area;
  file: string;
  /** The parts that it has not ruled out, if it knows the file; they hold while the file has this stamp. */
  known?: { spans: Span[]; stamp: number };
}

/** The UTF-8 of whole lines, of a file or of a document's page. The bytes last only until the next read. */
export interface Excerpt {
  bytes: Buffer;
  firstLine: number;
  page?: number;
}

function open(area: Area, target: Readable): { fd: number; stats: Stats } {
  const fd = openVerified(target.real);
  const stats = fstatSync(fd);
  const fault = !stats.isFile() ? 'unreadable' : area.kind !== 'file' && isPlaceholder(stats) && 'placeholder';
  if (!fault) return { fd, stats };
  closeSync(fd);
  throw new Unsearchable(fault);
}

/** What is worth searching of a text file. With `whole`, no excerpt ends before it must, for the sake of context. */
export function* textOf({ area, known }: Candidate, target: Readable, whole = false): Generator<Excerpt> {
  const { fd, stats } = open(area, target);
  try {
    if (whole || known?.stamp !== stampOf(stats))
      return yield* numbered(stretchesOf(fd, stats.size, whole ? limits.searchedLineBytes : undefined));
    for (const { start, end, firstLine } of known.spans) yield { bytes: readSpan(fd, start, end - start), firstLine };
  } finally {
    closeSync(fd);
  }
}

export function isDocument({ file, known }: Candidate): boolean {
  return known === undefined && documentKindOf(file) !== undefined;
}

/** Nothing for a file that is a document in name only. */
export async function pagesOf(
  { area, file }: Candidate,
  target: Readable,
  signal: AbortSignal,
): Promise<Excerpt[] | undefined> {
  const opened = open(area, target);
  const pages = textOfPages(file, opened, signal);
  closeSync(opened.fd);
  const isPaged = documentKindOf(file) === 'pdf';
  return (await pages)?.map((text, at) => ({
    bytes: Buffer.from(text),
    firstLine: 1,
    page: isPaged ? at + 1 : undefined,
  }));
}

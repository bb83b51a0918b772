import path from 'node:path';
import { sha256 } from '../base/digest.ts';
import { ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { abridge, formatBytes, plural } from '../base/text.ts';
import type { DocumentKind } from './document-parser.ts';
import type { ByteSource } from './lines.ts';

export type { DocumentKind };

/** By a file's name and, where its start is given, by that too: a text file named `.pdf` is text. */
export function documentKindOf(file: string, start?: Buffer): DocumentKind | undefined {
  const extension = path.extname(file).toLowerCase();
  if (extension === '.pdf' && (start?.subarray(0, 1024).includes('%PDF-') ?? true)) return 'pdf';
  if (extension === '.docx' && (start?.includes(0) ?? true)) return 'docx';
  return undefined;
}

/** By content, so it is never stale, and tells a client nothing of files that it cannot read. The last used is last. */
const cache = new Map<string, string[]>();
let cachedBytes = 0;

function weightOf(pages: readonly string[]): number {
  return pages.reduce((sum, page) => sum + page.length * 2, 256);
}

/** The text of each page. A DOCX has no fixed pages, and is one. */
export async function documentPages(kind: DocumentKind, bytes: Buffer, signal: AbortSignal): Promise<string[]> {
  requireDocumentSize(bytes.length);
  const key = kind + sha256(bytes);
  const pages = cache.get(key) ?? (await (await import('./document-parser.ts')).parseDocument(kind, bytes, signal));
  if (!cache.delete(key)) cachedBytes += weightOf(pages);
  cache.set(key, pages);
  for (const [oldest, dropped] of cache) {
    if (cachedBytes <= limits.documentCacheBytes || oldest === key) break;
    cache.delete(oldest);
    cachedBytes -= weightOf(dropped);
  }
  return pages;
}

function requireDocumentSize(size: number): void {
  if (size > limits.documentBytes)
    throw new ScopeError(
      'limit_exceeded',
      `The document is over ${formatBytes(limits.documentBytes)}. Split it first.`,
    );
}

/** A document as one text, a PDF with a heading over each of the wanted pages. */
export async function documentText(
  kind: DocumentKind,
  source: ByteSource,
  wanted: string | undefined,
  signal: AbortSignal,
): Promise<{ text: string; note?: string }> {
  requireDocumentSize(source.size);
  const pages = await documentPages(kind, source.read(0, source.size), signal);
  if (kind === 'docx')
    return { text: pages.join(''), note: pages[0]?.trim() ? undefined : 'The document holds no text.' };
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
      throw new ScopeError(
        'invalid_request',
        `The PDF has ${plural(count, 'page')}, and "${abridge(part, 20)}" names none. Write \`pages\` as in "1-3,7".`,
      );
    for (let number = from; number <= to; number++) numbers.add(number);
  }
  return [...numbers];
}

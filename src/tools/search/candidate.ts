import { closeSync, fstatSync, type Stats } from 'node:fs';
import { ScopeError, systemCode } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { chunksOf, isPlaceholder, numbered, readRange, stampOf, type Piece } from '../../content/chunks.ts';
import { documentKindOf } from '../../content/document.ts';
import type { Readable } from '../../guard/guard.ts';
import { openVerified } from '../../system/descriptor.ts';
import type { Area } from './area.ts';
import { textOfPages } from './document-pages.ts';
import type { Searcher } from './select-areas.ts';
import { Unsearchable, type Reason } from './skipped.ts';

/** A file that the index has not ruled out. */
export interface Candidate {
  area: Area;
  file: string;
  /** The parts that it has not ruled out, if it knows the file; they hold while the file has this stamp. */
  known?: { pieces: Piece[]; stamp: number };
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
      return yield* numbered(chunksOf(fd, stats.size, whole ? limits.searchedLineBytes : undefined));
    for (const { start, end, firstLine } of known.pieces) yield { bytes: readRange(fd, start, end - start), firstLine };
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

/**
 * Reads a candidate if the client may, for as long as `take` wants more, and notes it if it has to be skipped. Every
 * byte that a search matches or shows comes this way.
 */
export async function readCandidate(
  { deadline, skipped }: Searcher,
  candidate: Candidate,
  whole: boolean,
  take: (excerpt: Excerpt) => boolean | Promise<boolean>,
): Promise<void> {
  const { area, file } = candidate;
  const target = area.admit(file);
  try {
    if (!target) return;
    const pages = isDocument(candidate)
      ? await deadline.waitFor(pagesOf(candidate, target, deadline.cancelled))
      : undefined;
    if (pages) skipped.hasReadDocument = true;
    for (const excerpt of pages ?? textOf(candidate, target, whole)) {
      const taken = take(excerpt);
      if (taken !== true && !(await taken)) break;
      await deadline.pace();
    }
  } catch (error) {
    const reason = reasonFor(error);
    if (reason) skipped.add(reason, area.pathOf(file));
  }
}

/** Why a file was skipped. A file that has just gone needs no mention, and any other failure is thrown on. */
function reasonFor(error: unknown): Reason | undefined {
  if (error instanceof Unsearchable) return error.reason;
  // `conflict`: a link has taken its place.
  if (error instanceof ScopeError && error.code === 'conflict') return undefined;
  const errno = systemCode(error);
  if (errno === undefined || !/^E[A-Z]+$/.test(errno)) throw error;
  return errno === 'ENOENT' || errno === 'ENOTDIR' ? undefined : 'unreadable';
}

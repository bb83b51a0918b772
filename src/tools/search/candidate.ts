import { ScopeError, systemCode, toScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { stampOf } from '../../base/stamp.ts';
import { chunksOf, isPlaceholder, numbered, readPiece, Unsearchable, type Piece } from '../../content/chunks.ts';
import { mayBeDocument } from '../../content/formats/index.ts';
import type { Readable } from '../../guard/checked-path.ts';
import type { FileHandle } from '../../system/file-handle.ts';
import type { Reason } from '../omissions.ts';
import type { Area, Searcher } from './area.ts';
import { decoded } from './decoded.ts';
import { pagesOf } from './documents.ts';
import type { Excerpt } from './excerpt.ts';

export type { Excerpt };

/** A file that the index has not ruled out. */
export interface Candidate {
  area: Area;
  file: string;
  /** The parts that it has not ruled out, if it knows the file; they hold while the file has this stamp. */
  known?: { pieces: Piece[]; stamp: number };
}

/** What is worth searching of a text file. With `whole`, no excerpt ends before it must, for the sake of context. */
function* textOf({ known }: Candidate, target: Readable, file: FileHandle, whole: boolean): Generator<Excerpt> {
  if (whole || known?.stamp !== stampOf(file.stats))
    return yield* numbered(chunksOf(target, file, whole ? limits.searchedLineBytes : undefined));
  for (const piece of known.pieces) yield { bytes: readPiece(file, piece), firstLine: piece.firstLine };
}

export function isDocument({ area, file }: Candidate): boolean {
  return mayBeDocument(area.isFile ? area.target : file);
}

/**
 * Reads a candidate if the client may, for as long as `take` wants more, and notes it if it has to be skipped. Every
 * byte that a search matches or shows comes this way.
 */
export async function readCandidate(
  searcher: Searcher,
  candidate: Candidate,
  whole: boolean,
  take: (excerpt: Excerpt) => boolean | Promise<boolean>,
): Promise<void> {
  const { guard, deadline, omissions } = searcher;
  const target = candidate.area.filter.admit(candidate.file);
  if (!target) return;
  let file: FileHandle | undefined;
  try {
    file = guard.open(target);
    if (!candidate.area.isNamedFile && isPlaceholder(file.stats)) throw new Unsearchable('placeholder');
    const pages = isDocument(candidate) ? await pagesOf(searcher, candidate, target, file) : undefined;
    if (pages?.length && candidate.area.isIndexed) candidate.area.index.noteExtracted(candidate.file);
    for (const excerpt of pages ??
      (searcher.codec && decoded(target, file, searcher.codec)) ??
      textOf(candidate, target, file, whole)) {
      const taken = take(excerpt);
      if (taken !== true && !(await taken)) break;
      await deadline.pace();
    }
  } catch (error) {
    const reason = reasonFor(error);
    if (reason) omissions.add(reason, target.path);
  } finally {
    file?.close();
  }
}

/** Why a file was skipped. A file that has just gone needs no mention, and any other failure is thrown on. */
function reasonFor(error: unknown): Reason | undefined {
  if (error instanceof Unsearchable) return error.reason;
  if (!(error instanceof ScopeError) && !/^E[A-Z]+$/.test(systemCode(error) ?? '')) throw error;
  const { code, details } = toScopeError(error);
  // `conflict`: a link has taken its place.
  return code === 'conflict' || code === 'file_not_found' || details.errno === 'ENOTDIR' ? undefined : 'unreadable';
}

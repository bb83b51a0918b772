import { entryAt } from '../../base/entries.ts';
import { ScopeError, systemCode, toScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { stampOf } from '../../base/stamp.ts';
import {
  chunksOf,
  isPlaceholder,
  numbered,
  readPiece,
  Unsearchable,
  type Chunk,
  type Piece,
} from '../../content/chunks.ts';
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
function* textOf(target: Readable, file: FileHandle, pieces: Piece[] | undefined, whole: boolean): Generator<Excerpt> {
  const stamp = stampOf(file.stats);
  for (const piece of pieces ?? [])
    yield { bytes: readPiece(file, piece), firstLine: piece.firstLine, origin: { offset: piece.start, stamp } };
  if (pieces) return;
  let offset = NaN;
  const chunks = function* (): Generator<Chunk> {
    for (const chunk of chunksOf(target, file, whole ? limits.searchedLineBytes : undefined)) {
      offset = chunk.start;
      yield chunk;
    }
  };
  for (const { bytes, firstLine } of numbered(chunks())) yield { bytes, firstLine, origin: { offset, stamp } };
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
    const { area, known } = candidate;
    // A link's name can make a document of what was indexed as text.
    const isAsIndexed = known?.stamp === stampOf(file.stats) && !(area.isFile && isDocument(candidate));
    const pieces = isAsIndexed && !whole ? known.pieces : undefined;
    const pages = isDocument(candidate) ? await pagesOf(searcher, candidate, target, file, pieces) : undefined;
    for (const excerpt of pages ??
      (searcher.codec && decoded(target, file, searcher.codec)) ??
      textOf(target, file, pieces, whole)) {
      const taken = take(excerpt);
      if (taken !== true && !(await taken)) break;
      const rest = deadline.pace();
      if (rest) await rest;
    }
  } catch (error) {
    const reason = reasonFor(error);
    if (reason && (file || candidate.area.filter.shows(entryAt(candidate.file, 'file'))))
      omissions.add(reason, target.path);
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

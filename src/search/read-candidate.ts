import { ScopeError, systemCode } from '../base/errors.ts';
import { isDocument, pagesOf, textOf, type Candidate, type Excerpt } from './candidate.ts';
import type { Searcher } from './select-areas.ts';
import { Unsearchable, type Reason } from './skipped.ts';

/**
 * Reads a candidate if the client may, for as long as `take` wants more, and notes it if it has to be skipped. Every
 * byte that a search matches or shows comes this way.
 */
export async function readCandidate(
  { effort, skipped }: Searcher,
  candidate: Candidate,
  whole: boolean,
  take: (excerpt: Excerpt) => boolean | Promise<boolean>,
): Promise<void> {
  const { area, file } = candidate;
  const target = area.admit(file);
  try {
    if (!target) return;
    const pages = isDocument(candidate)
      ? await effort.waitFor(pagesOf(candidate, target, effort.cancelled))
      : undefined;
    if (pages) skipped.hasReadDocument = true;
    for (const excerpt of pages ?? textOf(candidate, target, whole)) {
      const taken = take(excerpt);
      if (taken !== true && !(await taken)) break;
      await effort.pace();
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

import { SECOND } from '../base/limits.ts';
import { findMatches, type Key, type Output } from './exact/matches.ts';
import { compilePattern } from './exact/pattern.ts';
import { limits } from './limits.ts';
import { Page, type Found } from './results.ts';
import { selectAreas, type Searcher, type Selection } from './select-areas.ts';

export interface Request extends Selection {
  query: string;
  mode: 'auto' | 'literal' | 'regex';
  ignore_case?: boolean;
  whole_word?: boolean;
  context?: number;
  output: Output;
  limit?: number;
}

export type Position = { mode: 'literal' | 'regex'; after: Key };

export interface Answer extends Found {
  cut?: string;
  next?: Position;
  notes: string[];
}

export async function search(
  searcher: Searcher,
  request: Request,
  budget: number,
  position?: Position,
): Promise<Answer> {
  const mode = request.mode === 'regex' ? 'regex' : 'literal';
  const { query, output, context = 0, ignore_case: ignoreCase = false, whole_word: wholeWord = false } = request;
  const pattern = compilePattern(query, { regex: mode === 'regex', ignoreCase, wholeWord });
  const limit = request.limit ?? (budget === Infinity ? Infinity : limits.matchesPerPage);
  const areas = await selectAreas(searcher, request);
  const page = new Page(searcher.guard, limit, budget - 100);
  const { total, next, isLate } = await findMatches(
    searcher,
    areas,
    { pattern, output, context, limit, after: position?.after },
    page,
  );
  for (const { index, kind } of areas) if (kind === 'indexed') index.update();
  const cut = isLate
    ? `the search stopped after ${limits.searchMs / SECOND} s.`
    : next && 'more matches follow. Narrow with `path` or `glob`, or go on with';
  return {
    mode,
    results: page.results,
    total,
    cut,
    next: next && { mode, after: next },
    notes: searcher.skipped.notes(searcher.guard),
  };
}

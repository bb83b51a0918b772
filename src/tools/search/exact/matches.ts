import type { Area, Searcher } from '../area.ts';
import { endOfLine, lineNumbering, startOfLine, type ByteText } from '../byte-text.ts';
import { OutOfTime } from '../deadline.ts';
import { showLine, type Found, type Result, type ResultPage } from '../results.ts';
import type { Hit } from './line-matcher.ts';
import type { Pattern } from './pattern.ts';
import { placeOf, scan, type Collector, type FilePosition } from './scan.ts';

export type Output = 'lines' | 'files' | 'count';

/** What a page ended with. The next starts after it, wherever that is by then. */
export interface MatchKey extends FilePosition {
  page: number;
  line: number;
}

export interface MatchRequest {
  pattern: Pattern;
  output: Output;
  context: number;
  limit: number;
  after?: MatchKey;
}

export interface Matches {
  total?: Found['total'];
  next?: MatchKey;
  /** Whether time ran out. */
  isLate: boolean;
}

/** Fills a page with the matching lines or files, in path order. */
export async function findMatches(
  searcher: Searcher,
  areas: readonly Area[],
  { pattern, output, context, limit, after }: MatchRequest,
  page: ResultPage,
): Promise<Matches> {
  const lineOf = lineNumbering();
  const numberOf = ({ chunk, start }: Hit): number => lineOf(chunk, start);
  const total = { lines: 0, files: 0 };
  // Only the first page of a count goes on to the end, for the total.
  const countsAll = output === 'count' && !after;
  let last: { hit: Hit; result: Result } | undefined;
  let current: { candidate: ByteText['candidate']; result: Result } | undefined;
  let isCut = false;

  const isShown = (hit: Hit): boolean => {
    const { candidate, page: number = 0 } = hit.chunk;
    if (after?.file !== candidate.file || after.area !== candidate.area.target.path) return false;
    return output !== 'lines' || number < after.page || (number === after.page && numberOf(hit) <= after.line);
  };

  const add = (hit: Hit): boolean => {
    if (isShown(hit)) return true;
    const { candidate } = hit.chunk;
    total.lines++;
    const isSameFile = current?.candidate === candidate;
    if (isSameFile && output === 'count') current!.result.count!++;
    if (isSameFile && output !== 'lines') return true;

    if (!isSameFile) total.files++;
    const path = isSameFile ? current!.result.path : candidate.area.filter.spelled(candidate.file);
    const result =
      output === 'lines'
        ? lineResult(path, hit, numberOf(hit), context)
        : { path, ...(output === 'count' && { count: 1 }) };
    current = { candidate, result };
    isCut ||= !page.add(result);
    if (!isCut) last = { hit, result };
    return !isCut || countsAll;
  };

  const wanted = Math.min(countsAll ? Infinity : limit + 1, 2000);
  const [firstOfFile, needsContext] = [output === 'files', output === 'lines' && context > 0];
  const collector: Collector = { wanted, firstOfFile, needsContext, add };
  const ending = await scan(searcher, areas, pattern, collector, { first: after });

  const shown = last && {
    ...placeOf(last.hit.chunk.candidate),
    page: last.result.page ?? 0,
    line: last.result.line ?? 0,
  };
  const matches = { ...(countsAll && { total }), isLate: ending.is === 'late' };
  if (ending.is !== 'late' || isCut) return { ...matches, next: isCut ? shown : undefined };
  const searched = ending.through && { ...ending.through, page: Infinity, line: Infinity };
  const isMidFile = shown && (!searched || isPast(shown, searched, areas));
  // A file's count is shown only when it is whole.
  if (isMidFile && output === 'count') page.results.pop();
  const next = isMidFile && output !== 'count' ? shown : searched;
  if (!next) throw new OutOfTime();
  return { ...matches, next };
}

function isPast(a: FilePosition, b: FilePosition, areas: readonly Area[]): boolean {
  const rankOf = (place: FilePosition): number => areas.findIndex(({ target }) => target.path === place.area);
  return a.area === b.area ? a.file > b.file : rankOf(a) > rankOf(b);
}

function lineResult(path: string, { chunk, start, end, at }: Hit, line: number, context: number): Result {
  const { text, page } = chunk;
  const result: Result = { path, line, snippet: showLine(text, start, end, at) };
  if (page !== undefined) result.page = page;
  if (context === 0) return result;

  const [before, after]: [string[], string[]] = [[], []];
  for (let to = start - 1; to >= 0 && before.length < context;) {
    const from = startOfLine(text, to);
    before.unshift(showLine(text, from, to));
    to = from - 1;
  }
  for (let from = end + 1; from < text.length && after.length < context;) {
    const to = endOfLine(text, from);
    after.push(showLine(text, from, to));
    from = to + 1;
  }
  return { ...result, before, after };
}

import { partsInFairOrder } from '../../../base/fair-share.ts';
import { limits } from '../../../base/limits.ts';
import { withSlashes } from '../../../base/paths.ts';
import { abridge } from '../../../base/text.ts';
import { endOfLine, startOfLine } from '../../../content/lines.ts';
import { countsByFolder } from '../../folder-counts.ts';
import type { Area, Searcher } from '../area.ts';
import { lineNumbering } from '../byte-text.ts';
import { OutOfTime } from '../deadline.ts';
import { showLine, type Found, type Result, type ResultPage } from '../results.ts';
import { longestTitle, Titles } from '../titles.ts';
import { Collection, type FileHits, type Output } from './collection.ts';
import type { Hit } from './line-matcher.ts';
import type { Pattern } from './pattern.ts';
import { placeOf, type FilePosition } from './scan.ts';

/** A match. What follows it is found wherever that is by then. */
export interface MatchKey extends FilePosition {
  page: number;
  line: number;
}

export interface MatchPosition {
  /** What the last page in path order ended with. */
  after?: MatchKey;
  /** For each file in the first page, if that was a share of each folder: the last match that it showed. */
  shared?: MatchKey[];
}

export interface MatchRequest {
  pattern: Pattern;
  output: Output;
  context: number;
  /** Whether a first page that is cut holds a share of each folder, and not the first matches. */
  isFair: boolean;
  position?: MatchPosition;
}

export interface Matches {
  page: ResultPage;
  total?: Found['total'];
  /** A note on how many matches each folder has, if a first page is cut. */
  byFolder?: string;
  next?: MatchPosition;
  /** Whether time ran out. */
  isLate: boolean;
}

/** A line, or a file. */
interface Item {
  file: FileHits;
  hit?: Hit;
  order: number;
}

/** No result takes less room. */
const leastResultBytes = 14;

/** Fills a page with the matching lines or files, in path order. */
export async function findMatches(
  searcher: Searcher,
  areas: readonly Area[],
  request: MatchRequest,
  makePage: (reservedBytes?: number) => ResultPage,
): Promise<Matches> {
  const { pattern, output, context, position } = request;
  const { after, shared } = position ?? {};
  const { limit, bytes } = makePage().budget;
  const most = Math.min(limit, Math.max(1, Math.floor(bytes / leastResultBytes)));
  const isFair = request.isFair && !position;
  const collection = new Collection({
    output,
    needsContext: output === 'lines' && context > 0,
    most,
    surveys: !position,
    samples: isFair,
    isShown: shownBy([...(shared ?? []), ...(after ? [after] : [])], output),
  });
  const ending = await collection.fill(searcher, areas, pattern, { first: after });
  const { files } = collection;
  const isLate = ending.is === 'late';
  const searched = isLate && ending.through ? { ...ending.through, page: Infinity, line: Infinity } : undefined;
  const isMidFile =
    isLate && files.length > 0 && (!searched || isPast(placeOf(files.at(-1)!.candidate), searched, areas));
  // A file's count is shown only when it is whole.
  const whole = isMidFile && output === 'count' ? files.slice(0, -1) : files;

  let count = 0;
  const byFile = whole.map((file): Item[] =>
    output === 'lines' ? file.hits.map((hit) => ({ file, hit, order: count++ })) : [{ file, order: count++ }],
  );
  const titles = new Titles(searcher);

  let filled = count > most ? undefined : fillPage(byFile.flat(), makePage(), request, titles);
  const isCut = !filled || filled.shown.length < count;
  const isPartial = isLate || files.some((file) => file.isPartial);
  const byFolder =
    isCut && !position && (isFair || !isPartial) ? noteOnFolders(files, searcher, output, bytes / 4) : '';
  if (!filled || (isCut && !position)) {
    const taken = isFair ? fairly(byFile) : byFile.flat();
    filled = fillPage(taken, makePage(Buffer.byteLength(byFolder)), request, titles);
  }
  const { page, shown } = filled;
  const keys = await finish(filled, titles);

  const hasTotal = !position && (isCut || output === 'count');
  const total = {
    ...collection.total,
    ...(output === 'files' && { lines: undefined }),
    ...(isPartial && { at_least: true }),
  };

  const matches = { page, total: hasTotal ? total : undefined, byFolder, isLate };
  if (isCut && isFair) return { ...matches, next: { shared: keys } };
  if (!isCut && !isLate) return matches;
  const last = isCut || (isMidFile && output !== 'count' && shown.length > 0) ? keys.at(-1) : searched;
  if (!last) throw new OutOfTime();
  return { ...matches, next: { after: last, shared } };
}

function fairly(byFile: readonly Item[][]): Iterable<Item> {
  const files = byFile.map((items) => ({ path: withSlashes(items[0]!.file.path), items }));
  return partsInFairOrder(
    files,
    ({ path }) => path,
    ({ items }) => items,
  );
}

function noteOnFolders(files: readonly FileHits[], { guard }: Searcher, output: Output, room: number): string {
  const countOf = (group: FileHits[]): string =>
    `${group.reduce((sum, { count }) => sum + count, 0)}${group.some((file) => file.isPartial) ? '+' : ''}`;
  const counts = countsByFolder(files, ({ path }) => guard.show(path), countOf);
  return counts.includes(', ')
    ? abridge(`Matching ${output === 'files' ? 'files' : 'lines'} by folder: ${counts}.`, room)
    : '';
}

/** Makes the test of a hit that an earlier page has shown. */
function shownBy(keys: readonly MatchKey[], output: Output): (hit: Hit) => boolean {
  if (keys.length === 0) return () => false;
  const lineOf = lineNumbering();
  const byFile = new Map(keys.map((key) => [`${key.area}\0${key.file}`, key]));
  return ({ chunk, start }) => {
    const { candidate, page = 0 } = chunk;
    const key = byFile.get(`${candidate.area.target.path}\0${candidate.file}`);
    if (!key) return false;
    return output !== 'lines' || page < key.page || (page === key.page && lineOf(chunk, start) <= key.line);
  };
}

function isPast(a: FilePosition, b: FilePosition, areas: readonly Area[]): boolean {
  const rankOf = (place: FilePosition): number => areas.findIndex(({ target }) => target.path === place.area);
  return a.area === b.area ? a.file > b.file : rankOf(a) > rankOf(b);
}

interface Filled {
  page: ResultPage;
  shown: (Item & { result: Result })[];
}

/** Stands for a title that is still to be read, and keeps its room. */
const pendingTitle = '?'.repeat(longestTitle + 3);

function fillPage(items: Iterable<Item>, page: ResultPage, { output, context }: MatchRequest, titles: Titles): Filled {
  const shown: Filled['shown'] = [];
  for (const item of items) {
    const { file, hit } = item;
    const result = hit
      ? lineResult(file.path, hit, context)
      : { path: file.path, ...(output === 'count' && { count: file.count }) };
    const near = hit && titles.near(hit);
    if (near?.isCut || near?.names[0]) result.title = near.isCut ? pendingTitle : near.names[0];
    if (!page.add(result)) break;
    shown.push({ file, hit, order: item.order, result });
  }
  return { page, shown };
}

/** Puts a page in path order, in which lines are cheap to number, and reads the titles that are left. */
async function finish({ page, shown }: Filled, titles: Titles): Promise<MatchKey[]> {
  const lineOf = lineNumbering();
  const keys = shown
    .sort((a, b) => a.order - b.order)
    .map(({ file, hit, result }, at) => {
      if (hit) result.line = lineOf(hit.chunk, hit.start);
      page.results[at] = result;
      const place = placeOf(file.candidate);
      return { area: place.area, file: place.file, page: result.page ?? 0, line: result.line ?? 0 };
    });
  const pending = shown.filter(({ result }) => result.title === pendingTitle);
  for (const [at, [title]] of (await titles.around(pending.map(({ hit }) => hit!))).entries())
    pending[at]!.result.title = title;
  return keys;
}

function lineResult(path: string, { chunk, start, end, at }: Hit, context: number): Result {
  const { text, page, label } = chunk;
  const result: Result = { path, line: 0, snippet: showLines(text, start, end, at) };
  if (page !== undefined) result.page = page;
  if (label) result.label = label;
  if (context === 0) return result;

  const [before, after]: [string[], string[]] = [[], []];
  for (let to = start - 1; to >= 0 && before.length < context;) {
    const from = startOfLine(text, to);
    before.unshift(showLine(text, from, to));
    to = from - 1;
  }
  const isWhole = result.snippet!.split('\n').length <= limits.matchLines;
  for (let from = end + 1; isWhole && from < text.length && after.length < context;) {
    const to = endOfLine(text, from);
    after.push(showLine(text, from, to));
    from = to + 1;
  }
  return { ...result, before, after };
}

function showLines(text: string, start: number, end: number, at: number): string {
  const lines: string[] = [];
  for (let from = start; from <= end; from = endOfLine(text, from) + 1) {
    if (lines.length === limits.matchLines) return `${lines.join('\n')}\n…`;
    lines.push(showLine(text, from, Math.min(end, endOfLine(text, from)), Math.max(from, at)));
  }
  return lines.join('\n');
}

import { Budget } from '../../base/budget.ts';
import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { limits, SECOND } from '../../base/limits.ts';
import { abridge } from '../../base/text.ts';
import { Omissions } from '../omissions.ts';
import { hintOnCase } from '../other-case.ts';
import type { Call } from '../tool.ts';
import { selectAreas, type Area, type Needs, type SearchedFiles, type Searcher } from './area.ts';
import { Deadline, OutOfTime } from './deadline.ts';
import { HeadStart } from './exact/head-start.ts';
import type { Output } from './exact/collection.ts';
import { findMatches, type MatchPosition } from './exact/matches.ts';
import { namedCodec } from '../../content/codec.ts';
import { globSeparator } from '../../policy/selector.ts';
import { compileMultiline, compilePattern, compileTyped, forEncoding, spansLines } from './exact/pattern.ts';
import { InvalidRegex } from './exact/ripgrep.ts';
import { findFileNames } from './ranked/file-names.ts';
import { rank } from './ranked/rank.ts';
import { symbolIn } from './ranked/words.ts';
import { ResultPage, sharesLines, type Found, type Mode, type Result } from './results.ts';

export interface SearchRequest extends SearchedFiles {
  query: string;
  mode: Mode | 'auto';
  ignore_case?: boolean;
  whole_word?: boolean;
  multiline?: boolean;
  context?: number;
  output: Output;
  limit?: number;
}

/** Where a page starts: after a key in path order, or with the best results not yet shown. */
export type Position =
  | ({ mode: 'literal' | 'regex' } & MatchPosition)
  | { mode: 'ranked' | 'filename'; shown: string[] };

export interface SearchAnswer extends Found {
  cut?: string;
  next?: Position;
  notes?: string[];
}

/** Kept for the total and the like. */
const spareBytes = 100;
const relatedPassages = 3;
/** Matches that are in hand do not wait for more files than this to be indexed. */
const mostFilesAwaited = 3000;
const seconds = limits.searchMs / SECOND;

/** One call of the search tool. */
export class Search {
  readonly #notes: string[] = [];
  readonly #searched = new Set<Area>();
  #selected: readonly Area[] | undefined;
  #hasNotedIgnored = false;

  constructor(
    private readonly searcher: Searcher,
    private readonly request: SearchRequest,
    private readonly budget: number,
  ) {}

  async run(position: Position | undefined): Promise<SearchAnswer> {
    try {
      const answer = await this.#answer(position);
      if (!position && answer.results.length === 0) {
        this.#noteIgnored();
        this.#notes.push(...hintsFor(this.request, this.#selected ?? [], this.searcher));
      }
      const notes = [...this.#notes, ...this.searcher.omissions.notes()];
      return notes.length > 0 ? { ...answer, notes } : answer;
    } catch (error) {
      if (!(error instanceof OutOfTime)) throw error;
      throw new ScopeError(
        'timeout',
        `The search took over ${seconds} s. Narrow it with \`path\` or \`glob\`, or simplify it.`,
      );
    } finally {
      for (const { index, isIndexed } of this.#searched) if (isIndexed) index.update();
    }
  }

  #answer(position: Position | undefined): Promise<SearchAnswer> {
    if (position)
      return 'shown' in position ? this.#ranked(position.mode, position.shown) : this.#exact(position.mode, position);
    const { mode, query } = this.request;
    if (mode === 'auto') return this.#auto(query);
    return mode === 'literal' || mode === 'regex' ? this.#exact(mode) : this.#ranked(mode);
  }

  async #auto(query: string): Promise<SearchAnswer> {
    const isFinal = (answer: SearchAnswer): boolean => answer.results.length > 0 || answer.cut !== undefined;

    // A definition is not written with its qualifiers, so it is not among the matches.
    const isQualified = (symbolIn(query)?.length ?? 0) > 1;
    const wantsPassages =
      this.request.output === 'lines' && !spansLines(query) && (isQualified || /[\p{L}\d]\s+\p{L}/u.test(query));
    const answer = await this.#exact('literal', undefined, wantsPassages ? this.budget * 0.75 : this.budget);
    if (isFinal(answer))
      return wantsPassages && answer.results.length > 0
        ? { ...answer, related: await this.#related(answer.results) }
        : answer;
    const tried = ['as literal text'];
    if (/[\\.+*?()|[\]{}^$]/.test(query)) {
      const asRegex = await this.#exact('regex').catch((error) =>
        error instanceof InvalidRegex ? error : Promise.reject(error),
      );
      if (!(asRegex instanceof InvalidRegex) && isFinal(asRegex)) {
        this.#notes.push('No match as literal text; these match it as a regex.');
        return asRegex;
      }
      tried.push(asRegex instanceof InvalidRegex ? `(nor is it a valid regex: ${asRegex.fault})` : 'or as a regex');
    }
    // These ask whether or where the very text occurs, so a near miss would read as a hit.
    if (this.request.output !== 'lines' || this.request.whole_word) return answer;

    const why = `No match ${tried.join(' ')}`;
    this.#noteIgnored();
    const ranked = await this.#ranked('ranked', [], symbolIn(query) ? relatedPassages : limits.rankedPerPage);
    // The line that tells of a cut comes first, and must not read as if there were matches.
    if (ranked.cut) return { ...ranked, cut: `${why}; these are the nearest passages, and ${ranked.cut}` };
    this.#notes.push(
      ranked.results.length > 0
        ? `${why}; these are the nearest passages, best first.`
        : `${why}, and no passage has its words.`,
    );
    return ranked;
  }

  #noteIgnored(): void {
    if (!this.#selected || this.#hasNotedIgnored) return;
    this.#hasNotedIgnored = true;
    const selections = this.#selected.map(({ selection }) => selection);
    this.searcher.omissions.addIgnored(selections, { glob: this.#selected[0]?.glob, depth: Infinity });
  }

  /** The room that the notes known so far will take. */
  get #noteBytes(): number {
    return Buffer.byteLength(this.searcher.omissions.notes().join(''));
  }

  async #areas(mode: Mode, sieveFor?: Needs['sieveFor']): Promise<Area[]> {
    const needs = { toIndex: mode === 'ranked', byName: mode === 'filename', isFirst: !this.#selected, sieveFor };
    const areas = await selectAreas(this.searcher, this.request, needs);
    this.#selected = areas;
    if (mode !== 'filename') for (const area of areas) this.#searched.add(area);
    return areas;
  }

  async #exact(mode: 'literal' | 'regex', position?: MatchPosition, budget = this.budget): Promise<SearchAnswer> {
    const {
      query,
      output,
      limit,
      context = 0,
      ignore_case: ignoreCase = false,
      whole_word: wholeWord = false,
    } = this.request;
    const { guard, codec, deadline } = this.searcher;
    const { multiline = spansLines(query) || (mode === 'regex' && /(?<!\\)(?:\\\\)*\\n(?![^[]*\])/.test(query)) } =
      this.request;
    const compile = multiline
      ? compileMultiline
      : mode === 'literal' && this.request.mode === 'auto'
        ? compileTyped
        : compilePattern;
    const typed = compile(query, { regex: mode === 'regex', ignoreCase, wholeWord });
    const pattern = codec ? forEncoding(typed, codec) : typed;
    const headStart = new HeadStart(pattern.filter ?? pattern, deadline);
    const isFair = limit === undefined;
    const { page, total, byFolder, next, isLate } = await this.#areas(mode, headStart.sieveFor.bind(headStart))
      .then((areas) => {
        const room = budget - spareBytes - this.#noteBytes;
        const makePage = (bytes = 0): ResultPage =>
          new ResultPage(guard, new Budget(room - bytes, limit, limits.matchesPerPage));
        return findMatches(this.searcher, areas, { pattern, output, context, isFair, position }, makePage);
      })
      .finally(() => headStart.close());
    const answer = { mode, results: page.results, ...(total && { total }) };
    if (page.lostContext) this.#notes.push('Some context was left out to fit the reply.');
    if (byFolder) this.#notes.push(byFolder);
    if (!next) return answer;
    const why = isLate
      ? `the search stopped after ${seconds} s`
      : isFair && !position
        ? 'more matches follow; these are a share of each folder'
        : 'more matches follow';
    return { ...answer, cut: `${why}. Narrow with path or glob, or pass`, next: { mode, ...next } };
  }

  async #ranked(
    mode: 'ranked' | 'filename',
    shown: readonly string[] = [],
    usual = limits.rankedPerPage,
  ): Promise<SearchAnswer> {
    const { query, output } = this.request;
    if (output === 'count')
      throw invalidRequest(`A ${mode} search has no count. Drop \`output\`, or use mode literal or regex.`);
    if (this.searcher.codec && mode === 'ranked')
      this.#notes.push('Files in that `encoding` are ranked by their ASCII words only.');
    const areas = await this.#areas(mode);
    const all = await (mode === 'ranked' ? rank : findFileNames)(this.searcher, areas, query);
    const room = new Budget(this.budget - spareBytes - this.#noteBytes, this.request.limit, usual);
    const page = new ResultPage(this.searcher.guard, room);
    const seen = new Set(shown);
    for (const found of all.slice(0, limits.rankedResults)) {
      const result = output === 'files' ? { path: found.path, score: found.score } : found;
      const key = JSON.stringify([result.path, result.page, result.line]);
      if (seen.has(key)) continue;
      if (!page.add(result))
        return {
          mode,
          results: page.results,
          cut: 'weaker results follow. For them, pass',
          next: { mode, shown: [...seen] },
        };
      seen.add(key);
    }
    const isCapped = all.length > limits.rankedResults;
    return {
      mode,
      results: page.results,
      ...(isCapped && { cut: `only the best ${limits.rankedResults} are ranked. Add to the query.` }),
    };
  }

  async #related(matches: readonly Result[]): Promise<Result[]> {
    const unindexed = [...this.#searched].flatMap(({ shards }) => shards.filter(({ indexed }) => !indexed));
    const isSifted = [...this.#searched].some(({ selection }) => selection.sifted);
    if (isSifted || unindexed.reduce((sum, { files }) => sum + files.length, 0) > mostFilesAwaited) {
      this.#notes.push('These files are not indexed yet, so no passages were ranked. Mode ranked waits for them.');
      return [];
    }
    const page = new ResultPage(this.searcher.guard, new Budget(this.budget * 0.25, relatedPassages));
    try {
      const passages = await rank(this.searcher, await this.#areas('ranked'), this.request.query);
      passages
        .filter((passage) => !matches.some((match) => sharesLines(match, passage)))
        .every((each) => page.add(each));
    } catch (error) {
      // The matches are the answer, and stand without these.
      if (!(error instanceof OutOfTime)) throw error;
    }
    return page.isOverfull ? [] : page.results;
  }
}

/** Why a search may have found nothing, other than that the text is not there. */
function hintsFor(
  { query, glob }: SearchedFiles & { query: string },
  areas: readonly Area[],
  { hasReadDocument }: Searcher,
): string[] {
  if (glob !== undefined && !areas.some((area) => area.hasFile()))
    return [
      hintOnCase(
        areas.map(({ selection }) => selection),
        areas[0]?.glob,
      ) ??
        `The glob "${abridge(glob.replaceAll(globSeparator, ', '), 60)}" matches no file. It is relative to \`path\`; write alternatives as *.{go,md}.`,
    ];
  return hasReadDocument && /\S\s+\S/.test(query)
    ? ['A match lies within one line, and a document may break a phrase anywhere. Try fewer words, or mode ranked.']
    : [];
}

export function searcherFor({ guard, signal, rootOf, runtime }: Call<unknown>, encoding?: string): Searcher {
  const codec = encoding === undefined ? undefined : namedCodec(encoding);
  return {
    codec: codec?.name === 'utf-8' ? undefined : codec,
    guard,
    signal,
    rootOf,
    runtime,
    deadline: new Deadline(signal),
    omissions: new Omissions(guard, 'searched'),
  };
}

import { limits } from '../../../base/limits.ts';
import { comparePaths } from '../../../base/relative-paths.ts';
import type { Area, Searcher } from '../area.ts';
import type { Candidate } from '../candidate.ts';
import type { Hit } from './line-matcher.ts';
import type { Pattern } from './pattern.ts';
import { sample, Sampling } from './sampling.ts';
import { scan, type Collector, type Ending, type FilePosition, type Stretch } from './scan.ts';

export type Output = 'lines' | 'files' | 'count';

export interface FileHits {
  candidate: Candidate;
  path: string;
  /** The first of them, as many as a page could show. */
  hits: Hit[];
  count: number;
  /** Whether matches after these were passed over, in this file or in a folder around it. */
  isPartial?: boolean;
}

export interface Wanted {
  output: Output;
  needsContext: boolean;
  /** The most items that a page can hold. */
  most: number;
  /** Whether to go on past a full page, for the totals. */
  surveys: boolean;
  /** Whether to go on from there, for a share of each folder. */
  samples: boolean;
  isShown(hit: Hit): boolean;
}

/** The hits of one page and one more, in path order; or those of a survey. */
export class Collection implements Collector {
  readonly files: FileHits[] = [];
  readonly total = { lines: 0, files: 0 };
  readonly firstOfFile: boolean;
  readonly needsContext: boolean;
  wanted: number;
  skipsTo: FilePosition | undefined;
  readonly #sampling = new Sampling();
  /** What is being scanned, and then what is to be scanned next. */
  #stretch: Stretch | undefined;

  constructor(private readonly request: Wanted) {
    this.firstOfFile = request.output === 'files';
    this.needsContext = request.needsContext;
    this.wanted = Math.min(this.#countsAll ? Infinity : request.most + 1, 2000);
  }

  get #countsAll(): boolean {
    return this.request.surveys && this.request.output === 'count';
  }

  async fill(
    searcher: Searcher,
    areas: readonly Area[],
    pattern: Pattern,
    from: { first?: FilePosition },
  ): Promise<Ending> {
    let ending: Ending = { is: 'complete' };
    for (this.#stretch = from; this.#stretch && ending.is !== 'late';) {
      this.skipsTo = undefined;
      ending = await scan(searcher, areas, pattern, this, this.#stretch);
      if (ending.is === 'complete') this.#stretch = this.#nextStretch();
    }
    this.files.sort(
      ({ candidate: a }, { candidate: b }) =>
        areas.indexOf(a.area) - areas.indexOf(b.area) || comparePaths(a.file, b.file),
    );
    return ending;
  }

  #nextStretch(): Stretch | undefined {
    return this.request.samples && !this.#hasSampledEnough ? this.#sampling.next() : undefined;
  }

  /** Passes over the rest of a file and of the folders around it. Says whether the scan that is under way can do that. */
  #jumpFrom(file: FileHits): boolean {
    const now = this.#stretch!;
    file.isPartial = this.request.surveys;
    this.wanted = sample.files;
    this.#sampling.stopAt(file.candidate);
    const { first, before } = (this.#stretch = this.#nextStretch()) ?? {};
    const isAhead = first?.area === file.candidate.area.target.path && first.file > file.candidate.file;
    if (isAhead && before === now.before) this.skipsTo = first;
    return isAhead && before === now.before;
  }

  /** In a folder of very many files, each is an entry with a sample of its own. */
  get #hasSampledEnough(): boolean {
    return this.total.files > this.request.most + 2 * limits.countedFiles;
  }

  add(hit: Hit): boolean {
    const { output, most, surveys, samples } = this.request;
    const { candidate } = hit.chunk;
    let file = this.files.at(-1);
    if (this.request.isShown(hit) || (file?.candidate === candidate && output === 'files')) return true;
    const isNewFile = file?.candidate !== candidate;
    if (file?.candidate !== candidate) {
      this.files.push((file = { candidate, path: candidate.area.filter.spelled(candidate.file), hits: [], count: 0 }));
      this.total.files++;
    }
    const items = output === 'lines' ? this.total.lines + 1 : this.total.files;
    // A count of many files must not hold the text of each.
    const isKept = output === 'lines' && file.count <= most;
    if (isKept) file.hits.push(hit);
    file.count++;
    this.total.lines++;
    const hasRoom = this.#sampling.add(candidate, isNewFile);
    if (items <= most || this.#countsAll) return true;
    const isPastLimit = this.total.files > limits.countedFiles || this.total.lines > limits.countedLines;
    return (surveys && (!isPastLimit || (samples && hasRoom && !this.#hasSampledEnough))) || this.#jumpFrom(file);
  }
}

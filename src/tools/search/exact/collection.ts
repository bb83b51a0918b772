import { limits } from '../../../base/limits.ts';
import { join } from '../../../base/relative-paths.ts';
import type { Area, Searcher } from '../area.ts';
import type { Candidate } from '../candidate.ts';
import type { Hit } from './line-matcher.ts';
import type { Pattern } from './pattern.ts';
import { scan, type Collector, type Ending, type FilePosition } from './scan.ts';

export type Output = 'lines' | 'files' | 'count';

export interface FileHits {
  candidate: Candidate;
  path: string;
  /** The first of them, as many as a page could show. */
  hits: Hit[];
  count: number;
  /** Whether matches after these were passed over, in this file or in its top folder. */
  isPartial?: boolean;
}

export interface Wanted {
  output: Output;
  needsContext: boolean;
  /** The most items that a page can hold. */
  most: number;
  /** Whether to go on past a full page, for the totals and for a share of each folder. */
  surveys: boolean;
  isShown(hit: Hit): boolean;
}

/** Past the limit of a survey, each top folder gives only this many hits, and only this many folders do. */
const sample = { hits: 10, folders: 40 };

/** The hits of one page and one more, in path order; or those of a survey. */
export class Collection implements Collector {
  readonly files: FileHits[] = [];
  readonly total = { lines: 0, files: 0 };
  readonly firstOfFile: boolean;
  readonly needsContext: boolean;
  wanted: number;
  #topFolder = { place: undefined as FilePosition | undefined, hits: 0 };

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
    let ending = await scan(searcher, areas, pattern, this, from);
    for (let left = sample.folders; this.request.surveys && ending.is === 'full'; left--) {
      this.files.at(-1)!.isPartial = true;
      if (left === 0) break;
      this.wanted = sample.hits;
      ending = await scan(searcher, areas, pattern, this, { first: this.#topFolder.place });
    }
    return ending;
  }

  add(hit: Hit): boolean {
    const { output, most, surveys } = this.request;
    const { candidate } = hit.chunk;
    let file = this.files.at(-1);
    if (this.request.isShown(hit) || (file?.candidate === candidate && output === 'files')) return true;
    if (file?.candidate !== candidate) {
      this.files.push((file = { candidate, path: candidate.area.filter.spelled(candidate.file), hits: [], count: 0 }));
      this.total.files++;
      const place = pastTopFolder(candidate);
      const last = this.#topFolder.place;
      if (place.file !== last?.file || place.area !== last.area) this.#topFolder = { place, hits: 0 };
    }
    const items = output === 'lines' ? this.total.lines + 1 : this.total.files;
    // A count of many files must not hold the text of each.
    const isKept = output === 'lines' && file.count <= most;
    if (isKept) file.hits.push(hit);
    file.count++;
    this.total.lines++;
    this.#topFolder.hits++;
    if (items <= most || this.#countsAll) return true;
    const isPastLimit = this.total.files > limits.surveyedFiles || this.total.lines > 10 * limits.surveyedFiles;
    return surveys && (!isPastLimit || this.#topFolder.hits < sample.hits);
  }
}

/** The first place after the file, or after the folder at the top of its area that holds it. */
function pastTopFolder({ area, file }: Candidate): FilePosition {
  const [top, below] = area.filter.relative(file).split('/', 2);
  // `0` is the character after `/`.
  return { area: area.target.path, file: below === undefined ? `${file}\0` : `${join(area.filter.start, top!)}0` };
}

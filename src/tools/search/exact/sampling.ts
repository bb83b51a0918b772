import { join } from '../../../base/relative-paths.ts';
import type { Candidate } from '../candidate.ts';
import type { Stretch } from './scan.ts';

/** What one entry of a folder gives, be it a file or a whole subfolder. */
export const sample = { hits: 10, files: 3 };
/** A search jumps ahead this often in all, and within the top folders only while it has made few jumps. */
const mostJumps = { atTop: 40, deeper: 12 };

/**
 * Where a search goes on once it has more matches than it cares to count: past the top folder that it is in, again and
 * again, and then past subfolders. The route follows from the matches alone, so no index or denied file has a say in it.
 */
export class Sampling {
  /** What has been jumped over, by the depth of the folder in whose entries it lies. */
  readonly #rests: Stretch[][] = [];
  #jumps = 0;
  #depth = 0;
  #entry = { path: '', area: '', hits: 0, files: 0 };

  /** Says whether the entry that holds a match may give more. */
  add(candidate: Candidate, isNewFile: boolean): boolean {
    if (isNewFile) {
      const { area } = candidate;
      const path = entryOf(candidate, this.#depth);
      if (path !== this.#entry.path || area.target.path !== this.#entry.area)
        this.#entry = { path, area: area.target.path, hits: 0, files: 0 };
      this.#entry.files++;
    }
    return ++this.#entry.hits < sample.hits && this.#entry.files < sample.files;
  }

  /** Notes that the last scan stopped in a file. */
  stopAt(candidate: Candidate): void {
    const { filter, target } = candidate.area;
    const names = namesOf(candidate);
    let folder = filter.start;
    for (const [depth, name] of names.entries()) {
      // `0` is the character after `/`.
      const file = depth === names.length - 1 ? `${candidate.file}\0` : `${join(folder, name)}0`;
      const rest = { first: { area: target.path, file }, before: depth > 0 ? `${folder}0` : undefined };
      if (depth >= this.#depth) (this.#rests[depth] ??= []).push(rest);
      folder = join(folder, name);
    }
  }

  next(): Stretch | undefined {
    while (this.#rests[this.#depth]?.length === 0) this.#depth++;
    const most = this.#depth === 0 ? mostJumps.atTop : mostJumps.deeper;
    return this.#jumps++ < most ? this.#rests[this.#depth]?.shift() : undefined;
  }
}

/** The start of a file's path, through the name at a depth. */
function entryOf({ area, file }: Candidate, depth: number): string {
  const path = area.filter.relative(file);
  let end = path.indexOf('/');
  for (let above = 0; above < depth && end !== -1; above++) end = path.indexOf('/', end + 1);
  return end === -1 ? path : path.slice(0, end);
}

function namesOf({ area, file }: Candidate): string[] {
  return area.filter.relative(file).split('/');
}

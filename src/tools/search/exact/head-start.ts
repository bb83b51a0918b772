import { availableParallelism } from 'node:os';
import { fastPath } from '../../../base/fast-path.ts';
import type { Readable } from '../../../guard/checked-path.ts';
import { platform } from '../../../system/platform.ts';
import type { Area } from '../area.ts';
import { isDocument, type Candidate } from '../candidate.ts';
import type { Deadline } from '../deadline.ts';
import type { Pattern } from './pattern.ts';
import { Ripgrep } from './ripgrep.ts';

/**
 * The first search of a root must wait for its catalog, which one core builds. Meanwhile, on the other cores, ripgrep
 * walks the folder and names files that have no match. Its ignore rules are not quite git's, and need not be: the
 * catalog still says which files count, and any that ripgrep has not cleared by then is searched as usual.
 */
export class HeadStart {
  readonly #walks = new Map<string, { ripgrep: Ripgrep; output: Buffer[] }>();

  constructor(
    private readonly pattern: Pattern,
    private readonly deadline: Deadline,
  ) {}

  begin(folder: Readable): void {
    const threads = availableParallelism() - 1;
    // ripgrep would download each placeholder that it meets.
    if (threads === 0 || platform.hasPlaceholders || !fastPath('head-start', () => true)) return;
    const [ripgrep, output] = [new Ripgrep(this.pattern, this.deadline), [] as Buffer[]];
    this.#walks.set(folder.real, { ripgrep, output });
    // Whatever goes wrong, the search proper meets it again and reports it.
    ripgrep.clearBelow(folder, threads, output).catch(() => {});
  }

  /** Ends the walk of an area, and gives the test of a file that it has cleared. */
  finish(area: Area): (candidate: Candidate) => boolean {
    const walk = this.#walks.get(area.target.real);
    if (!walk) return () => false;
    walk.ripgrep.close();
    // The last name may be cut short, and one that is not UTF-8 must not pass for another that it decodes to.
    const cleared = new Set(Buffer.concat(walk.output).toString().split('\0').slice(0, -1));
    return (candidate) => {
      const file = area.filter.relative(candidate.file);
      return cleared.has(file) && !file.includes('\uFFFD') && !isDocument(candidate);
    };
  }

  close(): void {
    for (const { ripgrep } of this.#walks.values()) ripgrep.close();
  }
}

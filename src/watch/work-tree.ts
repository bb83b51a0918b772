import path from 'node:path';
import { childOf, withSlashes } from '../base/paths.ts';
import { IgnoreRules } from './ignore-rules.ts';
import { limits } from './limits.ts';
import { StampedFile, startOf } from './stamp.ts';

export function readIgnoreFile(real: string): string {
  return startOf(real, limits.ignoreFileBytes).toString();
}

/** What git knows of a tree besides its `.gitignore` files. */
export class WorkTree {
  readonly ignoreCase = false;
  readonly rules: IgnoreRules;
  readonly #exclude: StampedFile;
  #isStale = false;

  private constructor(
    real: string,
    private readonly isTop: boolean,
  ) {
    const exclude = childOf(real, '.git/info/exclude');
    this.#exclude = new StampedFile(exclude);
    this.rules = new IgnoreRules(this, undefined, withSlashes(path.join(real, '/')), readIgnoreFile(exclude));
  }

  static open(real: string, isTop: boolean): Promise<WorkTree> {
    return Promise.resolve(new WorkTree(real, isTop));
  }

  isCurrent(isTop: boolean): boolean {
    return isTop === this.isTop && !this.#isStale;
  }

  haveRulesChanged(): boolean {
    return (this.#isStale ||= this.#exclude.hasChanged());
  }

  hasIndexChanged(): boolean {
    return false;
  }

  tracks(_path: string, _isFolder: boolean): Promise<boolean> {
    return Promise.resolve(false);
  }
}

import { IgnorePattern } from './ignore-pattern.ts';

/** One file of ignore patterns. */
export class IgnoreFile {
  readonly #patterns: IgnorePattern[];
  /** All their name filters in one. That test costs a hundredth of trying each pattern, and most names stop here. */
  readonly #couldMatch: RegExp;

  constructor(
    readonly text: string,
    ignoreCase: boolean,
  ) {
    this.#patterns = text
      .replace(/^\uFEFF/, '')
      .split(/\r?\n|\r$/)
      .filter((line) => !/^(#|!?\/? *$)/.test(line))
      .map((line) => new IgnorePattern(line, ignoreCase));
    const [starts, others]: [string[], string[]] = [['(?!)'], []];
    for (const { nameFilter } of this.#patterns) {
      if (nameFilter.startsWith('^')) starts.push(nameFilter.slice(1));
      else others.push(nameFilter);
    }
    this.#couldMatch = new RegExp([`^(?:${starts.join('|')})`, ...others].join('|'), ignoreCase ? 'is' : 's');
  }

  /**
   * What the last matching pattern says of a path itself, if one matches. The folders above it are the caller's to
   * judge, since a deeper file may have brought back one that this file excludes.
   */
  verdict(folder: string, name: string, isFolder: boolean): boolean | undefined {
    if (!this.#couldMatch.test(name)) return undefined;
    const last = this.#patterns.findLast((pattern) => pattern.matches(folder, name, isFolder));
    return last && !last.isNegated;
  }
}

import { anyNamePasses } from '../../base/name-filters.ts';
import { IgnorePattern } from './ignore-pattern.ts';
import type { TrackedPaths } from './tracked-paths.ts';

/** The ignore files that apply in a folder, as a chain from the one that counts most to the one that counts least. */
export class IgnoreRules {
  readonly #file: IgnoreFile;

  constructor(
    /** What all the rules of one work tree share. */
    readonly workTree: { tracked: TrackedPaths; ignoreCase: boolean },
    private readonly outer: IgnoreRules | undefined,
    /** The folder that the patterns start from. */
    private readonly prefix: string,
    text: string,
  ) {
    this.#file = new IgnoreFile(text, workTree.ignoreCase);
  }

  /** With one more file. Gives `before` if that is just this, so that a change of rules is a change of object. */
  with(prefix: string, text: string, before?: IgnoreRules): IgnoreRules {
    if (text === '') return this;
    const isSame = before?.outer === this && before.prefix === prefix && before.#file.text === text;
    return isSame ? before : new IgnoreRules(this.workTree, this, prefix, text);
  }

  /** Whether the rules exclude an entry of a folder that they do not exclude. */
  excludes(prefix: string, name: string, isFolder: boolean): boolean {
    const file = this.#file;
    const verdict = file.mayMatchAny(name) ? file.verdict(prefix.slice(this.prefix.length), name, isFolder) : undefined;
    return verdict ?? this.outer?.excludes(prefix, name, isFolder) ?? false;
  }

  /** False only if the rules exclude none of some names, which are joined by slashes. */
  mayExcludeAny(names: string): boolean {
    return this.#file.mayMatchAny(names) || (this.outer?.mayExcludeAny(names) ?? false);
  }
}

/** One file of ignore patterns. */
class IgnoreFile {
  readonly #patterns: IgnorePattern[];
  /** All their name filters in one. That test costs a hundredth of trying each pattern, and most names stop here. */
  readonly mayMatchAny: (names: string) => boolean;

  constructor(
    readonly text: string,
    ignoreCase: boolean,
  ) {
    this.#patterns = text
      .replace(/^\uFEFF/, '')
      .split(/\r?\n|\r$/)
      .filter((line) => !/^(#|!?\/? *$)/.test(line))
      .map((line) => new IgnorePattern(line, ignoreCase));
    const filters = this.#patterns.map(({ nameFilter }) => nameFilter);
    this.mayMatchAny = filters.length === 0 ? () => false : anyNamePasses(filters, ignoreCase ? 'is' : 's');
  }

  /**
   * What the last matching pattern says of a path itself, if one matches. The folders above it are the caller's to
   * judge, since a deeper file may have brought back one that this file excludes.
   */
  verdict(folder: string, name: string, isFolder: boolean): boolean | undefined {
    const last = this.#patterns.findLast((pattern) => pattern.matches(folder, name, isFolder));
    return last && !last.isNegated;
  }
}

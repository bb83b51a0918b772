import { IgnoreFile } from './ignore-file.ts';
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
    const verdict = this.#file.verdict(prefix.slice(this.prefix.length), name, isFolder);
    return verdict ?? this.outer?.excludes(prefix, name, isFolder) ?? false;
  }
}

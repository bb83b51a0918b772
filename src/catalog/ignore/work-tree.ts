import path from 'node:path';
import { childOf } from '../../base/paths.ts';
import { findRepository, repositoryAt } from '../../repo/repository.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import { StampedFile } from '../../system/stamped-file.ts';
import { prefixOf } from '../snapshot.ts';
import { IgnoreRules } from './ignore-rules.ts';
import { foldersAbove, readOuterRules, type OuterRules } from './outer-rules.ts';
import { TrackedPaths } from './tracked-paths.ts';

/** What git knows of a root, or of a repository in it, besides the `.gitignore` files inside. No watch covers it. */
export class WorkTree {
  /** Absent for a folder whose `.git` is no repository, at least not yet. */
  rules: IgnoreRules | undefined;
  readonly tracked = new TrackedPaths();
  readonly #inputs = new Map<string, StampedFile>();
  #isInDoubt = true;
  #hadGit = false;
  /** What `rules` were made from. They are kept while that is the same, since new rules are applied to the whole tree. */
  #source = '';

  constructor(
    private readonly real: string,
    /** The root's, for a repository below it. It checks the inputs that both have, such as the user's config. */
    private readonly outer: WorkTree | undefined,
  ) {}

  /** Whether `refresh` has work to do. */
  isInDoubt(): boolean {
    this.#isInDoubt ||= this.outer !== undefined && this.outer.#isInDoubt;
    for (const input of this.#inputs.values()) this.#isInDoubt ||= input.hasChanged();
    return this.#isInDoubt;
  }

  async refresh(hasGit: boolean, host: GitEnvironment): Promise<void> {
    if (!this.#isInDoubt && hasGit === this.#hadGit) return;
    const { real, outer } = this;
    this.#inputs.clear();
    const note = (file: string): void => {
      if (!outer || !outer.#inputs.has(file)) this.#inputs.set(file, new StampedFile(file));
    };
    // `git init` makes these in several steps.
    for (const name of hasGit && !repositoryAt(real) ? ['HEAD', 'objects', 'refs'] : [])
      note(path.join(real, '.git', name));
    const highest = outer ? real : (findRepository(real)?.top ?? path.parse(real).root);
    for (const folder of [...foldersAbove(real, highest), real]) note(childOf(folder, '.git'));

    const repository = outer ? repositoryAt(real) : findRepository(real);
    if (outer && !repository) this.#adopt(undefined);
    else {
      const found = await readOuterRules(real, repository, host, note);
      // A root is served for what is in it, even if the repository around it ignores it.
      const isShutOut = repository !== undefined && this.#excludesItself(found, repository.top);
      this.#adopt(isShutOut ? await readOuterRules(real, undefined, host, note) : found);
    }
    this.#hadGit = hasGit;
    this.#isInDoubt = false;
  }

  #adopt(found: OuterRules | undefined): void {
    const source = JSON.stringify([found?.git?.repository, found?.ignoreCase, found?.files]);
    if (source !== this.#source) this.rules = found && this.#chain(found);
    this.#source = source;
    this.tracked.use(found?.git, found?.ignoreCase ?? false);
  }

  #chain({ files, ignoreCase }: OuterRules): IgnoreRules {
    const none = new IgnoreRules({ tracked: this.tracked, ignoreCase }, undefined, '', '');
    return files.reduce((rules, { folder, text }) => rules.with(prefixOf(folder), text), none);
  }

  #excludesItself(found: OuterRules, top: string): boolean {
    const way = [...foldersAbove(this.real, top), this.real];
    return way.slice(1).some((folder, depth) => {
      const files = found.files.filter((file) => file.folder.length < folder.length);
      return this.#chain({ ...found, files }).excludes(prefixOf(way[depth]!), path.basename(folder), true);
    });
  }
}

import { firstIndex, type Entry } from '../../base/entries.ts';
import { toScopeError } from '../../base/errors.ts';
import type { Stamp } from '../../base/stamp.ts';
import type { Git } from '../../repo/git.ts';
import { indexStamp } from '../../repo/index-file.ts';
import { platform } from '../../system/platform.ts';
import { prefixOf } from '../snapshot.ts';

/** The paths in a repository's index. They matter only once a rule has excluded something, which may be tracked. */
export class TrackedPaths {
  #git: Git | undefined;
  #prefix = '';
  #ignoreCase = false;
  #paths: readonly string[] = [];
  #listing: { stamp: Stamp; paths: Promise<readonly string[]> } | undefined;

  /** With no git, nothing is tracked. */
  use(git: Git | undefined, ignoreCase: boolean): void {
    const prefix = git ? prefixOf(git.repository.top) : '';
    if (prefix !== this.#prefix || ignoreCase !== this.#ignoreCase) {
      this.#listing = undefined;
      this.#paths = [];
    }
    this.#git = git;
    this.#prefix = prefix;
    this.#ignoreCase = ignoreCase;
  }

  /** As of the last `catchUp`. A folder is tracked if anything in it is, or if it is a submodule. */
  has(folderPrefix: string, { name, type }: Entry): boolean {
    // Git works while the other folders are being read.
    if (!this.#listing) this.#list();
    const path = this.#fold(folderPrefix.slice(this.#prefix.length) + name);
    const firstFrom = (start: string): string | undefined =>
      this.#paths[firstIndex(this.#paths, (each) => each >= start)];
    return firstFrom(path) === path || (type === 'directory' && firstFrom(`${path}/`)?.startsWith(`${path}/`) === true);
  }

  /** Whether `has` may answer otherwise from now on. */
  async catchUp(): Promise<boolean> {
    if (!this.#listing) return false;
    this.#list();
    const before = this.#paths;
    this.#paths = await this.#listing.paths;
    return this.#paths !== before;
  }

  #list(): void {
    const git = this.#git;
    const stamp = git && indexStamp(git.repository);
    if (!stamp || stamp === this.#listing?.stamp) return;
    const paths = git.trackedPaths().then(
      (listed) => listed.map((path) => this.#fold(path)).sort(),
      (error: unknown) => {
        if (!git.host.signal?.aborted)
          git.host.runtime.warn(
            `Files that are tracked but ignored in ${git.repository.top} are left out. ${toScopeError(error).message}`,
          );
        return [];
      },
    );
    this.#listing = { stamp, paths };
  }

  /** On macOS git composes the names that the disk keeps decomposed. */
  #fold(path: string): string {
    const composed = platform.decomposesNames ? path.normalize('NFC') : path;
    return this.#ignoreCase ? composed.toLowerCase() : composed;
  }
}

import { stampOf } from '../../base/stamp.ts';
import { cleanBlobs, objectFormatOf, objectsStamp } from '../../repo/blobs.ts';
import { Git } from '../../repo/git.ts';
import type { Repository } from '../../repo/repository.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import { lstatOrNone } from '../../system/real-path.ts';

export type CleanBlobs = Awaited<ReturnType<typeof cleanBlobs>>;

/** A repository, as a place from which the old bytes of a file can be had. */
export class BlobStore {
  /** As of the last `update`. */
  isThere = true;
  #stamp: string | undefined;
  #tree: string | undefined;
  #committed = new Set<string>();

  private constructor(
    readonly repository: Repository,
    readonly format: string,
  ) {}

  /** Nothing if git cannot open it. */
  static async open(repository: Repository, host: GitEnvironment): Promise<BlobStore | undefined> {
    const git = await Git.open(repository, host).catch(() => undefined);
    return git && new BlobStore(repository, objectFormatOf(git));
  }

  /** Only what `HEAD` holds. A blob that is merely staged can be replaced and pruned while a program runs. */
  has(id: string): boolean {
    return this.#committed.has(id);
  }

  /** Brings `has` up to date. It never rejects: what git cannot tell is copied. */
  async update(host: GitEnvironment): Promise<void> {
    // Git locks HEAD in this folder whenever it moves it.
    const folder = lstatOrNone(this.repository.gitDirectory);
    this.isThere = folder !== undefined;
    const stamp = `${objectsStamp(this.repository, host)} ${folder && stampOf(folder)}`;
    if (stamp === this.#stamp) return;
    try {
      const git = await Git.open(this.repository, host);
      const tree = (await git.run(['rev-parse', '--quiet', '--verify', 'HEAD^{tree}'])).stdout.trim();
      // A partial clone lacks some of them. They are left out, and not fetched.
      const listing = ['rev-list', '--objects', '--no-object-names', '--missing=allow-any', tree];
      if (tree !== this.#tree) this.#committed = new Set(tree === '' ? [] : (await git.text(listing)).split('\n'));
      [this.#stamp, this.#tree] = [stamp, tree];
    } catch {
      [this.#stamp, this.#tree, this.#committed] = [undefined, undefined, new Set()];
    }
  }

  /** The files that the index vouches for, or nothing if git cannot tell. */
  clean(host: GitEnvironment): Promise<CleanBlobs | undefined> {
    return Git.open(this.repository, host)
      .then(cleanBlobs)
      .catch(() => undefined);
  }
}

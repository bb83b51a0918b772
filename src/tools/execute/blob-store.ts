import { sha256 } from '../../base/digest.ts';
import { childOf } from '../../base/paths.ts';
import { stampOf, type Stamp } from '../../base/stamp.ts';
import { objectFormatOf, objectsStamp } from '../../repo/blobs.ts';
import { Git } from '../../repo/git.ts';
import { indexStamp } from '../../repo/index-file.ts';
import type { Repository } from '../../repo/repository.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import { bytesIn } from '../../system/files.ts';
import { lstatOrNone } from '../../system/real-path.ts';

export type CleanBlobs = Map<string, { id: string; size: number }>;

/** Git must open each loose object for its size, and several wait for the disk no longer than one. */
const askers = 6;

/** A repository, as a place from which the old bytes of a file can be had. */
export class BlobStore {
  /** As of the last `update`. */
  isThere = true;
  #stamp: string | undefined;
  #tree: string | undefined;
  #committed = new Set<string>();
  #staged: { stamp: Stamp; digest: string } | undefined;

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

  /** Differs once HEAD, a ref or what is staged does. Nothing if git cannot tell. */
  async state(host: GitEnvironment): Promise<string | undefined> {
    try {
      const [git, stamp] = [await Git.open(this.repository, host), indexStamp(this.repository)];
      const [refs, staged] = await Promise.all([
        git.run(['show-ref', '--head']),
        // A mere `git status` writes the index too, so its stamp is not enough.
        this.#staged?.stamp === stamp ? this.#staged.digest : git.text(['ls-files', '-z', '--stage']).then(sha256),
      ]);
      this.#staged = { stamp, digest: staged };
      return sha256(`${bytesIn(childOf(this.repository.gitDirectory, 'HEAD'))?.toString()}${refs.stdout}${staged}`);
    } catch {
      return undefined;
    }
  }

  /** The files that the index vouches for, or nothing if git cannot tell. */
  clean(host: GitEnvironment): Promise<CleanBlobs | undefined> {
    return Git.open(this.repository, host)
      .then(cleanBlobs)
      .catch(() => undefined);
  }
}

/**
 * The blobs that the index vouches for, by their paths, so that a large tree need not be read. Git finds them clean and
 * has no filter for them. Its other conversion, of line ends, shows in the size, which the caller must compare.
 */
async function cleanBlobs(git: Git): Promise<CleanBlobs> {
  const config = { 'core.trustctime': 'true', 'core.checkStat': 'default' };
  const [staged, dirty] = await Promise.all([
    git.records(['ls-files', '-z', '-v', '--stage', '--', ':(attr:!filter !ident !working-tree-encoding)']),
    git.records(['diff-files', '-z', '--name-only', '--ignore-submodules'], { config }),
  ]);
  const ids = new Map<string, string>();
  for (const entry of staged) {
    // Any other letter marks a file that git does not look at.
    const [, id, relative] = /^H 100\d+ (\w+) 0\t(.*)$/s.exec(entry) ?? [];
    if (id) ids.set(relative!, id);
  }
  for (const relative of dirty) ids.delete(relative);
  const [all, share] = [[...ids.values()], Math.ceil(ids.size / askers)];
  const sizesOf = async (part: number): Promise<string[]> => {
    const input = [...all.slice(part * share, (part + 1) * share), ''].join('\n');
    return (await git.text(['cat-file', '--buffer', '--batch-check=%(objectsize)'], { input }))
      .split('\n')
      .slice(0, -1);
  };
  const sizes = (await Promise.all(Array.from({ length: askers }, (_, part) => sizesOf(part)))).flat();
  return new Map([...ids].map(([relative, id], index) => [relative, { id, size: Number(sizes[index]) }]));
}

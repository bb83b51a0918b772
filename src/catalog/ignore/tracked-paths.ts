import type { Entry } from '../../base/entries.ts';
import { toScopeError, unlessFailing } from '../../base/errors.ts';
import type { Stamp } from '../../base/stamp.ts';
import type { Git } from '../../repo/git.ts';
import { indexStamp, parseIndex } from '../../repo/index-file.ts';
import type { IndexFile } from '../../repo/index-format.ts';
import { platform } from '../../system/platform.ts';
import { prefixOf } from '../snapshot.ts';

/** Paths in the order of their bytes. A large index has too many to make a string of each. */
type SortedNames = Pick<IndexFile, 'length' | 'byteOfName'>;

const none: SortedNames = { length: 0, byteOfName: () => 0 };

/** The paths in a repository's index. They matter only once a rule has excluded something, which may be tracked. */
export class TrackedPaths {
  #git: Git | undefined;
  #prefix = '';
  #ignoreCase = false;
  #paths = none;
  #listing: { stamp: Stamp; paths: SortedNames | Promise<SortedNames> } | undefined;

  /** With no git, nothing is tracked. */
  use(git: Git | undefined, ignoreCase: boolean): void {
    const prefix = git ? prefixOf(git.repository.top) : '';
    if (prefix !== this.#prefix || ignoreCase !== this.#ignoreCase) {
      this.#listing = undefined;
      this.#paths = none;
    }
    this.#git = git;
    this.#prefix = prefix;
    this.#ignoreCase = ignoreCase;
  }

  /** As of the last `catchUp`. A folder is tracked if anything in it is, or if it is a submodule. */
  has(folderPrefix: string, { name, type }: Entry): boolean {
    // If git must be asked, it works while the other folders are being read.
    if (!this.#listing) this.#paths = this.#list() ?? this.#paths;
    const path = folderPrefix.slice(this.#prefix.length) + name;
    const holds = (form: string): boolean =>
      this.#holds(Buffer.from(`${form}\0`)) || (type === 'directory' && this.#holds(Buffer.from(`${form}/`)));
    // On macOS git composes the names that the disk keeps decomposed.
    const forms = platform.decomposesNames ? new Set([path, path.normalize('NFC'), path.normalize('NFD')]) : [path];
    return this.#paths.length > 0 && [...forms].some(holds);
  }

  /** Whether `has` may answer otherwise from now on. */
  async catchUp(): Promise<boolean> {
    if (!this.#listing) return false;
    this.#list();
    const before = this.#paths;
    this.#paths = await this.#listing.paths;
    return this.#paths !== before;
  }

  /** Gives the paths if they are to be had at once. */
  #list(): SortedNames | undefined {
    const git = this.#git;
    const stamp = git && indexStamp(git.repository);
    if (!stamp || stamp === this.#listing?.stamp) return undefined;
    const index = unlessFailing(() => parseIndex(git));
    const paths =
      index ??
      namesFromGit(git).catch((error: unknown) => {
        if (!git.host.signal?.aborted)
          git.host.runtime.warn(
            `Files that are tracked but ignored in ${git.repository.top} are left out. ${toScopeError(error).message}`,
          );
        return none;
      });
    this.#listing = { stamp, paths };
    return index;
  }

  /** Whether a path starts with some bytes, among those in a range that all have the first `offset` of them. */
  #holds(start: Buffer, offset = 0, low = 0, high = this.#paths.length): boolean {
    if (low === high || offset === start.length) return low < high;
    const byte = start[offset]!;
    const [lowest, highest] = [this.#paths.byteOfName(low, offset), this.#paths.byteOfName(high - 1, offset)];
    if (lowest === byte && highest === byte) return this.#holds(start, offset + 1, low, high);
    const firstFrom = (least: number): number => {
      let [from, to] = [low, high];
      while (from < to) {
        const middle = (from + to) >>> 1;
        if (this.#paths.byteOfName(middle, offset) >= least) to = middle;
        else from = middle + 1;
      }
      return from;
    };
    const goesOn = (next: number): boolean => this.#holds(start, offset + 1, firstFrom(next), firstFrom(next + 1));
    // Git ignores the case of ASCII letters only.
    const hasOtherCase = this.#ignoreCase && (byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a;
    return goesOn(byte) || (hasOtherCase && goesOn(byte ^ 0x20));
  }
}

async function namesFromGit(git: Git): Promise<SortedNames> {
  const names = (await git.trackedPaths()).map((path) => Buffer.from(path)).sort((a, b) => a.compare(b));
  return { length: names.length, byteOfName: (entry, offset) => names[entry]![offset] ?? 0 };
}

import type { ItemType } from '../base/entries.ts';
import { join } from '../base/relative-paths.ts';
import { stampOf, type Stamp } from '../base/stamp.ts';
import type { Folder } from '../system/descriptor.ts';
import type { Stats } from '../system/file-handle.ts';
import { Disks } from '../system/inotify-queue.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { stampOfNames } from './folder-scan.ts';
import { EntryNode, type FolderNode } from './nodes.ts';
import { namesIn, readBare, type FolderContent } from './read-folder.ts';
import type { Store } from './store.ts';

/** What one folder held when it had this stamp. Names are joined by slashes, and each of `others` starts with the letter of its type. */
type Listing = [path: string, stamp: Stamp, files: string, others: string, hasGit: boolean, hasIgnoreFile: boolean];

const typesByLetter: Record<string, ItemType> = { d: 'directory', s: 'symlink', o: 'other' };
/** Fewer folders are read in a few milliseconds. */
const fewestStored = 100;

/** Reads the folders of one survey, or of a catalog's first pass. One that has the stamp which was stored for it is not read again. Files come `bare`. */
export class StoredListings {
  readonly #key: string[];
  readonly #before: Map<string, Listing>;
  readonly #now = new Map<string, Listing>();
  readonly #disks = new Disks();
  #hasNews = false;

  constructor(
    private readonly store: Store,
    root: string,
    folder: string,
  ) {
    this.#key = ['listings', root, folder];
    const listings: Listing[] = JSON.parse(store.get(this.#key)?.toString() ?? '[]');
    this.#before = new Map(listings.map((listing) => [listing[0], listing]));
  }

  /** Nothing unless the folder is as it was. It is then the very folder that was verified, whatever leads to it now. */
  recall(
    { path, real }: FolderNode,
    statusNow = (): Stats | undefined => lstatOrNone(real),
  ): FolderContent | undefined {
    const listing = this.#before.get(path);
    const stats = listing && statusNow();
    if (!stats || stampOf(stats) !== listing[1]) return undefined;
    this.#now.set(path, listing);
    const [, , bare, others, hasGit, hasIgnoreFile] = listing;
    const above = join(path, '');
    const found = namesIn(others).map((other) => new EntryNode(above, other.slice(1), typesByLetter[other[0]!]!));
    return { found, bare, hasGit, hasIgnoreFile, isGit: false, misnamed: [] };
  }

  read({ path }: FolderNode, folder: Folder): FolderContent {
    const stamp = stampOfNames(folder, this.#disks);
    const content = readBare(folder, path);
    const { found, bare = '', hasGit, hasIgnoreFile, isGit, misnamed } = content;
    if (isGit || stamp === undefined || misnamed.length > 0) return content;
    const others = found.map(({ name, type }) => type[0] + name).join('/');
    this.#now.set(path, [path, stamp, bare, others, hasGit, hasIgnoreFile]);
    this.#hasNews = true;
    return content;
  }

  save(): void {
    if (this.#hasNews && this.#now.size >= fewestStored)
      this.store.set(this.#key, Buffer.from(JSON.stringify([...this.#now.values()])));
  }
}

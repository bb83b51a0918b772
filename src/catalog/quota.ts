import { limitFromEnvironment, limits } from '../base/limits.ts';
import type { FolderNode } from './nodes.ts';

interface Load {
  entries: number;
  folders: number;
}

/** A folder of this many entries is not huge, however low the limit. */
const smallFolder = 32;

/** The room in a catalog. What secondary folders and huge ones have taken does not keep the others out. */
export class Quota {
  readonly #most: Load = {
    entries: limitFromEnvironment('SCOPEFS_MAX_FILES') ?? limits.catalogEntries,
    folders: limits.catalogFolders,
  };
  readonly #all: Load = { entries: 0, folders: 0 };
  readonly #primary: Load = { entries: 0, folders: 0 };

  get entries(): number {
    return this.#all.entries;
  }

  /** Whether so much is taken that the order in which folders are read may come to matter. */
  get isTight(): boolean {
    return this.#reaches(this.#all, 1 / 4);
  }

  hasRoomFor({ isSecondary }: Pick<FolderNode, 'isSecondary'>): boolean {
    return !this.#reaches(isSecondary ? this.#all : this.#primary, 1);
  }

  countEntries(node: FolderNode, added: number): void {
    // A folder's size is known only once it has been read, so a huge one is charged just a share.
    const share = Math.max(smallFolder, this.#most.entries / 4);
    if (!node.isSecondary) this.#primary.entries += Math.min(share, node.size + added) - Math.min(share, node.size);
    this.#all.entries += added;
    node.size += added;
  }

  countFolder(node: FolderNode, added: number): void {
    if (!node.isSecondary) this.#primary.folders += added;
    this.#all.folders += added;
  }

  #reaches({ entries, folders }: Load, share: number): boolean {
    return entries >= this.#most.entries * share || folders >= this.#most.folders * share;
  }
}

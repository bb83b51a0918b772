import { anyNamePasses } from '../base/name-filters.ts';
import { childOf } from '../base/paths.ts';
import { depthOf } from '../base/relative-paths.ts';
import { isPlaceholder } from '../content/chunks.ts';
import { documentExtensions, mayBeDocument } from '../content/formats/index.ts';
import type { VisibilityFilter } from '../guard/visibility.ts';
import { platform } from '../system/platform.ts';
import { lstatOrNone } from '../system/real-path.ts';
import type { FolderScan } from './folder-scan.ts';
import type { EntryNode, FolderNode } from './nodes.ts';
import { filesNamed, namesIn } from './read-folder.ts';
import type { NamedFiles } from './status/status-lookup.ts';

/** The files of one folder that a sieve may rule out. */
export interface Share extends NamedFiles {
  /** From the root. */
  readonly folder: string;
  /** Whether they are all the regular files in it. */
  readonly isWhole: boolean;
}

/** Rules out, for one search, files that have no match. It works while more are being listed. */
export interface Sieve {
  /**
   * Whether it reads the files, so that they must be judged before it gets them. One that does not can be given any: it
   * must rule out no secret and no document, and what it leaves is judged afterwards.
   */
  readonly readsFiles: boolean;
  add(share: Share): void;
  /** Gives the names that it has not ruled out, for each share in which it has ruled out any. */
  finish(): Promise<ReadonlyMap<Share, readonly string[]>>;
}

/** With no more files than this, a survey is soon done anyway. */
const fewestSifted = 3000;

const anyMayBeDocument = anyNamePasses(
  Array.from(documentExtensions, (extension) => `\\${extension}$`),
  'i',
);

/**
 * Keeps a survey's files out of its tree until a sieve has had its say. Most of what a large survey costs goes into an
 * entry for each file, and a search wants very few of them. It must hear of some whatever they hold: those that are
 * excluded, protected, documents or placeholders.
 */
export class Sifting {
  readonly #shares = new Map<string, Share & { node: FolderNode }>();
  #count = 0;

  constructor(
    private readonly sieve: Sieve,
    private readonly filter: VisibilityFilter,
  ) {}

  get isSifted(): boolean {
    return this.#count > fewestSifted;
  }

  /** Withholds all of a folder's files at once, unless some must be judged one by one. */
  readonly pick = (node: FolderNode, { bare = '' }: FolderScan): readonly string[] => {
    if (!node.isEmpty || node.excludedAt !== undefined || (!this.#judgesLater && !this.#areAllPlain(node, bare)))
      return namesIn(bare);
    if (bare !== '') this.#withhold(node, bare, true);
    return [];
  };

  /** Withholds what it may of the files that have been judged. A folder that is read again shows those as new. */
  readonly keep = (node: FolderNode, added: readonly EntryNode[]): readonly EntryNode[] => {
    if (this.#judgesLater && !this.#hasShare(node)) return added;
    const files = added.filter(({ type }) => type === 'file');
    if (files.length === 0) return added;
    if (this.#hasShare(node)) return added.filter(({ type }) => type !== 'file');
    const suspects = new Set(this.filter.mayBeProtected([files]));
    const isPlain = (entry: EntryNode): boolean =>
      !entry.excluded &&
      !suspects.has(entry) &&
      !mayBeDocument(entry.name) &&
      !(this.#fearsPlaceholders && mayBePlaceholder(node, entry.name));
    const plain = new Set(files.filter(isPlain));
    const names = Array.from(plain, ({ name }) => name).join('/');
    if (plain.size > 0) this.#withhold(node, names, node.isEmpty && plain.size === files.length);
    return added.filter((entry) => !plain.has(entry));
  };

  /** Puts into the tree the files that have not been ruled out, or gives those that have yet to be judged. */
  async finish(): Promise<Map<FolderNode, readonly string[]>> {
    const left = this.isSifted ? await this.sieve.finish() : undefined;
    const unjudged = new Map<FolderNode, readonly string[]>();
    for (const share of this.#shares.values()) {
      const names = left?.get(share) ?? namesIn(share.names);
      if (!this.#judgesLater) share.node.add(filesNamed(share.folder, names));
      else if (names.length > 0) unjudged.set(share.node, names);
    }
    return unjudged;
  }

  wasRuledOut(folder: string, name: string): boolean {
    const share = this.#shares.get(folder);
    return share !== undefined && !share.node.get(name) && namesIn(share.names).includes(name);
  }

  /** Behind a link, a file may be protected under a name that the index has never seen. */
  get #judgesLater(): boolean {
    return !this.sieve.readsFiles && this.filter.folder.path === this.filter.folder.real;
  }

  #areAllPlain(node: FolderNode, names: string): boolean {
    return (
      !node.rules!.mayExcludeAny(names) &&
      !anyMayBeDocument(names) &&
      !this.filter.mayProtectAny(node.path, names) &&
      !(this.#fearsPlaceholders && namesIn(names).some((name) => mayBePlaceholder(node, name)))
    );
  }

  get #fearsPlaceholders(): boolean {
    return platform.hasPlaceholders && this.sieve.readsFiles;
  }

  #hasShare(node: FolderNode): boolean {
    return this.#shares.get(node.path)?.node === node;
  }

  #withhold(node: FolderNode, names: string, isWhole: boolean): void {
    if (this.#hasShare(node)) return;
    const share = { real: node.real, folder: node.path, names, count: depthOf(names), isWhole, node };
    const wasSifted = this.isSifted;
    this.#shares.set(node.path, share);
    this.#count += share.count;
    if (this.isSifted) for (const each of wasSifted ? [share] : this.#shares.values()) this.sieve.add(each);
  }
}

function mayBePlaceholder({ real }: FolderNode, name: string): boolean {
  const stats = lstatOrNone(childOf(real, name));
  return !stats || isPlaceholder(stats);
}

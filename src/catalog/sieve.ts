import { KiB } from '../base/limits.ts';
import { anyNamePasses, namesPassing } from '../base/name-filters.ts';
import { childOf } from '../base/paths.ts';
import { depthOf, join, nameOf, parentOf } from '../base/relative-paths.ts';
import { isPlaceholder } from '../content/chunks.ts';
import { documentExtensions } from '../content/formats/index.ts';
import type { VisibilityFilter } from '../guard/visibility.ts';
import { platform } from '../system/platform.ts';
import { lstatOrNone } from '../system/real-path.ts';
import type { FolderScan } from './folder-scan.ts';
import type { FolderNode } from './nodes.ts';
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
   * Whether it reads the files, so that it must be given no secret, placeholder or document. One that does not can be given any: it
   * must rule out no document and no file with a secret's name, and what it leaves is judged afterwards.
   */
  readonly readsFiles: boolean;
  add(share: Share): void;
  /** Gives the names that it has not ruled out, joined by slashes, for each share that it has looked at. */
  finish(): Promise<ReadonlyMap<Share, string>>;
}

/** With no more files than this, a survey is soon done anyway. */
const fewestSifted = 3000;
const smallFileBytes = 64 * KiB;

const anyMayBeDocument = anyNamePasses(
  Array.from(documentExtensions, (extension) => `\\${extension}$`),
  'i',
);

/** What a sieve has left of the files that have no entry. */
export interface Sifted {
  /** Nearly sorted. */
  files: readonly string[];
  /** Whether each has been read, and seen to match. */
  areMatches: boolean;
  /** Whether a file is searchable though it has no entry, be it left or ruled out. */
  holds(file: string): boolean;
}

/**
 * Keeps a survey's files out of its tree, and gives them to a sieve. Most of what a large survey costs goes into judging
 * each file and giving it an entry. A search needs that for very few: those that it must hear of whatever they hold,
 * and those that the sieve has left and a rule may cover.
 */
export class Sifting {
  readonly #shares = new Map<string, Share & { node: FolderNode }>();
  #count = 0;

  constructor(
    private readonly sieve: Sieve,
    private readonly filter: VisibilityFilter,
  ) {}

  /** Withholds a folder's files, and gives the others. */
  readonly pick = (node: FolderNode, { bare = '' }: FolderScan): readonly string[] => {
    const share = this.#shares.get(node.path);
    if (share?.node === node || !node.isEmpty) return without(bare, namesIn(share?.names ?? ''));
    const picked = this.#judgesLater(node) ? [] : this.#unfitForSieve(node, bare);
    const names = picked.length === 0 ? bare : without(bare, picked).join('/');
    if (names !== '') this.#withhold(node, names, picked.length === 0);
    return picked;
  };

  /** A search will ask this of the filter, which remembers. Now the other cores have work meanwhile. */
  lookAhead(nodes: Iterable<FolderNode>): void {
    if (this.#isSifted) this.filter.mayBeProtected(Array.from(nodes, ({ children }) => children));
  }

  /** `judge` is given the files that need an entry after all. In a small survey those are all. */
  async finish(
    judge: (files: ReadonlyMap<FolderNode, readonly string[]>) => Promise<void>,
  ): Promise<Sifted | undefined> {
    const left = this.#isSifted ? await this.sieve.finish() : undefined;
    const unjudged = new Map<FolderNode, readonly string[]>();
    const files: string[] = [];
    for (const folder of [...this.#shares.keys()].sort()) {
      const share = this.#shares.get(folder)!;
      const names = left?.get(share) ?? share.names;
      if (names === '') continue;
      const doubtful = left ? this.#doubtful(share.node, names) : namesIn(names);
      if (doubtful.length > 0) unjudged.set(share.node, doubtful);
      const above = join(folder, '');
      for (const name of without(names, doubtful)) files.push(above + name);
    }
    await judge(unjudged);
    const areMatches = this.sieve.readsFiles && left?.size === this.#shares.size;
    return left && { files, areMatches, holds: (file) => this.#holds(parentOf(file), nameOf(file)) };
  }

  get #isSifted(): boolean {
    return this.#count > fewestSifted;
  }

  /** The index knows secrets only by their names. If it ruled out any other, their count would tell what that one holds. */
  #judgesLater({ path }: FolderNode): boolean {
    return !this.sieve.readsFiles && this.filter.protectsByNameAlone(path);
  }

  /** A small file costs less to read than to judge by the ignore rules, and if it has no match nobody needs to know. */
  #unfitForSieve(node: FolderNode, names: string): string[] {
    const isLarge = (name: string): boolean => (lstatOrNone(childOf(node.real, name))?.size ?? 0) > smallFileBytes;
    const placeholders = this.#fearsPlaceholders ? namesIn(names).filter((name) => mayBePlaceholder(node, name)) : [];
    return union(mayBeExcluded(node, names).filter(isLarge), this.#toldOf(node, names), placeholders);
  }

  #doubtful(node: FolderNode, names: string): string[] {
    return union(mayBeExcluded(node, names), this.#judgesLater(node) ? this.#toldOf(node, names) : []);
  }

  /** The documents, and what may be protected. */
  #toldOf({ path }: FolderNode, names: string): string[] {
    const suspects = namesPassing(names, (some) => this.filter.mayProtectAny(path, some));
    const named = suspects.length > 0 ? this.filter.mayBeProtected([filesNamed(path, suspects)]) : [];
    return [...namesPassing(names, anyMayBeDocument), ...named.map(({ name }) => name)];
  }

  #holds(folder: string, name: string): boolean {
    const share = this.#shares.get(folder);
    return share !== undefined && !share.node.get(name) && namesIn(share.names).includes(name);
  }

  get #fearsPlaceholders(): boolean {
    return platform.hasPlaceholders && this.sieve.readsFiles;
  }

  #withhold(node: FolderNode, names: string, isWhole: boolean): void {
    const share = { real: node.real, folder: node.path, names, count: depthOf(names), isWhole, node };
    const wasSifted = this.#isSifted;
    this.#shares.set(node.path, share);
    this.#count += share.count;
    if (this.#isSifted) for (const each of wasSifted ? [share] : this.#shares.values()) this.sieve.add(each);
  }
}

function mayBeExcluded({ rules, excludedAt }: FolderNode, names: string): string[] {
  return excludedAt === undefined ? namesPassing(names, (some) => rules!.mayExcludeAny(some)) : namesIn(names);
}

function union(...lists: string[][]): string[] {
  return lists.every(({ length }) => length === 0) ? [] : [...new Set(lists.flat())];
}

function without(names: string, others: readonly string[]): string[] {
  const unwanted = new Set(others);
  return others.length === 0 ? namesIn(names) : namesIn(names).filter((name) => !unwanted.has(name));
}

function mayBePlaceholder({ real }: FolderNode, name: string): boolean {
  const stats = lstatOrNone(childOf(real, name));
  return !stats || isPlaceholder(stats);
}

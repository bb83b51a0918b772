import { firstIndex, type Entry, type ItemType } from '../base/entries.ts';
import { childOf } from '../base/paths.ts';
import { comparePaths } from '../base/relative-paths.ts';
import type { Stamp } from '../base/stamp.ts';
import type { Stats } from '../system/file-handle.ts';
import type { Observation, StampedFile } from '../system/stamped-file.ts';
import { isSameFile } from '../system/status.ts';
import type { IgnoreRules } from './ignore/ignore-rules.ts';
import type { WorkTree } from './ignore/work-tree.ts';
import { prefixOf } from './snapshot.ts';

export type FolderState = 'unread' | 'read' | 'git-directory' | 'unreadable' | 'beyond-limit' | 'removed';

function nameKeyOf({ name, type }: EntryNode): string {
  return type === 'directory' ? `${name}/` : name;
}

function inKeyOrder(a: EntryNode, b: EntryNode): number {
  return comparePaths(nameKeyOf(a), nameKeyOf(b));
}

/** One folder of the catalog. */
export class FolderNode {
  readonly real: string;
  readonly prefix: string;
  /** In a dot-folder or `node_modules`: read last, and left out first, when the catalog cannot hold all. */
  readonly isSecondary: boolean;
  state: FolderState = 'unread';
  /** The number of its entries. */
  size = 0;
  misnamed: string[] = [];
  rules: IgnoreRules | undefined = undefined;
  /** Of the top of a work tree, and of the root. */
  workTree: WorkTree | undefined = undefined;
  unwatch: (() => void) | undefined = undefined;
  /** Of a folder with no watch when it was last read whole, if any change to its names since then must have moved it. */
  stamp: Stamp | undefined = undefined;
  /** Its own `.gitignore`, if it has a stamp: an edit of that file does not move the folder's. */
  ignoreFile: StampedFile | undefined = undefined;
  /** The folders in it that the catalog enters. */
  subfolders: Set<FolderNode> | undefined = undefined;
  /** Of the folder that was last read here. */
  #dev = -1;
  #ino = -1;
  #sorted: readonly EntryNode[] = [];
  /** Those of `#sorted` that have gone. They are taken out together, on need. */
  #deleted: Set<EntryNode> | undefined = undefined;

  constructor(
    root: string,
    readonly entry: EntryNode,
    readonly parent: FolderNode | undefined,
    /** Whether what the first reading finds was there all along, and is no change. */
    public isQuiet: boolean,
  ) {
    this.real = childOf(root, entry.path);
    this.prefix = parent ? `${parent.prefix}${entry.name}/` : prefixOf(root);
    this.isSecondary = parent?.isSecondary || entry.name[0] === '.' || entry.name === 'node_modules';
  }

  /** Whether it has yet to get a place in the catalog. */
  get isNew(): boolean {
    return this.state === 'unread' || this.state === 'beyond-limit';
  }

  get path(): string {
    return this.entry.path;
  }

  /** In the order of `keyOf`. The array never changes. */
  get children(): readonly EntryNode[] {
    const deleted = this.#deleted;
    if (deleted) this.#sorted = this.#sorted.filter((entry) => !deleted.has(entry));
    this.#deleted = undefined;
    return this.#sorted;
  }

  get isEmpty(): boolean {
    return this.#sorted.length === (this.#deleted?.size ?? 0);
  }

  /** The topmost excluded folder, if all in this one is excluded. A work tree has only its own rules. */
  get excludedAt(): string | undefined {
    return this.entry.excluded && !this.workTree?.rules ? (this.parent?.excludedAt ?? this.path) : undefined;
  }

  get(name: string): EntryNode | undefined {
    return this.#find(name, name) ?? this.#find(name, `${name}/`);
  }

  add(children: readonly EntryNode[]): void {
    const [first] = children;
    if (!first) return;
    const before = this.children;
    // One new file is the usual change, and must not cost a comparison with each of a huge folder's.
    this.#sorted =
      children.length === 1
        ? before.toSpliced(
            firstIndex(before, (each) => inKeyOrder(each, first) > 0),
            0,
            first,
          )
        : before.concat(children).sort(inKeyOrder);
  }

  delete(entry: EntryNode): void {
    (this.#deleted ??= new Set()).add(entry);
  }

  /** Whether this is the folder that was last read here. */
  is(stats: Stats): boolean {
    return isSameFile(stats, { dev: this.#dev, ino: this.#ino });
  }

  become({ dev, ino }: Stats): void {
    this.#dev = dev;
    this.#ino = ino;
  }

  /** The folder at a path below this one, or else the deepest on the way to it. */
  nearest(path: string): FolderNode {
    if (path === '') return this;
    const slash = path.indexOf('/');
    const next = this.get(slash === -1 ? path : path.slice(0, slash))?.node;
    return next?.nearest(slash === -1 ? '' : path.slice(slash + 1)) ?? this;
  }

  #find(name: string, key: string): EntryNode | undefined {
    const entry = this.#sorted[firstIndex(this.#sorted, (each) => nameKeyOf(each) >= key)];
    return entry?.name === name && !this.#deleted?.has(entry) ? entry : undefined;
  }
}

/** One entry of a folder. There are very many, so each is small, and its path is made only when it is asked for. */
export class EntryNode implements Entry {
  /** Whether an ignore rule covers it, or a folder above it. */
  excluded = false;
  /** Excluded, and not tracked. */
  ignored = false;
  stamp: Observation | undefined = undefined;
  /** Whether it was no placeholder when it was last stamped. */
  isLocal = false;
  /** Of a folder that the catalog enters. */
  node: FolderNode | undefined = undefined;
  #path: string | undefined = undefined;

  constructor(
    /** The path of its folder, with a closing slash unless that is the root. */
    private readonly above: string,
    readonly name: string,
    readonly type: ItemType,
  ) {}

  get path(): string {
    return (this.#path ??= this.above + this.name);
  }
}

import type { Entry, ItemType } from '../base/entries.ts';
import { childOf } from '../base/paths.ts';
import { comparePaths } from '../base/relative-paths.ts';
import type { Stats } from '../system/file-handle.ts';
import type { Observation } from '../system/stamped-file.ts';
import type { IgnoreRules } from './ignore/ignore-rules.ts';
import type { WorkTree } from './ignore/work-tree.ts';
import { prefixOf } from './snapshot.ts';

export type FolderState = 'unread' | 'read' | 'git-directory' | 'unreadable' | 'beyond-limit' | 'removed';

function inKeyOrder(a: EntryNode, b: EntryNode): number {
  return comparePaths(a.type === 'directory' ? `${a.name}/` : a.name, b.type === 'directory' ? `${b.name}/` : b.name);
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
  /** Of the folder that was last read here. */
  #dev = -1;
  #ino = -1;
  /** At least one of these two is there, and the other is made from it on need. Most folders never need the map. */
  #sorted: EntryNode[] | undefined = [];
  #byName: Map<string, EntryNode> | undefined = undefined;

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
    return (this.#sorted ??= [...this.#byName!.values()].sort(inKeyOrder));
  }

  get isEmpty(): boolean {
    return (this.#byName?.size ?? this.#sorted!.length) === 0;
  }

  /** The topmost excluded folder, if all in this one is excluded. A work tree has only its own rules. */
  get excludedAt(): string | undefined {
    return this.entry.excluded && !this.workTree?.rules ? (this.parent?.excludedAt ?? this.path) : undefined;
  }

  get(name: string): EntryNode | undefined {
    return this.#map().get(name);
  }

  add(children: readonly EntryNode[]): void {
    if (children.length === 0) return;
    if (this.isEmpty) {
      this.#sorted = children.toSorted(inKeyOrder);
      this.#byName = undefined;
    } else {
      for (const entry of children) this.#map().set(entry.name, entry);
      this.#sorted = undefined;
    }
  }

  delete(entry: EntryNode): void {
    this.#map().delete(entry.name);
    this.#sorted = undefined;
  }

  /** Whether this is the folder that was last read here. */
  is({ dev, ino }: Stats): boolean {
    return dev === this.#dev && ino === this.#ino;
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

  #map(): Map<string, EntryNode> {
    return (this.#byName ??= new Map(this.#sorted!.map((entry) => [entry.name, entry])));
  }
}

/** One entry of a folder. There are very many, so each is small, and its path is made only when it is asked for. */
export class EntryNode implements Entry {
  /** Whether an ignore rule covers it, or a folder above it. */
  excluded = false;
  /** Excluded, and not tracked. */
  ignored = false;
  stamp: Observation | undefined = undefined;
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

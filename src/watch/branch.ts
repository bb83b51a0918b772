import type { Stats } from 'node:fs';
import { childOf } from '../base/paths.ts';
import type { IgnoreRules } from './ignore-rules.ts';
import type { Leaf } from './leaf.ts';
import { comparePaths, prefixOf } from './snapshot.ts';
import type { WorkTree } from './work-tree.ts';

export type BranchState = 'unread' | 'read' | 'git-directory' | 'unreadable' | 'beyond-limit' | 'removed';

function inKeyOrder(a: Leaf, b: Leaf): number {
  return comparePaths(a.type === 'directory' ? `${a.name}/` : a.name, b.type === 'directory' ? `${b.name}/` : b.name);
}

/** One folder of the catalog. */
export class Branch {
  readonly real: string;
  readonly prefix: string;
  state: BranchState = 'unread';
  misnamed: string[] = [];
  rules: IgnoreRules | undefined = undefined;
  /** Of the top of a work tree, and of the root. */
  workTree: WorkTree | undefined = undefined;
  unwatch: (() => void) | undefined = undefined;
  /** Of the folder that was last read here. */
  #dev = -1;
  #ino = -1;
  /** At least one of these two is there, and the other is made from it on need. Most folders never need the map. */
  #sorted: Leaf[] | undefined = [];
  #byName: Map<string, Leaf> | undefined = undefined;

  constructor(
    root: string,
    readonly leaf: Leaf,
    readonly parent: Branch | undefined,
    /** Whether what the first reading finds was there all along, and is no change. */
    public isQuiet: boolean,
  ) {
    this.real = childOf(root, leaf.path);
    this.prefix = parent ? `${parent.prefix}${leaf.name}/` : prefixOf(root);
  }

  get path(): string {
    return this.leaf.path;
  }

  /** In the order of `keyOf`. The array never changes. */
  get leaves(): readonly Leaf[] {
    return (this.#sorted ??= [...this.#byName!.values()].sort(inKeyOrder));
  }

  get isEmpty(): boolean {
    return (this.#byName?.size ?? this.#sorted!.length) === 0;
  }

  /** The topmost excluded folder, if all in this one is excluded. A work tree has only its own rules. */
  get excludedAt(): string | undefined {
    return this.leaf.excluded && !this.workTree?.rules ? (this.parent?.excludedAt ?? this.path) : undefined;
  }

  get(name: string): Leaf | undefined {
    return this.#map().get(name);
  }

  add(leaves: readonly Leaf[]): void {
    if (leaves.length === 0) return;
    if (this.isEmpty) {
      this.#sorted = leaves.toSorted(inKeyOrder);
      this.#byName = undefined;
    } else {
      for (const leaf of leaves) this.#map().set(leaf.name, leaf);
      this.#sorted = undefined;
    }
  }

  delete(leaf: Leaf): void {
    this.#map().delete(leaf.name);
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
  nearest(path: string): Branch {
    if (path === '') return this;
    const slash = path.indexOf('/');
    const next = this.get(slash === -1 ? path : path.slice(0, slash))?.branch;
    return next?.nearest(slash === -1 ? '' : path.slice(slash + 1)) ?? this;
  }

  #map(): Map<string, Leaf> {
    return (this.#byName ??= new Map(this.#sorted!.map((leaf) => [leaf.name, leaf])));
  }
}

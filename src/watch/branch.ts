import type { Stats } from 'node:fs';
import { childOf, withSlashes } from '../base/paths.ts';
import type { IgnoreRules } from './ignore-rules.ts';
import { join, sortEntries, type Entry, type ItemType } from './snapshot.ts';
import type { Stamp } from './stamp.ts';
import type { WorkTree } from './work-tree.ts';

/** One entry of a catalogued folder. */
export class Leaf implements Entry {
  /** Whether an ignore rule covers it, or a folder above it. */
  excluded = false;
  /** Excluded, and not tracked. */
  ignored = false;
  stamp: Stamp | undefined = undefined;
  /** Of a folder that the catalog enters. */
  branch: Branch | undefined = undefined;

  constructor(
    readonly path: string,
    readonly type: ItemType,
  ) {}
}

export function identityOf({ dev, ino }: Stats): string {
  return `${dev}:${ino}`;
}

export type BranchState = 'unread' | 'read' | 'git-directory' | 'unreadable' | 'beyond-limit' | 'removed';

/** One folder of the catalog. */
export class Branch {
  readonly real: string;
  /** The real path as ignore rules take it: with `/` between names, and one at the end. */
  readonly prefix: string;
  readonly leaves = new Map<string, Leaf>();
  state: BranchState = 'unread';
  misnamed: string[] = [];
  rules: IgnoreRules | undefined = undefined;
  /** Of the top of a work tree, and of the root. */
  workTree: WorkTree | undefined = undefined;
  unwatch: (() => void) | undefined = undefined;
  /** Of the folder that was last read here. */
  identity = '';
  #sorted: Leaf[] | undefined = undefined;

  constructor(
    root: string,
    readonly leaf: Leaf,
    readonly parent: Branch | undefined,
    /** Whether what the first reading finds was there all along, and is no change. */
    public isQuiet: boolean,
  ) {
    this.real = childOf(root, leaf.path);
    this.prefix = withSlashes(this.real).replace(/\/?$/, '/');
  }

  get path(): string {
    return this.leaf.path;
  }

  get sorted(): readonly Leaf[] {
    return (this.#sorted ??= sortEntries(this.leaves.values()));
  }

  /** The topmost excluded folder, if all in this one is excluded. A work tree has only its own rules. */
  get excludedAt(): string | undefined {
    return this.leaf.excluded && !this.workTree ? (this.parent?.excludedAt ?? this.path) : undefined;
  }

  add(name: string, type: ItemType): Leaf {
    const leaf = new Leaf(join(this.path, name), type);
    this.leaves.set(name, leaf);
    this.#sorted = undefined;
    return leaf;
  }

  delete(name: string): void {
    this.leaves.delete(name);
    this.#sorted = undefined;
  }

  /** The folder at a path below this one, or else the deepest on the way to it. */
  nearest(path: string): Branch {
    if (path === '') return this;
    const slash = path.indexOf('/');
    const next = this.leaves.get(slash === -1 ? path : path.slice(0, slash))?.branch;
    return next?.nearest(slash === -1 ? '' : path.slice(slash + 1)) ?? this;
  }
}

import { lazy } from '../base/lazy.ts';
import { Branch, type BranchState } from './branch.ts';
import type { Change, ChangeType } from './change.ts';
import { Leaf } from './leaf.ts';
import { limitFromEnvironment, limits } from './limits.ts';
import { filesAmong, isAtOrBelow, isNeverListed, parentOf, type Entry, type Snapshot } from './snapshot.ts';

/** What the catalog knows of a root, and the changes to that knowledge. It never reads the disk. */
export class Tree {
  readonly top: Branch;
  readonly branches = new Set<Branch>();
  /** The folders that each barrier must read. */
  readonly unwatched = new Set<Branch>();
  readonly beyondLimit = new Set<Branch>();
  /** The folders that have a `workTree`. */
  readonly workTreeTops = new Set<Branch>();
  /** Files with several hard links: a write through one name is not reported for another. */
  readonly linked = new Map<Leaf, Branch>();
  /** Paths that a client follows, which are catalogued even if ignored. A path is here once for each follower. */
  readonly pins: string[] = [];
  /** Since they were last taken. */
  readonly changes: Change[] = [];
  entryCount = 0;
  /** Whether a folder that was passed over has since been entered. */
  hasWidened = false;

  readonly #mostEntries = limitFromEnvironment('SCOPEFS_MAX_FILES') ?? limits.catalogEntries;
  #snapshot: Snapshot | undefined;
  #files: (() => readonly string[]) | undefined;

  constructor(readonly root: string) {
    this.top = this.enter(new Leaf('', '', 'directory'), undefined, true);
  }

  get isFull(): boolean {
    return this.entryCount >= this.#mostEntries || this.branches.size - this.beyondLimit.size > limits.catalogFolders;
  }

  /** Whether a folder is pinned, or on the way to a pin. */
  leadsToPin(path: string): boolean {
    return this.pins.some((pin) => isAtOrBelow(pin, path));
  }

  /** An ignored folder is entered only on the way to a pin, or below one that is itself excluded. */
  shouldEnter(leaf: Leaf, parent: Branch): boolean {
    if (!leaf.ignored || this.leadsToPin(leaf.path)) return true;
    const excludedAt = parent.excludedAt ?? leaf.path;
    return this.pins.some((pin) => isAtOrBelow(leaf.path, pin) && isAtOrBelow(pin, excludedAt));
  }

  /** False for what lies in a folder that is known and not entered. */
  covers(path: string): boolean {
    const parent = parentOf(path);
    const branch = this.top.nearest(parent);
    const names = path.slice(branch.path.length).split('/').filter(Boolean);
    if (branch.state === 'beyond-limit' || names.some(isNeverListed)) return false;
    return branch.path === parent || branch.get(names[0]!)?.type !== 'directory';
  }

  enter(leaf: Leaf, parent: Branch | undefined, isQuiet: boolean): Branch {
    leaf.branch = new Branch(this.root, leaf, parent, isQuiet);
    this.branches.add(leaf.branch);
    return leaf.branch;
  }

  /** Forgets a folder's content: it has been deleted or, with no `ctimeMs`, is merely of no more interest. */
  leave(branch: Branch, ctimeMs?: number): void {
    for (const leaf of branch.leaves) this.remove(branch, leaf, ctimeMs);
    branch.unwatch?.();
    branch.leaf.branch = branch.unwatch = undefined;
    branch.state = 'removed';
    for (const set of [this.branches, this.unwatched, this.beyondLimit, this.workTreeTops]) set.delete(branch);
    this.touch();
  }

  remove(branch: Branch, leaf: Leaf, ctimeMs?: number): void {
    const wasShown = leaf.branch?.state !== 'git-directory';
    if (leaf.branch) this.leave(leaf.branch, ctimeMs);
    if (wasShown) this.record(branch, leaf, 'deleted', ctimeMs);
    branch.delete(leaf);
    this.linked.delete(leaf);
    this.entryCount--;
  }

  /** A folder that turns out to be a git directory goes out of sight. */
  setState(branch: Branch, state: BranchState, ctimeMs?: number): void {
    if (branch.state === state) return;
    if (branch.parent && (state === 'git-directory' || branch.state === 'git-directory'))
      this.record(branch.parent, branch.leaf, state === 'git-directory' ? 'deleted' : 'created', ctimeMs);
    if (state === 'beyond-limit') this.beyondLimit.add(branch);
    else if (this.beyondLimit.delete(branch)) this.hasWidened = true;
    branch.state = state;
    this.touch();
  }

  record(branch: Branch, leaf: Leaf, type: ChangeType, ctimeMs: number | undefined): void {
    if (type !== 'modified') this.touch(leaf);
    if (branch.isQuiet) return;
    this.changes.push({
      path: leaf.path,
      type,
      item: leaf.type,
      ignoredAt: leaf.ignored ? (branch.excludedAt ?? leaf.path) : undefined,
      ctimeMs: ctimeMs ?? Date.now(),
      ...(ctimeMs === undefined && type === 'deleted' && { byRules: true }),
    });
  }

  /** The last snapshot no longer holds. */
  touch(leaf?: Leaf): void {
    this.#snapshot = undefined;
    if (leaf?.type === 'file' && !leaf.ignored) this.#files = undefined;
  }

  snapshot(): Snapshot {
    return (this.#snapshot ??= this.#takeSnapshot());
  }

  #takeSnapshot(): Snapshot {
    const [entries, ignored]: [Entry[], Entry[]] = [[], []];
    const [beyondLimit, unreadable]: [string[], string[]] = [[], []];
    const collect = (branch: Branch): void => {
      if (branch.state === 'beyond-limit') beyondLimit.push(branch.path);
      if (branch.state === 'unreadable') unreadable.push(branch.path);
      for (const path of branch.misnamed) unreadable.push(path);
      for (const leaf of branch.leaves) {
        if (leaf.branch?.state === 'git-directory') continue;
        (leaf.ignored ? ignored : entries).push(leaf);
        if (leaf.branch && !leaf.ignored) collect(leaf.branch);
      }
    };
    collect(this.top);
    const holds = (folder: string): boolean => {
      const branch = this.top.nearest(folder);
      return branch.path === folder && !branch.leaf.ignored && branch.state !== 'beyond-limit';
    };
    const files = (this.#files ??= lazy(() => filesAmong(entries)));
    return {
      get files() {
        return files();
      },
      entries,
      ignored,
      beyondLimit,
      unreadable,
      holds,
    };
  }
}

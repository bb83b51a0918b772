import { filesAmong, type Entry } from '../base/entries.ts';
import { lazy } from '../base/lazy.ts';
import { limitFromEnvironment, limits } from '../base/limits.ts';
import { isAtOrBelow, parentOf } from '../base/relative-paths.ts';
import type { Change, ChangeType } from './change.ts';
import { EntryNode, FolderNode, type FolderState } from './nodes.ts';
import { isNeverListed, type Snapshot } from './snapshot.ts';

/** What the catalog knows of a root, and the changes to that knowledge. It never reads the disk. */
export class CatalogTree {
  readonly top: FolderNode;
  readonly nodes = new Set<FolderNode>();
  /** The folders that each barrier must read. */
  readonly unwatched = new Set<FolderNode>();
  readonly beyondLimit = new Set<FolderNode>();
  /** The folders that have a `workTree`. */
  readonly workTreeTops = new Set<FolderNode>();
  /** Files with several hard links: a write through one name is not reported for another. */
  readonly linked = new Map<EntryNode, FolderNode>();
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
    this.top = this.enter(new EntryNode('', '', 'directory'), undefined, true);
  }

  get isFull(): boolean {
    return this.entryCount >= this.#mostEntries || this.nodes.size - this.beyondLimit.size > limits.catalogFolders;
  }

  /** Whether a folder is pinned, or on the way to a pin. */
  leadsToPin(path: string): boolean {
    return this.pins.some((pin) => isAtOrBelow(pin, path));
  }

  /** An ignored folder is entered only on the way to a pin, or below one that is itself excluded. */
  shouldEnter(entry: EntryNode, parent: FolderNode): boolean {
    if (!entry.ignored || this.leadsToPin(entry.path)) return true;
    const excludedAt = parent.excludedAt ?? entry.path;
    return this.pins.some((pin) => isAtOrBelow(entry.path, pin) && isAtOrBelow(pin, excludedAt));
  }

  /** False for what lies in a folder that is known and not entered. */
  covers(path: string): boolean {
    const parent = parentOf(path);
    const node = this.top.nearest(parent);
    const names = path.slice(node.path.length).split('/').filter(Boolean);
    if (node.state === 'beyond-limit' || names.some(isNeverListed)) return false;
    return node.path === parent || node.get(names[0]!)?.type !== 'directory';
  }

  enter(entry: EntryNode, parent: FolderNode | undefined, isQuiet: boolean): FolderNode {
    entry.node = new FolderNode(this.root, entry, parent, isQuiet);
    this.nodes.add(entry.node);
    return entry.node;
  }

  /** Forgets a folder's content: it has been deleted or, with no `ctimeMs`, is merely of no more interest. */
  leave(node: FolderNode, ctimeMs?: number): void {
    for (const entry of node.children) this.remove(node, entry, ctimeMs);
    node.unwatch?.();
    node.entry.node = node.unwatch = undefined;
    node.state = 'removed';
    for (const set of [this.nodes, this.unwatched, this.beyondLimit, this.workTreeTops]) set.delete(node);
    this.touch();
  }

  remove(node: FolderNode, entry: EntryNode, ctimeMs?: number): void {
    const wasShown = entry.node?.state !== 'git-directory';
    if (entry.node) this.leave(entry.node, ctimeMs);
    if (wasShown) this.record(node, entry, 'deleted', ctimeMs);
    node.delete(entry);
    this.linked.delete(entry);
    this.entryCount--;
  }

  /** A folder that turns out to be a git directory goes out of sight. */
  setState(node: FolderNode, state: FolderState, ctimeMs?: number): void {
    if (node.state === state) return;
    if (node.parent && (state === 'git-directory' || node.state === 'git-directory'))
      this.record(node.parent, node.entry, state === 'git-directory' ? 'deleted' : 'created', ctimeMs);
    if (state === 'beyond-limit') this.beyondLimit.add(node);
    else if (this.beyondLimit.delete(node)) this.hasWidened = true;
    node.state = state;
    this.touch();
  }

  record(node: FolderNode, entry: EntryNode, type: ChangeType, ctimeMs: number | undefined): void {
    if (type !== 'modified') this.touch(entry);
    if (node.isQuiet) return;
    this.changes.push({
      path: entry.path,
      type,
      item: entry.type,
      ignoredAt: entry.ignored ? (node.excludedAt ?? entry.path) : undefined,
      ctimeMs: ctimeMs ?? Date.now(),
      ...(ctimeMs === undefined && type === 'deleted' && { byRules: true }),
    });
  }

  /** The last snapshot no longer holds. */
  touch(entry?: EntryNode): void {
    this.#snapshot = undefined;
    if (entry?.type === 'file' && !entry.ignored) this.#files = undefined;
  }

  snapshot(): Snapshot {
    return (this.#snapshot ??= this.#takeSnapshot());
  }

  #takeSnapshot(): Snapshot {
    const [entries, ignored]: [Entry[], Entry[]] = [[], []];
    const [beyondLimit, unreadable]: [string[], string[]] = [[], []];
    const collect = (node: FolderNode): void => {
      if (node.state === 'beyond-limit') beyondLimit.push(node.path);
      if (node.state === 'unreadable') unreadable.push(node.path);
      for (const path of node.misnamed) unreadable.push(path);
      for (const entry of node.children) {
        if (entry.node?.state === 'git-directory') continue;
        (entry.ignored ? ignored : entries).push(entry);
        if (entry.node && !entry.ignored) collect(entry.node);
      }
    };
    collect(this.top);
    const holds = (folder: string): boolean => {
      const node = this.top.nearest(folder);
      return node.path === folder && !node.entry.ignored && node.state !== 'beyond-limit';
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

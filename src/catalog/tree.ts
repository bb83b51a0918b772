import { isAtOrBelow, parentOf } from '../base/relative-paths.ts';
import type { Change, ChangeType } from './change.ts';
import { EntryNode, FolderNode, type FolderState } from './nodes.ts';
import { Quota } from './quota.ts';
import { isNeverListed, type Snapshot } from './snapshot.ts';
import { Snapshots } from './snapshots.ts';

/** What the catalog knows of a root, and the changes to that knowledge. It never reads the disk. */
export class CatalogTree {
  readonly top: FolderNode;
  readonly nodes = new Set<FolderNode>();
  /** The folders that a barrier must look at. */
  readonly unwatched = new Set<FolderNode>();
  /** The folders whose contents no query has asked about yet, so that their files may lack stamps. */
  readonly unstamped = new Set<FolderNode>();
  readonly beyondLimit = new Set<FolderNode>();
  /** The folders that have a `workTree`. */
  readonly workTreeTops = new Set<FolderNode>();
  /** Files with several hard links: a write through one name is not reported for another. */
  readonly linked = new Map<FolderNode, Set<EntryNode>>();
  /** Paths that a client follows, which are catalogued even if ignored. A path is here once for each follower. */
  readonly pins: string[] = [];
  /** Since they were last taken. */
  readonly changes: Change[] = [];
  readonly quota = new Quota();
  /** Whether a folder that was passed over has since been entered. */
  hasWidened = false;

  readonly #snapshots: Snapshots;

  constructor(readonly root: string) {
    this.top = this.enter(new EntryNode('', '', 'directory'), undefined, true);
    this.#snapshots = new Snapshots(this.top);
  }

  setLinked(node: FolderNode, entry: EntryNode, isLinked: boolean): void {
    const entries = this.linked.get(node);
    if (isLinked) this.linked.set(node, (entries ?? new Set<EntryNode>()).add(entry));
    else if (entries?.delete(entry) && entries.size === 0) this.linked.delete(node);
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
    this.unstamped.add(entry.node);
    if (parent) (parent.subfolders ??= new Set()).add(entry.node);
    return entry.node;
  }

  /** Forgets a folder's content: it has been deleted or, with no `ctimeMs`, is merely of no more interest. */
  leave(node: FolderNode, ctimeMs?: number): void {
    for (const entry of node.children) this.remove(node, entry, ctimeMs);
    node.unwatch?.();
    node.entry.node = node.unwatch = undefined;
    if (!node.isNew) this.quota.countFolder(node, -1);
    node.state = 'removed';
    for (const set of [this.nodes, this.unwatched, this.unstamped, this.beyondLimit, this.workTreeTops])
      set.delete(node);
    node.parent?.subfolders?.delete(node);
    this.touch();
  }

  remove(node: FolderNode, entry: EntryNode, ctimeMs?: number): void {
    const wasShown = entry.node?.state !== 'git-directory';
    if (entry.node) this.leave(entry.node, ctimeMs);
    if (wasShown) this.record(node, entry, 'deleted', ctimeMs);
    node.delete(entry);
    entry.stamp = undefined;
    this.setLinked(node, entry, false);
    this.quota.countEntries(node, -1);
  }

  /** A folder that turns out to be a git directory goes out of sight. */
  setState(node: FolderNode, state: FolderState, ctimeMs?: number): void {
    if (node.state === state) return;
    if (node.parent && (state === 'git-directory' || node.state === 'git-directory'))
      this.record(node.parent, node.entry, state === 'git-directory' ? 'deleted' : 'created', ctimeMs);
    if (state === 'beyond-limit') this.beyondLimit.add(node);
    else if (this.beyondLimit.delete(node)) this.hasWidened = true;
    if (node.isNew && state !== 'beyond-limit') this.quota.countFolder(node, 1);
    node.state = state;
    this.touch();
  }

  record(node: FolderNode, entry: EntryNode, type: ChangeType, ctimeMs: number | undefined): void {
    if (type !== 'modified') this.#snapshots.note(node, entry, type === 'created');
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
  touch(): void {
    this.#snapshots.touch();
  }

  snapshot(): Snapshot {
    return this.#snapshots.take();
  }
}

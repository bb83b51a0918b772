import { childOf } from '../base/paths.ts';
import { depthOf } from '../base/relative-paths.ts';
import { pacer } from '../base/scheduling.ts';
import type { GitEnvironment } from '../repo/start-git.ts';
import { StampedFile } from '../system/stamped-file.ts';
import { FairOrder } from './fair-order.ts';
import { vanished, type FolderScan, type Look } from './folder-scan.ts';
import { readIgnoreFile } from './ignore/outer-rules.ts';
import { WorkTree } from './ignore/work-tree.ts';
import type { EntryNode, FolderNode } from './nodes.ts';
import { filesNamed, namesIn } from './read-folder.ts';
import type { RescanQueue, RescanRequest } from './rescan-queue.ts';
import type { Stamper } from './stamper.ts';
import type { CatalogTree } from './tree.ts';

export interface ReconcilerOptions {
  look: Look;
  /** Its signal ends the pass. */
  host: GitEnvironment;
  /** Without it no file is stamped: nobody cares about contents yet, or a `FileCheck` sees to them. */
  stamper?: Stamper;
  /** Those of a folder's `bare` files that get an entry, once its rules are known. By default, all. */
  pick?(node: FolderNode, scan: FolderScan): readonly string[];
  /** Hears of each folder once its entries are in the tree. */
  onRead?(node: FolderNode): void;
}

/** One folder's turn in a pass. */
interface Visit {
  node: FolderNode;
  request: RescanRequest;
  ctimeMs: number;
  rulesChanged: boolean;
  allExcluded: boolean;
}

/** Brings the tree in line with the disk, in the folders that have a request and in those that this uncovers. */
export class Reconciler {
  readonly #toLeave = new Set<FolderNode>();
  /** New folders that wait until the queue is empty. */
  readonly #waiting = { primary: new FairOrder(), secondary: new FairOrder() };

  constructor(
    private readonly tree: CatalogTree,
    private readonly queue: RescanQueue,
    private readonly options: ReconcilerOptions,
  ) {}

  async run(): Promise<void> {
    const pace = pacer(this.options.host.signal);
    do {
      let admitted: FolderNode | undefined;
      // A map's iterator also yields what is added meanwhile, so new folders are read shallow first.
      for (const [node, request] of this.queue) {
        const waiting = this.#waiting[node.isSecondary ? 'secondary' : 'primary'];
        if (node !== admitted && this.#mustWait(node)) waiting.add(node);
        else {
          const pending = this.#visit(node, request) ?? pace();
          if (pending) await pending;
          if (node === admitted) waiting.done(node);
        }
        this.queue.delete(node);
        admitted = this.queue.size > 0 ? undefined : (this.#waiting.primary.next() ?? this.#waiting.secondary.next());
        if (admitted) this.queue.list(admitted);
      }
      this.options.stamper?.addOtherNames(this.queue);
      await this.#addRetracked();
    } while (this.queue.size > 0);
    for (const node of this.#toLeave) {
      if (node.state !== 'removed' && !this.tree.shouldEnter(node.entry, node.parent!)) this.tree.leave(node);
    }
  }

  /** While there is plenty of room, the plain order costs less. */
  #mustWait(node: FolderNode): boolean {
    const { quota } = this.tree;
    return node.isNew && (node.isSecondary || quota.isTight) && quota.hasRoomFor(node);
  }

  /** Git lists the tracked paths while the folders are being read. Those that it sheds new light on are read again. */
  async #addRetracked(): Promise<void> {
    for (const { workTree } of this.tree.workTreeTops) {
      const { tracked } = workTree!;
      if (!(await tracked.catchUp())) continue;
      for (const node of this.tree.nodes) {
        const isMisjudged = (entry: EntryNode): boolean =>
          entry.excluded && entry.ignored === tracked.has(node.prefix, entry);
        if (node.rules?.workTree.tracked === tracked && node.children.some(isMisjudged)) this.queue.list(node);
      }
    }
  }

  /** Only the top of a work tree takes a wait. */
  #visit(node: FolderNode, request: RescanRequest): Promise<void> | undefined {
    const { tree } = this;
    if (node.state === 'removed') return undefined;
    if (node.isNew && node.parent && !tree.quota.hasRoomFor(node) && !tree.leadsToPin(node.path)) {
      tree.setState(node, 'beyond-limit');
      return undefined;
    }

    const scan = this.options.look(node, request);
    if (node.unwatch) tree.unwatched.delete(node);
    else tree.unwatched.add(node);
    const isTop = scan.hasGit && !node.entry.ignored;
    if (scan.isWhole && (isTop || !node.parent)) {
      node.workTree ??= new WorkTree(node.real, node.parent && tree.top.workTree);
      tree.workTreeTops.add(node);
      return node.workTree.refresh(isTop, this.options.host).then(() => this.#apply(node, request, scan));
    }
    if (scan.isWhole && tree.workTreeTops.delete(node)) node.workTree = undefined;
    this.#apply(node, request, scan);
    return undefined;
  }

  #apply(node: FolderNode, request: RescanRequest, scan: FolderScan): void {
    const { tree } = this;
    const { ctimeMs, bare } = scan;
    const rulesBefore = node.rules;
    if (scan.isWhole) {
      const inherited = node.workTree?.rules ?? node.parent!.rules!;
      // A sketch often finds nothing for the rules to judge.
      const hasOwn = scan.hasIgnoreFile && (scan.found.length > 0 || !!bare);
      const ignoreFile = hasOwn ? childOf(node.real, '.gitignore') : undefined;
      node.stamp = scan.stamp;
      node.ignoreFile = ignoreFile && scan.stamp !== undefined ? new StampedFile(ignoreFile) : undefined;
      const own = ignoreFile ? readIgnoreFile(ignoreFile) : '';
      node.rules = inherited.with(node.prefix, own, rulesBefore);
      if (node.misnamed.length + scan.misnamed.length > 0) tree.touch();
      node.misnamed = scan.misnamed;
    }
    if (bare) {
      const picked = this.options.pick?.(node, scan) ?? namesIn(bare);
      scan.found = scan.found.concat(filesNamed(node.path, picked));
      // The limits cut a survey where they will cut the catalog.
      if (node.isNew) tree.quota.countEntries(node, depthOf(bare) - picked.length);
    }
    for (const entry of vanished(node, request, scan)) tree.remove(node, entry, ctimeMs);
    tree.setState(node, scan.state, ctimeMs);

    const rulesChanged = node.rules !== rulesBefore;
    const visit = { node, request, ctimeMs, rulesChanged, allExcluded: node.excludedAt !== undefined };
    const { isEmpty } = node;
    const added = scan.found.filter((entry) => {
      const known = isEmpty ? undefined : node.get(entry.name);
      this.#update(visit, known ?? entry, !known);
      return !known;
    });
    node.add(added);
    tree.quota.countEntries(node, added.length);
    node.isQuiet = false;
    this.options.onRead?.(node);
  }

  #update(visit: Visit, entry: EntryNode, isNew: boolean): void {
    const { tree } = this;
    const { node, request } = visit;
    const isFolder = entry.type === 'directory';
    const excluded = visit.allExcluded || node.rules!.excludes(node.prefix, entry.name, isFolder);
    const ignored = excluded && !node.rules!.workTree.tracked.has(node.prefix, entry);
    const wasIgnored = entry.ignored;
    const judgedAnew = visit.rulesChanged || entry.excluded !== excluded || wasIgnored !== ignored;
    if (!isNew && ignored && !wasIgnored) tree.record(node, entry, 'deleted', undefined);
    entry.excluded = excluded;
    entry.ignored = ignored;

    const isNamed = request.names?.has(entry.name) ?? false;
    const isModified = !isFolder && (this.options.stamper?.isModified(node, entry, request) ?? isNamed);
    const ctimeMs = entry.stamp?.ctimeMs ?? visit.ctimeMs;
    if (isNew || (wasIgnored && !ignored)) tree.record(node, entry, 'created', ctimeMs);
    else if (isModified) tree.record(node, entry, 'modified', ctimeMs);
    if (!isFolder) return;

    if (!tree.shouldEnter(entry, node)) {
      if (entry.node) this.#toLeave.add(entry.node);
      // One last look tells what has been deleted from what has merely become ignored.
      if (entry.node && !wasIgnored) this.queue.list(entry.node);
    } else if (!entry.node) {
      if (!isNew) tree.hasWidened = true;
      // What a pin uncovers is no news.
      this.queue.list(tree.enter(entry, node, node.isQuiet || (!isNew && ignored)));
    } else if (request.renew || isNamed) this.queue.renew(entry.node);
    else if (judgedAnew) this.queue.list(entry.node);
  }
}

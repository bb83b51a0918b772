import { toScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { parentOf } from '../base/relative-paths.ts';
import { CoalescedTask, Debounce, pacer } from '../base/scheduling.ts';
import type { GitEnvironment } from '../repo/start-git.ts';
import type { Folder } from '../system/descriptor.ts';
import { Disks } from '../system/inotify-queue.ts';
import { hasProc } from '../system/platform.ts';
import { lstatOrNone } from '../system/real-path.ts';
import type { Change } from './change.ts';
import { FileCheck } from './file-check.ts';
import { isAsRead, watchAndLook, type Look, type Watch } from './folder-scan.ts';
import type { FolderNode } from './nodes.ts';
import type { FolderContent } from './read-folder.ts';
import { Reconciler } from './reconciler.ts';
import { Region } from './region.ts';
import { RescanQueue } from './rescan-queue.ts';
import { isNeverListed, type Snapshot } from './snapshot.ts';
import { ChokidarSource } from './sources/chokidar.ts';
import { InotifySource } from './sources/inotify.ts';
import type { ChangeSource, Observer } from './sources/source.ts';
import { Stamper } from './stamper.ts';
import { createStore } from './store.ts';
import { StoredListings } from './stored-listings.ts';
import { Sweep } from './sweep.ts';
import type { CatalogTree } from './tree.ts';

/** The steps of an editor's save come closer together than this. */
const pauseMs = 4;
/** Polling rests this many times as long as it works. */
const pollRest = 10;

/** Keeps a tree up to date: it gathers rescan requests, and decides when a pass runs. */
export class CatalogUpdater {
  readonly source: ChangeSource;
  hasStarted = false;
  isBuilt = false;
  readonly #closing = new AbortController();
  readonly #passes = new CoalescedTask(() => this.#pass());
  readonly #soon = new Debounce(() => this.catchUp());
  #queue = new RescanQueue();
  /** The paths at and below which the next pass must prove the names, and those at which the contents too. */
  #asked = nothingAsked();
  /** Whether anyone has cared about contents. Until then no file is stamped. */
  #stamps = false;
  #isLive = false;
  #poll: NodeJS.Timeout | undefined;
  readonly #sweep: Sweep;
  readonly #disks = new Disks();

  constructor(
    private readonly tree: CatalogTree,
    poll: boolean,
    private readonly host: GitEnvironment,
    private readonly publish: (changes: readonly Change[]) => void,
  ) {
    this.#queue.renew(tree.top);
    this.#sweep = new Sweep(tree.nodes, (nodes) =>
      this.report((queue) => nodes.forEach((node) => queue.list(node, true))),
    );
    this.source = chooseSource(tree.root, poll, this.#disks, {
      hint: (path) => this.report((queue) => queue.list(tree.top.nearest(parentOf(path)), true)),
      lost: () => this.report((queue) => queue.renew(tree.top)),
      started: () => this.#lookEverywhere(),
      warn: host.runtime.warn,
      covers: (path) => tree.covers(path),
    });
  }

  /** Adds requests, which are served at the next pause or the next barrier. */
  report(add: (queue: RescanQueue) => void): void {
    add(this.#queue);
    this.#soon.trigger(pauseMs, limits.burstMs);
  }

  async barrier(depth: Depth, paths: readonly string[]): Promise<Snapshot> {
    const snapshot = await this.#request(depth, paths);
    this.#sweep.noteQuery();
    return snapshot!;
  }

  /** Starts a pass that nobody waits for. */
  catchUp(depth?: Depth): void {
    this.#request(depth, ['']).catch((error: unknown) => {
      if (!this.#closing.signal.aborted)
        this.host.runtime.warn(`While watching ${this.tree.root}: ${toScopeError(error).message}`);
    });
  }

  keepLive(isLive: boolean): void {
    this.#isLive = isLive;
    this.source.keepLive(isLive);
    this.#pollLater(0);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#isLive = false;
    this.#soon.cancel();
    this.#sweep.stop();
    // A pass may be about to set a watch.
    await this.#passes.take().catch(() => {});
    for (const node of this.tree.nodes) node.unwatch?.();
    await this.source.close();
  }

  #request(depth: Depth | undefined, paths: readonly string[]): Promise<Snapshot | undefined> {
    this.hasStarted = true;
    for (const path of depth ? paths : []) {
      this.#asked.names.add(path);
      if (depth === 'contents') this.#asked.contents.add(path);
    }
    return this.#passes.take();
  }

  async #pass(): Promise<Snapshot | undefined> {
    const { tree } = this;
    const asked = this.#asked;
    this.#asked = nothingAsked();
    await this.source.drain();
    this.#closing.signal.throwIfAborted();

    // What is reported from here on waits for the next pass, so that this one ends however busy the tree is.
    const started = performance.now();
    const queue = this.#queue;
    this.#queue = new RescanQueue();
    this.#soon.cancel();
    try {
      await this.#reconcile(queue, asked);
    } catch (error) {
      this.#queue.renew(tree.top);
      throw error;
    }
    if (tree.hasWidened) this.source.widen();
    tree.hasWidened = false;
    const changes = tree.changes.splice(0);
    if (changes.length > 0 && this.isBuilt) this.publish(changes);
    this.isBuilt = true;
    this.#pollLater(performance.now() - started);
    return asked.names.size > 0 ? tree.snapshot() : undefined;
  }

  /** Serves the requests, and looks at the disk for all that may have changed where queries look with nothing said. */
  async #reconcile(queue: RescanQueue, asked: Asked): Promise<void> {
    const { tree } = this;
    const { top, unwatched, unstamped, linked } = tree;
    const host = { ...this.host, signal: this.#closing.signal };
    const [names, contents] = [new Region(asked.names), new Region(asked.contents)];
    this.#stamps ||= asked.contents.size > 0;
    const stamper = this.#stamps ? new Stamper(tree) : undefined;
    const check = new FileCheck(host);

    addDoubted(tree, queue);
    const pace = pacer(host.signal);
    for (const node of unwatched.size > 0 ? names.foldersOfNames(top) : []) {
      if (unwatched.has(node) && !isAsRead(node)) queue.list(node);
      const resting = pace();
      if (resting) await resting;
    }

    if (!this.isBuilt) await this.#build(queue, host, (node) => contents.covers(node) && check.add(node));
    else if (queue.size > 0) await new Reconciler(tree, queue, { look: this.#look, host, stamper }).run();
    if (!stamper || unwatched.size + unstamped.size + linked.size === 0) return;

    for (const node of contents.foldersOfFiles(top)) {
      if (unwatched.has(node) || unstamped.has(node)) check.add(node);
      else if (linked.has(node)) check.addSome(node, linked.get(node)!);
    }
    await check.finish(stamper);
    for (const node of check.nodes) unstamped.delete(node);
    stamper.addOtherNames(queue);
    if (queue.size > 0) await new Reconciler(tree, queue, { look: this.#look, host, stamper }).run();
  }

  /** The first pass leaves the files to the other cores, which work while it reads on. */
  async #build(queue: RescanQueue, host: GitEnvironment, onRead: (node: FolderNode) => unknown): Promise<void> {
    const listings = new StoredListings(host.runtime.service(createStore), this.tree.root, '');
    // The stamp that counts is the one after the watch was set.
    const read = (node: FolderNode, folder: Folder): FolderContent =>
      listings.recall(node, () => folder.statNow()) ?? listings.read(node, folder);
    const look: Look = (node, request) =>
      watchAndLook(node, request, this.#watch, this.#disks, (folder) => read(node, folder));
    await new Reconciler(this.tree, queue, { look, host, onRead }).run();
    listings.save();
  }

  readonly #look: Look = (node, request) => watchAndLook(node, request, this.#watch, this.#disks);

  readonly #watch: Watch = (node, folder) =>
    this.source.watch(folder, (name, wrote) => {
      if (name === undefined) this.report((queue) => queue.renew(node));
      else if (name === '.git') this.report((queue) => queue.list(node));
      else if (!isNeverListed(name)) this.report((queue) => queue.name(node, name, wrote));
    });

  #lookEverywhere(): void {
    this.catchUp(this.#stamps ? 'contents' : 'names');
  }

  /** A client that waits must also hear of unwatched folders, and of an empty root, whose removal may go unreported. */
  #pollLater(workedMs: number): void {
    const isBlind = !this.source.givesHints && (this.tree.unwatched.size > 0 || this.tree.top.isEmpty);
    if (this.#poll || !this.#isLive || !isBlind) return;
    const poll = (): void => {
      this.#poll = undefined;
      if (this.#isLive) this.#lookEverywhere();
    };
    this.#poll = setTimeout(poll, Math.max(limits.pollMs, workedMs * pollRest)).unref();
  }
}

function chooseSource(root: string, poll: boolean, disks: Disks, observer: Observer): ChangeSource {
  // A folder is watched through its descriptor, which takes /proc.
  return hasProc && !poll && process.env.SCOPEFS_WATCHER !== 'chokidar'
    ? new InotifySource(observer, disks)
    : new ChokidarSource(root, poll, observer);
}

/** How much a pass proves, beyond what the source has reported: which paths exist, or their contents too. */
export type Depth = 'names' | 'contents';
type Asked = Record<Depth, Set<string>>;

function nothingAsked(): Asked {
  return { names: new Set(), contents: new Set() };
}

/** Adds the requests that concern the whole tree, and that no watch would make. */
function addDoubted(tree: CatalogTree, queue: RescanQueue): void {
  // A folder above the root may have been moved.
  const root = lstatOrNone(tree.root);
  if (root ? !tree.top.is(root) : tree.top.unwatch) queue.renew(tree.top);

  // The root comes first, and passes its doubt on to the others.
  for (const top of tree.workTreeTops) if (top.workTree!.isInDoubt()) queue.list(top);
  if (tree.quota.hasRoomFor({ isSecondary: false }))
    for (const node of tree.beyondLimit) if (tree.quota.hasRoomFor(node)) queue.list(node);
}

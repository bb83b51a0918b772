import { toScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { isAtOrBelow, parentOf } from '../base/relative-paths.ts';
import { CoalescedTask, Debounce } from '../base/scheduling.ts';
import type { GitEnvironment } from '../repo/start-git.ts';
import { hasProc } from '../system/platform.ts';
import { lstatOrNone } from '../system/real-path.ts';
import type { Change } from './change.ts';
import { watchAndLook, type Look, type Watch } from './folder-scan.ts';
import { Reconciler } from './reconciler.ts';
import { RescanQueue } from './rescan-queue.ts';
import { isNeverListed, type Snapshot } from './snapshot.ts';
import { ChokidarSource } from './sources/chokidar.ts';
import { InotifySource } from './sources/inotify.ts';
import type { ChangeSource, Observer } from './sources/source.ts';
import { Stamper } from './stamper.ts';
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
  readonly #closing = new AbortController();
  readonly #passes = new CoalescedTask(() => this.#pass());
  readonly #soon = new Debounce(() => this.catchUp());
  #queue = new RescanQueue();
  #nextDepth: Depth = depths.reported;
  /** The folders whose files with several hard links the next pass must look at. */
  readonly #nextFolders = new Set<string>();
  #isBuilt = false;
  #stamps = false;
  #isLive = false;
  #poll: NodeJS.Timeout | undefined;
  readonly #sweep: Sweep;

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
    this.source = chooseSource(tree.root, poll, {
      hint: (path) => this.report((queue) => queue.list(tree.top.nearest(parentOf(path)), true)),
      lost: () => this.report((queue) => queue.renew(tree.top)),
      warn: host.runtime.warn,
      covers: (path) => tree.covers(path),
    });
  }

  /** Adds requests, which are served at the next pause or the next barrier. */
  report(add: (queue: RescanQueue) => void): void {
    add(this.#queue);
    this.#soon.trigger(pauseMs, limits.burstMs);
  }

  async barrier(depth: Depth, folders?: readonly string[]): Promise<Snapshot> {
    const snapshot = await this.#request(depth, folders);
    this.#sweep.noteQuery();
    return snapshot!;
  }

  /** Starts a pass that nobody waits for. */
  catchUp(depth: Depth = depths.reported): void {
    this.#request(depth).catch((error: unknown) => {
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

  #request(depth: Depth, folders: readonly string[] = ['']): Promise<Snapshot | undefined> {
    this.hasStarted = true;
    if (depth === depths.contents) for (const folder of folders) this.#nextFolders.add(folder);
    if (depth > this.#nextDepth) this.#nextDepth = depth;
    return this.#passes.take();
  }

  async #pass(): Promise<Snapshot | undefined> {
    const { tree } = this;
    const { signal } = this.#closing;
    const [depth, folders] = [this.#nextDepth, [...this.#nextFolders]];
    this.#nextDepth = depths.reported;
    this.#nextFolders.clear();
    await this.source.drain();
    signal.throwIfAborted();

    // What is reported from here on waits for the next pass, so that this one ends however busy the tree is.
    const started = performance.now();
    const queue = this.#queue;
    this.#queue = new RescanQueue();
    this.#soon.cancel();
    try {
      const isFirstToStamp = depth === depths.contents && !this.#stamps;
      const stamps = this.#stamps || isFirstToStamp;
      addUnreported(tree, queue, depth, folders);
      if (queue.size > 0)
        await new Reconciler(tree, queue, { look: this.#look, host: { ...this.host, signal }, stamps }).run();
      if (isFirstToStamp) await new Stamper(tree).stampTheRest(signal);
      this.#stamps = stamps;
    } catch (error) {
      this.#queue.renew(tree.top);
      throw error;
    }
    if (tree.hasWidened && this.#isLive) this.source.keepLive(true);
    tree.hasWidened = false;
    const changes = tree.changes.splice(0);
    if (changes.length > 0 && this.#isBuilt) this.publish(changes);
    this.#isBuilt = true;
    this.#pollLater(performance.now() - started);
    return depth === depths.reported ? undefined : tree.snapshot();
  }

  readonly #look: Look = (node, request) => watchAndLook(node, request, this.#watch);

  readonly #watch: Watch = (node, folder, device) =>
    this.source.watch(folder, device, (name, wrote) => {
      if (name === undefined) this.report((queue) => queue.renew(node));
      else if (name === '.git') this.report((queue) => queue.list(node));
      else if (!isNeverListed(name)) this.report((queue) => queue.name(node, name, wrote));
    });

  /** A client that waits must also hear of unwatched folders, and of an empty root, whose removal may go unreported. */
  #pollLater(workedMs: number): void {
    const isBlind = !this.source.givesHints && (this.tree.unwatched.size > 0 || this.tree.top.isEmpty);
    if (this.#poll || !this.#isLive || !isBlind) return;
    const poll = (): void => {
      this.#poll = undefined;
      if (this.#isLive) this.catchUp(this.#stamps ? depths.contents : depths.names);
    };
    this.#poll = setTimeout(poll, Math.max(limits.pollMs, workedMs * pollRest)).unref();
  }
}

function chooseSource(root: string, poll: boolean, observer: Observer): ChangeSource {
  // A folder is watched through its descriptor, which takes /proc.
  return hasProc && !poll && process.env.SCOPEFS_WATCHER !== 'chokidar'
    ? new InotifySource(observer)
    : new ChokidarSource(root, poll, observer);
}

/** How much a pass proves: only what the source has reported, or which paths exist, or their contents too. */
export const depths = { reported: 0, names: 1, contents: 2 } as const;
export type Depth = (typeof depths)[keyof typeof depths];

/** Adds the requests that no watch would: all that may have changed with nothing said. */
function addUnreported(tree: CatalogTree, queue: RescanQueue, depth: Depth, folders: readonly string[]): void {
  // A folder above the root may have been moved.
  const root = lstatOrNone(tree.root);
  if (root ? !tree.top.is(root) : tree.top.unwatch) queue.renew(tree.top);

  // The root comes first, and passes its doubt on to the others.
  for (const top of tree.workTreeTops) if (top.workTree!.isInDoubt()) queue.list(top);
  if (tree.quota.hasRoomFor({ isSecondary: false }))
    for (const node of tree.beyondLimit) if (tree.quota.hasRoomFor(node)) queue.list(node);

  if (depth >= depths.names) for (const node of tree.unwatched) queue.list(node, depth === depths.contents);
  for (const folder of folders) {
    // What was asked about may be a file.
    const holder = tree.top.nearest(folder);
    for (const [node, entries] of tree.linked)
      if (node === holder || isAtOrBelow(node.path, folder))
        for (const { name } of entries) queue.name(node, name, false);
  }
}

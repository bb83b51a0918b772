import { explain } from '../base/errors.ts';
import { warn } from '../base/log.ts';
import type { Host } from '../repo/start-git.ts';
import { addUnreported, depths, type Depth } from './barrier.ts';
import type { Change } from './change.ts';
import { chooseSource } from './choose-source.ts';
import { Chores } from './chores.ts';
import { Debounce } from './debounce.ts';
import { limits } from './limits.ts';
import { Pass } from './pass.ts';
import { watchAndLook, type Look, type Watch } from './sighting.ts';
import { isNeverListed, parentOf, type Snapshot } from './snapshot.ts';
import type { ChangeSource } from './source.ts';
import { Stamper } from './stamper.ts';
import { Sweep } from './sweep.ts';
import type { Tree } from './tree.ts';
import { Turns } from './turns.ts';

/** The steps of an editor's save come closer together than this. */
const pauseMs = 4;
/** Polling rests this many times as long as it works. */
const pollRest = 10;

/** Keeps a tree up to date: it gathers chores, and decides when a pass runs. */
export class Keeper {
  readonly source: ChangeSource;
  hasStarted = false;
  readonly #closing = new AbortController();
  readonly #passes = new Turns(() => this.#pass());
  readonly #soon = new Debounce(() => this.catchUp());
  #chores = new Chores();
  #nextDepth: Depth = depths.reported;
  #isBuilt = false;
  #stamps = false;
  #isAttended = false;
  #poll: NodeJS.Timeout | undefined;
  readonly #sweep: Sweep;

  constructor(
    private readonly tree: Tree,
    poll: boolean,
    private readonly host: () => Host,
    private readonly publish: (changes: readonly Change[]) => void,
  ) {
    this.#chores.renew(tree.top);
    this.#sweep = new Sweep(tree.branches, (branches) =>
      this.report((chores) => branches.forEach((branch) => chores.list(branch, true))),
    );
    this.source = chooseSource(tree.root, poll, {
      hint: (path) => this.report((chores) => chores.list(tree.top.nearest(parentOf(path)), true)),
      lost: () => this.report((chores) => chores.renew(tree.top)),
      covers: (path) => tree.covers(path),
    });
  }

  /** Adds chores, which are done at the next pause or the next barrier. */
  report(add: (chores: Chores) => void): void {
    add(this.#chores);
    this.#soon.trigger(pauseMs, limits.burstMs);
  }

  async barrier(depth: Depth): Promise<Snapshot> {
    const snapshot = await this.#request(depth);
    this.#sweep.noteQuery();
    return snapshot!;
  }

  /** Starts a pass that nobody waits for. */
  catchUp(depth: Depth = depths.reported): void {
    this.#request(depth).catch((error: unknown) => {
      if (!this.#closing.signal.aborted) warn(`While watching ${this.tree.root}: ${explain(error).message}`);
    });
  }

  attend(isAttended: boolean): void {
    this.#isAttended = isAttended;
    this.source.attend(isAttended);
    this.#pollLater(0);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#isAttended = false;
    this.#soon.cancel();
    this.#sweep.stop();
    // A pass may be about to set a watch.
    await this.#passes.take().catch(() => {});
    for (const branch of this.tree.branches) branch.unwatch?.();
    await this.source.close();
  }

  #request(depth: Depth): Promise<Snapshot | undefined> {
    this.hasStarted = true;
    if (depth > this.#nextDepth) this.#nextDepth = depth;
    return this.#passes.take();
  }

  async #pass(): Promise<Snapshot | undefined> {
    const { tree } = this;
    const { signal } = this.#closing;
    const depth = this.#nextDepth;
    this.#nextDepth = depths.reported;
    await this.source.drain();
    signal.throwIfAborted();

    // What is reported from here on waits for the next pass, so that this one ends however busy the tree is.
    const started = performance.now();
    const chores = this.#chores;
    this.#chores = new Chores();
    this.#soon.cancel();
    try {
      const isFirstToStamp = depth === depths.contents && !this.#stamps;
      const stamps = this.#stamps || isFirstToStamp;
      addUnreported(tree, chores, depth);
      if (chores.size > 0)
        await new Pass(tree, chores, { look: this.#look, host: { ...this.host(), signal }, stamps }).run();
      if (isFirstToStamp) await new Stamper(tree).stampTheRest(signal);
      this.#stamps = stamps;
    } catch (error) {
      this.#chores.renew(tree.top);
      throw error;
    }
    if (tree.hasWidened && this.#isAttended) this.source.attend(true);
    tree.hasWidened = false;
    const changes = tree.changes.splice(0);
    if (changes.length > 0 && this.#isBuilt) this.publish(changes);
    this.#isBuilt = true;
    this.#pollLater(performance.now() - started);
    return depth === depths.reported ? undefined : tree.snapshot();
  }

  readonly #look: Look = (branch, chore) => watchAndLook(branch, chore, this.#watch);

  readonly #watch: Watch = (branch, folder, device) =>
    this.source.watch(folder, device, (name, wrote) => {
      if (name === undefined) this.report((chores) => chores.renew(branch));
      else if (name === '.git') this.report((chores) => chores.list(branch));
      else if (!isNeverListed(name)) this.report((chores) => chores.name(branch, name, wrote));
    });

  /** A client that waits must also hear of unwatched folders, and of an empty root, whose removal may go unreported. */
  #pollLater(workedMs: number): void {
    const isBlind = !this.source.givesHints && (this.tree.unwatched.size > 0 || this.tree.top.isEmpty);
    if (this.#poll || !this.#isAttended || !isBlind) return;
    const poll = (): void => {
      this.#poll = undefined;
      if (this.#isAttended) this.catchUp(this.#stamps ? depths.contents : depths.names);
    };
    this.#poll = setTimeout(poll, Math.max(limits.pollMs, workedMs * pollRest)).unref();
  }
}

import type { Host } from '../repo/start-git.ts';
import { depths } from './barrier.ts';
import type { Branch } from './branch.ts';
import type { Change } from './change.ts';
import type { Chores } from './chores.ts';
import { Keeper } from './keeper.ts';
import { sketch, survey, type Interest } from './sketch.ts';
import { isAtOrBelow, type Entry, type Snapshot } from './snapshot.ts';
import { Tree } from './tree.ts';
import { unlessAborted } from './turns.ts';

/** What is in a root, kept up to date. It is built by the first query, and shared by all clients. */
export class Catalog {
  readonly #tree: Tree;
  readonly #keeper: Keeper;
  readonly #observers = new Set<(changes: readonly Change[]) => void>();
  #attendants = 0;

  /** `host` says on whose behalf git is asked about ignore rules and tracked files. */
  constructor(
    root: string,
    poll: boolean,
    private readonly host: () => Host,
  ) {
    this.#tree = new Tree(root);
    this.#keeper = new Keeper(this.#tree, poll, host, (changes) =>
      [...this.#observers].forEach((observer) => observer(changes)),
    );
  }

  /** Whether the next query must wait for the whole root to be read. */
  get isUnread(): boolean {
    return !this.#keeper.hasStarted;
  }

  /** The freshness barrier. By the time it settles, all that was done before the call is in the snapshot, and has been reported. */
  fresh(signal?: AbortSignal): Promise<Snapshot> {
    return unlessAborted(this.#keeper.barrier(depths.contents), signal);
  }

  /** The same for which paths exist, with no word on their contents. The first call takes half as long. */
  freshNames(signal?: AbortSignal): Promise<Snapshot> {
    return unlessAborted(this.#keeper.barrier(depths.names), signal);
  }

  /** For the very first query, a `sketch`. The catalog is then built behind it. Nothing if that has begun already. */
  async sketch(interest: Interest, signal: AbortSignal): Promise<Snapshot | undefined> {
    if (this.#keeper.hasStarted) return undefined;
    const snapshot = await sketch(this.#tree.root, interest, { ...this.host(), signal });
    this.#keeper.report(() => {});
    return snapshot;
  }

  /** In place of a snapshot, a `survey` of a folder below the root that the limits have cut short. Else nothing. */
  async surveyIfCut({ beyondLimit }: Snapshot, folder: string, signal: AbortSignal): Promise<Snapshot | undefined> {
    const isCut = folder !== '' && beyondLimit.some((path) => isAtOrBelow(path, folder) || isAtOrBelow(folder, path));
    return isCut ? survey(this.#tree.root, folder, { ...this.host(), signal }) : undefined;
  }

  /** All that is in one folder, ignored or not. Nothing unless the catalog has that for less than it costs to read it. */
  async entriesOf(folder: string, signal: AbortSignal): Promise<readonly Entry[] | undefined> {
    const watched = (): Branch | undefined => {
      const branch = this.#tree.top.nearest(folder);
      const isWhole = branch.path === folder && branch.state === 'read' && branch.misnamed.length === 0;
      return isWhole && this.#tree.unwatched.size === 0 ? branch : undefined;
    };
    if (!watched()) return undefined;
    await this.freshNames(signal);
    return watched()?.leaves;
  }

  /** Hears of each file that enters the searchable set, changes in it or leaves it. Gives the way to stop. */
  onChange(listener: (change: Pick<Change, 'path' | 'type'>) => void): () => void {
    return this.observe((changes) => {
      for (const change of changes) if (change.item === 'file' && change.ignoredAt === undefined) listener(change);
    });
  }

  /** Hears of all that each pass finds, folders and ignored entries too. Gives the way to stop. */
  observe(observer: (changes: readonly Change[]) => void): () => void {
    this.#observers.add(observer);
    return () => this.#observers.delete(observer);
  }

  /** Has every change found as it happens, and not only by the next query, until the returned function is called. */
  attend(): () => void {
    if (this.#attendants++ === 0) this.#keeper.attend(true);
    return () => {
      if (--this.#attendants === 0) this.#keeper.attend(false);
    };
  }

  /** Follows a path from the next barrier on, though it be ignored or missing, until the returned function is called. */
  pin(path: string): () => void {
    const { pins, branches, top } = this.#tree;
    const review = (chores: Chores): void => {
      const nearest = top.nearest(path);
      chores.list(nearest);
      if (!nearest.leaf.excluded) return;
      for (const branch of branches) {
        if (isAtOrBelow(branch.path, path) || isAtOrBelow(path, branch.path)) chores.list(branch);
      }
    };
    pins.push(path);
    this.#keeper.report(review);
    return () => {
      pins.splice(pins.indexOf(path), 1);
      this.#keeper.report(review);
    };
  }

  /** Whether a path lies in an excluded folder, so that only a pin keeps it in sight. */
  needsPin(path: string): boolean {
    return this.#tree.top.nearest(path).leaf.excluded;
  }

  /** Looks at once at what has been reported and, where nothing is, at and below these paths. */
  catchUp(paths: readonly string[]): void {
    for (const path of paths) {
      const branch = this.#tree.top.nearest(path);
      if (branch.unwatch) continue;
      this.#keeper.report((chores) => (branch.path === path ? chores.renew(branch) : chores.list(branch, true)));
    }
    this.#keeper.catchUp();
  }

  inUse(): boolean {
    return this.#attendants > 0;
  }

  status(): Record<string, unknown> {
    const { entryCount, branches, unwatched, beyondLimit } = this.#tree;
    return {
      change_source: this.#keeper.source.name,
      entries: entryCount,
      folders: branches.size,
      unwatched_folders: unwatched.size,
      folders_beyond_limit: beyondLimit.size,
    };
  }

  close(): Promise<void> {
    return this.#keeper.close();
  }
}

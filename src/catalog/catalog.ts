import type { Entry } from '../base/entries.ts';
import { isAtOrBelow } from '../base/relative-paths.ts';
import { unlessAborted } from '../base/scheduling.ts';
import type { GitEnvironment } from '../repo/start-git.ts';
import { Authority } from '../system/authority.ts';
import type { Change } from './change.ts';
import type { FolderNode } from './nodes.ts';
import type { RescanQueue } from './rescan-queue.ts';
import type { SharedRoot } from './shared-roots.ts';
import { sketch, survey, type Interest, type Survey, type SurveyOptions } from './sketch.ts';
import type { Snapshot } from './snapshot.ts';
import { CatalogTree } from './tree.ts';
import { CatalogUpdater } from './updater.ts';

/** What is in a root, kept up to date. It is built by the first query, and shared by all clients. */
export class Catalog {
  readonly #tree: CatalogTree;
  readonly #updater: CatalogUpdater;
  readonly #observers = new Set<(changes: readonly Change[]) => void>();
  #liveHolds = 0;
  #isSurveyed = false;

  /** `host` says on whose behalf git is asked about ignore rules and tracked files. */
  constructor(
    authority: Authority,
    root: string,
    poll: boolean,
    private readonly host: GitEnvironment,
  ) {
    Authority.require(authority);
    this.#tree = new CatalogTree(root);
    this.#updater = new CatalogUpdater(this.#tree, poll, host, (changes) =>
      [...this.#observers].forEach((observer) => observer(changes)),
    );
  }

  /**
   * The freshness barrier. By the time it settles, all that was done before the call, at or below `paths`, is in the
   * snapshot and has been reported. Elsewhere the snapshot may be out of date.
   */
  fresh(signal?: AbortSignal, paths: readonly string[] = ['']): Promise<Snapshot> {
    return unlessAborted(this.#updater.barrier('contents', paths), signal);
  }

  /** The same for which paths exist, with no word on their contents. That spares a look at each file. */
  freshNames(signal?: AbortSignal, paths: readonly string[] = ['']): Promise<Snapshot> {
    return unlessAborted(this.#updater.barrier('names', paths), signal);
  }

  /** For the very first query, a `sketch`. The catalog is then built behind it. Nothing if that has begun already. */
  async sketch(interest: Interest, signal: AbortSignal): Promise<Snapshot | undefined> {
    if (this.#updater.hasStarted) return undefined;
    const snapshot = await sketch(this.#tree.root, interest, { ...this.host, signal });
    this.#updater.report(() => {});
    return snapshot;
  }

  /** Whether a search had better take a `survey` of its folder than wait for the catalog. For the whole root, only one does. */
  claimSurvey(folder: string): boolean {
    if (folder !== '') return !this.#updater.isBuilt;
    const isFirst = !this.#isSurveyed && !this.#updater.hasStarted;
    this.#isSurveyed = true;
    return isFirst;
  }

  survey(folder: string, options: SurveyOptions, signal: AbortSignal): Promise<Survey> {
    return survey(this.#tree.root, folder, { ...this.host, signal }, options);
  }

  /** In place of a snapshot, a `survey` of a folder below the root that the limits have cut short. Else nothing. */
  async surveyIfCut({ beyondLimit }: Snapshot, folder: string, signal: AbortSignal): Promise<Snapshot | undefined> {
    const isCut = folder !== '' && beyondLimit.some((path) => isAtOrBelow(path, folder) || isAtOrBelow(folder, path));
    return isCut ? (await this.survey(folder, {}, signal)).snapshot : undefined;
  }

  /** All that is in one folder, ignored or not. Nothing unless the catalog has that for less than it costs to read it. */
  async entriesOf(folder: string, signal: AbortSignal): Promise<readonly Entry[] | undefined> {
    const watched = (): FolderNode | undefined => {
      const node = this.#tree.top.nearest(folder);
      const isWhole = node.path === folder && node.state === 'read' && node.misnamed.length === 0;
      return isWhole && this.#tree.unwatched.size === 0 ? node : undefined;
    };
    if (!watched()) return undefined;
    await this.freshNames(signal);
    return watched()?.children;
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
  keepLive(): () => void {
    if (this.#liveHolds++ === 0) this.#updater.keepLive(true);
    return () => {
      if (--this.#liveHolds === 0) this.#updater.keepLive(false);
    };
  }

  /** Follows a path from the next barrier on, though it be ignored or missing, until the returned function is called. */
  pin(path: string): () => void {
    const { pins, nodes, top } = this.#tree;
    const review = (queue: RescanQueue): void => {
      const nearest = top.nearest(path);
      queue.list(nearest);
      if (!nearest.entry.excluded) return;
      for (const node of nodes) {
        if (isAtOrBelow(node.path, path) || isAtOrBelow(path, node.path)) queue.list(node);
      }
    };
    pins.push(path);
    this.#updater.report(review);
    return () => {
      pins.splice(pins.indexOf(path), 1);
      this.#updater.report(review);
    };
  }

  /** Whether a path lies in an excluded folder, so that only a pin keeps it in sight. */
  needsPin(path: string): boolean {
    return this.#tree.top.nearest(path).entry.excluded;
  }

  /** Looks at once at what has been reported and, where nothing is, at and below these paths. */
  catchUp(paths: readonly string[]): void {
    for (const path of paths) {
      const node = this.#tree.top.nearest(path);
      if (node.unwatch) continue;
      this.#updater.report((queue) => (node.path === path ? queue.renew(node) : queue.list(node, true)));
    }
    this.#updater.catchUp();
  }

  inUse(): boolean {
    return this.#liveHolds > 0;
  }

  status(): Record<string, unknown> {
    const { quota, nodes, unwatched, beyondLimit } = this.#tree;
    return {
      change_source: this.#updater.source.name,
      entries: quota.entries,
      folders: nodes.size,
      unwatched_folders: unwatched.size,
      folders_beyond_limit: beyondLimit.size,
    };
  }

  close(): Promise<void> {
    return this.#updater.close();
  }
}

function createCatalog(root: SharedRoot): Catalog {
  return new Catalog(Authority.ambient('a catalog serves all clients of its root'), root.path, root.poll, root.git);
}

export function catalogOf(root: SharedRoot): Catalog {
  return root.service(createCatalog);
}

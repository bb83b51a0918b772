import path from 'node:path';
import type { Entry } from '../../base/entries.ts';
import { unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { below, childOf, withSlashes } from '../../base/paths.ts';
import { pacer } from '../../base/scheduling.ts';
import { isWithinTick, stampOf, type Stamp } from '../../base/stamp.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { Snapshot } from '../../catalog/snapshot.ts';
import type { Guard } from '../../guard/guard.ts';
import type { VisibilityFilter } from '../../guard/visibility.ts';
import { chunksAt, type LiveEntry } from '../../journal/entry.ts';
import { blobHash, cleanBlobs, objectFormatOf, objectsStamp, presentBlobs } from '../../repo/blobs.ts';
import { Git } from '../../repo/git.ts';
import { findRepository, repositoryAt, type Repository } from '../../repo/repository.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import { IgnoredNames } from './ignored-names.ts';

/** A writable entry as it was last seen. */
export interface Seen extends Pick<LiveEntry, 'type' | 'mode' | 'uid' | 'gid' | 'size' | 'modifiedMs'> {
  /** Equal to no stamp if a write could still have gone unnoticed. */
  stamp: Stamp;
  /** The id that the raw bytes of a file would have as a blob, and the repository to look for it in. */
  blob?: { id: string; store: Store };
  inode: number;
  /** Whether the system refuses to open it. */
  isClosed?: boolean;
}

interface Store {
  repository: Repository;
  format: string;
  stamp?: string;
  /** Whether the repository has a blob, for those that it has been asked about since `stamp`. */
  has: Map<string, boolean>;
}

/**
 * The writable entries of one root that git does not ignore, kept from run to run. A file whose bytes are those of a
 * blob needs no copy before a run.
 */
export class Baseline {
  /** By their paths in the root. */
  readonly seen = new Map<string, Seen>();
  readonly ignored = new IgnoredNames();
  readonly close: () => void;
  #snapshot: Snapshot | undefined;
  #reported = new Set<string>();
  readonly #stores = new Map<string, Store | undefined>();

  constructor(
    readonly catalog: Catalog,
    private readonly guard: Guard,
    private readonly root: string,
  ) {
    this.close = catalog.observe((changes) => {
      for (const change of changes)
        if (change.ignoredAt === undefined || this.seen.has(change.path)) this.#reported.add(change.path);
    });
  }

  /** Brings `seen` up to date. */
  async update(host: GitEnvironment): Promise<Snapshot> {
    const snapshot = await this.catalog.fresh(host.signal);
    const doubtful = this.doubtful(snapshot);
    const listed = this.#snapshot?.entries === snapshot.entries ? undefined : new Set(snapshot.entries.map(pathOf));
    const isListed = (relative: string): boolean => listed?.has(relative) ?? this.seen.has(relative);
    [this.#snapshot, this.#reported] = [undefined, new Set()];
    const pace = pacer(host.signal);
    const stores = new Map<string, Store | undefined>();
    const files: [string, Seen, Store | undefined][] = [];
    const filter = this.filter();
    try {
      for (const relative of doubtful) {
        const now = isListed(relative) ? this.statusAt(filter, relative) : undefined;
        if (!now) this.seen.delete(relative);
        else if (now.stamp !== this.seen.get(relative)?.stamp) {
          if (now.type === 'file') files.push([relative, now, await this.#storeAround(relative, stores, host)]);
          this.seen.set(relative, now);
        }
        const pause = pace();
        if (pause) await pause;
      }
      const vouched = new Map<Store, Awaited<ReturnType<typeof cleanBlobs>> | undefined>();
      for (const [relative, seen, store] of files) {
        if (store && files.length > limits.statedFiles && !vouched.has(store))
          vouched.set(
            store,
            await Git.open(store.repository, host)
              .then(cleanBlobs)
              .catch(() => undefined),
          );
        const clean = store && vouched.get(store)?.get(withSlashes(below(filter.real(relative), store.repository.top)));
        if (store && clean?.size === seen.size) seen.blob = { id: clean.id, store };
        else this.#hash(filter, relative, seen, store);
        const pause = pace();
        if (pause) await pause;
      }
    } catch (error) {
      for (const [relative] of files) this.seen.delete(relative);
      throw error;
    } finally {
      filter.close();
    }
    this.#snapshot = snapshot;
    await this.#askStores(host);
    const tops = snapshot.ignored.map((entry) => childOf(this.root, entry.path));
    await this.ignored.update(
      tops.filter((real) => this.guard.policy.allows('write', real, 'directory')),
      host.signal,
    );
    return snapshot;
  }

  /** The paths that may differ from `seen`. A small root is looked at whole, since a write by mmap is not reported. */
  doubtful({ entries }: Snapshot): Set<string> {
    if (!this.#snapshot || entries.length <= limits.statedFiles) {
      const all = new Set(this.seen.keys());
      for (const { path: relative } of entries) {
        const stamp = this.seen.get(relative)?.stamp;
        // A stamp that is the same needs no judging: it shows the very file that was judged before.
        const stats = stamp === undefined ? undefined : lstatOrNone(childOf(this.root, relative));
        if (stats && stampOf(stats) === stamp) all.delete(relative);
        else all.add(relative);
      }
      return all;
    }
    const paths = new Set(this.#reported);
    this.seen.forEach(({ stamp }, relative) => Number.isNaN(stamp) && paths.add(relative));
    if (entries === this.#snapshot.entries) return paths;
    const gone = new Set(this.#snapshot.entries.map(pathOf));
    for (const entry of entries) if (!gone.delete(entry.path)) paths.add(entry.path);
    for (const relative of gone) paths.add(relative);
    return paths;
  }

  /** The caller closes it. */
  filter(): VisibilityFilter {
    return this.guard.filter(this.guard.listable(this.root));
  }

  /** Nothing, unless it is there and writable. */
  statusAt(filter: VisibilityFilter, relative: string): Seen | undefined {
    const stats = filter.statusOf({ path: relative, name: path.basename(relative), type: 'file' });
    const type = stats?.isFile() ? 'file' : stats?.isDirectory() ? 'directory' : stats?.isSymbolicLink() && 'symlink';
    if (!stats || !type || !this.guard.policy.allows('write', filter.real(relative), type)) return undefined;
    const { mode, uid, gid, size, mtimeMs, ctimeMs } = stats;
    const stamp = isWithinTick(ctimeMs) ? NaN : stampOf(stats);
    return {
      type,
      mode: mode & 0o7777,
      uid,
      gid,
      size: type === 'file' ? size : 0,
      modifiedMs: Math.floor(mtimeMs),
      stamp,
      inode: stats.ino,
    };
  }

  #hash(filter: VisibilityFilter, relative: string, seen: Seen, store: Store | undefined): void {
    const file = unlessFailing(() => this.guard.open(filter.admit(relative)!));
    seen.isClosed = file === undefined;
    file?.use((open) => {
      if (!store || seen.size > limits.journalChangeBytes) return;
      const hash = blobHash(store.format, seen.size);
      // A file that shrinks meanwhile is left with no blob, and is copied.
      seen.blob = unlessFailing(() => {
        for (const chunk of chunksAt(open, 0, seen.size)) hash.update(chunk);
        return { id: hash.digest('hex'), store };
      });
    });
  }

  async #storeAround(
    relative: string,
    known: Map<string, Store | undefined>,
    host: GitEnvironment,
  ): Promise<Store | undefined> {
    const folder = path.posix.dirname(relative);
    if (known.has(folder)) return known.get(folder);
    const repository = folder === '.' ? findRepository(this.root) : repositoryAt(path.join(this.root, folder));
    if (repository && !this.#stores.get(repository.gitDirectory)) {
      const git = await Git.open(repository, host).catch(() => undefined);
      this.#stores.set(repository.gitDirectory, git && { repository, format: objectFormatOf(git), has: new Map() });
    }
    if (repository) known.set(folder, this.#stores.get(repository.gitDirectory));
    else known.set(folder, folder === '.' ? undefined : await this.#storeAround(folder, known, host));
    return known.get(folder);
  }

  async #askStores(host: GitEnvironment): Promise<void> {
    for (const store of this.#stores.values()) {
      if (!store) continue;
      const stamp = objectsStamp(store.repository, host);
      if (stamp !== store.stamp) store.has.clear();
      store.stamp = stamp;
    }
    const unasked = new Map<Store, string[]>();
    for (const { blob } of this.seen.values()) {
      if (!blob || blob.store.has.has(blob.id)) continue;
      (unasked.get(blob.store) ?? unasked.set(blob.store, []).get(blob.store)!).push(blob.id);
    }
    for (const [store, ids] of unasked) {
      const present = await Git.open(store.repository, host)
        .then((git) => presentBlobs(git, ids))
        .catch(() => undefined);
      host.signal?.throwIfAborted();
      for (const id of ids) store.has.set(id, present?.has(id) ?? false);
    }
  }
}

function pathOf(entry: Entry): string {
  return entry.path;
}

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
import type { Listings } from '../../guard/sandbox/listings.ts';
import type { VisibilityFilter } from '../../guard/visibility.ts';
import { chunksAt, type LiveEntry } from '../../journal/entry.ts';
import { blobHash } from '../../repo/blobs.ts';
import { indexBytes } from '../../repo/index-file.ts';
import { findRepository, repositoryAt } from '../../repo/repository.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import { readXattrs } from '../../system/xattrs.ts';
import { BlobStore, type CleanBlobs } from './blob-store.ts';
import { IgnoredNames } from './ignored-names.ts';

/** A writable entry as it was last seen. */
export interface Seen extends Pick<LiveEntry, 'type' | 'mode' | 'uid' | 'gid' | 'size' | 'modifiedMs' | 'xattrs'> {
  /** Equal to no stamp if a write could still have gone unnoticed. */
  stamp: Stamp;
  /** The id that the raw bytes of a file would have as a blob, and the repository to look for it in. */
  blob?: { id: string; store: BlobStore };
  /** A run with no sandbox can remove a repository, and the user can prune one. So some are kept here too. */
  bytes?: Buffer;
  inode: number;
  /** Whether the system refuses to open it. */
  isClosed?: boolean;
}

/** The least that a file takes in git's index. */
const indexEntryBytes = 64;

/**
 * The writable entries of one root that git does not ignore, kept from run to run. A file whose bytes are those of a
 * committed blob needs no copy before a run.
 */
export class Baseline {
  /** By their paths in the root. */
  readonly seen = new Map<string, Seen>();
  readonly ignored: IgnoredNames;
  readonly close: () => void;
  #snapshot: Snapshot | undefined;
  #reported = new Set<string>();
  readonly #stores = new Map<string, BlobStore | undefined>();

  constructor(
    readonly catalog: Catalog,
    private readonly guard: Guard,
    private readonly root: string,
    listings: Listings,
  ) {
    this.ignored = new IgnoredNames(listings);
    this.close = catalog.observe((changes) => {
      for (const change of changes)
        if (change.ignoredAt === undefined || this.seen.has(change.path)) this.#reported.add(change.path);
    });
  }

  /** Brings `seen` up to date. */
  async update(host: GitEnvironment, isConfined: boolean): Promise<Snapshot> {
    const stores = new Map<string, BlobStore | undefined>();
    const vouched = new Map<BlobStore, Promise<CleanBlobs | undefined>>();
    // Git's part takes longest in a large tree, so it goes on beside the first walk.
    const main = await this.#storeAround('.', stores, host);
    const isLarge =
      main?.repository.top === this.root && indexBytes(main.repository) > limits.statedFiles * indexEntryBytes;
    if (isLarge && this.seen.size === 0) vouched.set(main, main.clean(host));
    const asked = main?.update(host);
    const snapshot = await this.catalog.fresh(host.signal);
    const doubtful = this.doubtful(snapshot);
    const listed = this.#snapshot?.entries === snapshot.entries ? undefined : new Set(snapshot.entries.map(pathOf));
    const isListed = (relative: string): boolean => listed?.has(relative) ?? this.seen.has(relative);
    [this.#snapshot, this.#reported] = [undefined, new Set()];
    const pace = pacer(host.signal);
    const files: [string, Seen, BlobStore | undefined][] = [];
    const filter = this.filter();
    try {
      for (const relative of doubtful) {
        const now = isListed(relative) ? this.statusAt(filter, relative) : undefined;
        if (!now) this.seen.delete(relative);
        else if (now.stamp !== this.seen.get(relative)?.stamp) {
          if (now.type === 'file') files.push([relative, now, await this.#storeAround(relative, stores, host)]);
          if (now.type !== 'symlink') now.xattrs = unlessFailing(() => readXattrs(childOf(this.root, relative)));
          this.seen.set(relative, now);
        }
        const pause = pace();
        if (pause) await pause;
      }
      let room = limits.heldBytes;
      if (files.length > 0) this.seen.forEach(({ bytes }) => (room -= bytes?.length ?? 0));
      for (const [relative, seen, store] of files) {
        if (store && files.length > limits.statedFiles && !vouched.has(store)) vouched.set(store, store.clean(host));
        const blobs = store && (await vouched.get(store));
        const clean = blobs?.get(withSlashes(below(childOf(this.root, relative), store!.repository.top)));
        if (store && clean?.size === seen.size) seen.blob = { id: clean.id, store };
        else this.#hash(filter, relative, seen, store, seen.size <= room);
        room -= seen.bytes?.length ?? 0;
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
    await asked;
    for (const store of this.#stores.values()) if (store !== main) await store?.update(host);
    host.signal?.throwIfAborted();
    const tops = unseenIn(snapshot).map((relative) => childOf(this.root, relative));
    await this.ignored.update(
      tops.filter((real) => !isConfined || this.guard.policy.allows('write', real, 'directory')),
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

  /** The repositories that were there at `update`. */
  stores(): BlobStore[] {
    return [...this.#stores.values()].flatMap((store) => (store?.isThere ? store : []));
  }

  /** The work trees whose git directory has gone since `update`. */
  lostRepositories(): string[] {
    const stores = this.stores().map(({ repository }) => repository);
    return stores.filter(({ gitDirectory }) => !lstatOrNone(gitDirectory)).map(({ top }) => top);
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

  #hash(filter: VisibilityFilter, relative: string, seen: Seen, store: BlobStore | undefined, holds: boolean): void {
    const file = unlessFailing(() => this.guard.open(filter.admit(relative)!));
    seen.isClosed = file === undefined;
    file?.use((open) => {
      if (!store || seen.size > limits.journalChangeBytes) return;
      const hash = blobHash(store.format, seen.size);
      // A file that shrinks meanwhile is left with no blob, and is copied.
      seen.blob = unlessFailing(() => {
        if (holds) seen.bytes = Buffer.concat([...chunksAt(open, 0, seen.size)]);
        for (const chunk of seen.bytes ? [seen.bytes] : chunksAt(open, 0, seen.size)) hash.update(chunk);
        return { id: hash.digest('hex'), store };
      });
    });
  }

  async #storeAround(
    relative: string,
    known: Map<string, BlobStore | undefined>,
    host: GitEnvironment,
  ): Promise<BlobStore | undefined> {
    const folder = path.posix.dirname(relative);
    if (known.has(folder)) return known.get(folder);
    const repository = folder === '.' ? findRepository(this.root) : repositoryAt(path.join(this.root, folder));
    if (repository && !this.#stores.get(repository.gitDirectory))
      this.#stores.set(repository.gitDirectory, await BlobStore.open(repository, host));
    if (repository) known.set(folder, this.#stores.get(repository.gitDirectory));
    else known.set(folder, folder === '.' ? undefined : await this.#storeAround(folder, known, host));
    return known.get(folder);
  }
}

/** The outermost entries that a checkpoint leaves out. */
export function unseenIn({ ignored, beyondLimit, unreadable }: Snapshot): string[] {
  return [...ignored.map(pathOf), ...beyondLimit, ...unreadable];
}

function pathOf(entry: Entry): string {
  return entry.path;
}

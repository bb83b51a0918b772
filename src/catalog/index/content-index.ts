import { setFlagsFromString } from 'node:v8';
import { firstIndex } from '../../base/entries.ts';
import { toScopeError } from '../../base/errors.ts';
import { lazy } from '../../base/lazy.ts';
import { limits, SECOND } from '../../base/limits.ts';
import { warn } from '../../base/log.ts';
import type { Catalog } from '../catalog.ts';
import type { Snapshot } from '../snapshot.ts';
import type { Indexer } from './indexer-pool.ts';
import { Shard, shardFiles, shardsOf } from './shard.ts';
import { bytesOf } from './signatures.ts';

/** Changed files are searched directly for this long, so that a burst of edits is indexed once. */
const settleMs = 2 * SECOND;

const largeRootFiles = 30_000;

/** V8 lets garbage grow to several times the live heap. With a large root that is hundreds of megabytes. */
const keepHeapSmall = lazy(() => setFlagsFromString('--optimize-for-size --heap-growing-percent=15'));

/** The signatures of one root's files. It only ever rules files out, and never one that has changed since it was read. */
export class ContentIndex {
  #files: readonly string[] = [];
  /** Replaced and never changed, so a search can go through it while files come and go. */
  #shards: readonly Shard[] = [];
  readonly #indexing = new Map<Shard, Promise<void>>();
  readonly #closing = new AbortController();
  #stopListening: (() => void) | undefined;
  #isUpdating = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly root: string,
    readonly catalog: Catalog,
    readonly indexer: Indexer,
    private readonly mostBytes = limits.indexBytes,
  ) {}

  /** The root as it is now. Unless `toIndex` is set, the first calls spare the catalog a look at every file. */
  async view(signal: AbortSignal, toIndex = false): Promise<{ snapshot: Snapshot; shards: readonly Shard[] }> {
    if (toIndex) this.#stopListening ??= this.catalog.onChange(({ path }) => this.#markChanged(path));
    const snapshot = await (this.#stopListening ? this.catalog.fresh(signal) : this.catalog.freshNames(signal));
    if (snapshot.files !== this.#files) this.#divide(snapshot.files);
    return { snapshot, shards: this.#shards };
  }

  /** Indexes in the background what is new or changed. A search calls this as it ends, so a root that nobody searches costs nothing. */
  update(): void {
    if (this.#isUpdating || this.#timer || this.#closing.signal.aborted || !this.#nextToIndex()) return;
    const isFirst = this.#shards.every(({ indexed }) => !indexed);
    this.#timer = setTimeout(() => void this.#indexAll(), isFirst ? 0 : settleMs).unref();
  }

  /** Indexes a shard of a view that was taken `toIndex`. It stays unindexed if the index is full. */
  indexShard(shard: Shard): Promise<void> {
    let indexing = this.#indexing.get(shard);
    if (!indexing)
      this.#indexing.set(shard, (indexing = this.#indexShard(shard).finally(() => this.#indexing.delete(shard))));
    return indexing;
  }

  status(): Record<string, unknown> {
    const count = this.#shards.reduce((sum, { indexed, files }) => sum + (indexed ? files.length : 0), 0);
    return { indexed_files: count, index_bytes: this.#bytes() };
  }

  close(): void {
    this.#closing.abort();
    this.#stopListening?.();
    clearTimeout(this.#timer);
    this.#shards = [];
  }

  #bytes(): number {
    return this.#shards.reduce((sum, { indexed }) => sum + (indexed ? bytesOf(indexed.signatures) : 0), 0);
  }

  #markChanged(file: string): void {
    const shard = this.#shards[Math.max(0, firstIndex(this.#shards, ({ files }) => files[0]! > file) - 1)];
    // A file that is new to its shard is marked when the shard gets it.
    if (shard?.files[firstIndex(shard.files, (each) => each >= file)] === file) shard.markChanged(file);
  }

  /** Deals the files out to the shards. One that has grown too large is split, and small neighbours are joined. */
  #divide(files: readonly string[]): void {
    const starts = this.#shards.map((shard, at) =>
      at === 0 ? 0 : firstIndex(files, (file) => file >= shard.files[0]!),
    );
    const shards: Shard[] = this.#shards.length === 0 ? shardsOf(files) : [];
    for (const [at, shard] of this.#shards.entries()) {
      const share = files.slice(starts[at], starts[at + 1]);
      const previous = shards.at(-1);
      if (share.length === 0) continue;
      if (share.length > 2 * shardFiles) shards.push(...shardsOf(share));
      else if (previous && previous.files.length + share.length <= shardFiles / 2)
        shards[shards.length - 1] = new Shard([...previous.files, ...share]);
      else {
        shard.setFiles(share);
        shards.push(shard);
      }
    }
    if (files.length > largeRootFiles) keepHeapSmall();
    this.#files = files;
    this.#shards = shards;
  }

  #nextToIndex(): Shard | undefined {
    let hasRoom: boolean | undefined;
    return this.#shards.find(
      (shard) =>
        (shard.indexed ? !shard.isCurrent : (hasRoom ??= this.#bytes() < this.mostBytes)) && !this.#indexing.has(shard),
    );
  }

  async #indexAll(): Promise<void> {
    this.#timer = undefined;
    this.#isUpdating = true;
    const done = new Set<Shard>();
    const work = async (): Promise<void> => {
      for (let shard; (shard = this.#nextToIndex()) && !done.has(shard); done.add(shard)) await this.indexShard(shard);
    };
    try {
      await this.view(this.#closing.signal, true);
      await Promise.all(Array.from({ length: this.indexer.width }, work));
      this.#isUpdating = false;
    } catch (error) {
      if (!this.#closing.signal.aborted)
        warn(`${this.root} is searched without an index. ${toScopeError(error).message}`);
    }
  }

  async #indexShard(shard: Shard): Promise<void> {
    if (!shard.indexed && this.#bytes() >= this.mostBytes) return;
    const { files } = shard;
    const changedSince = (shard.changedSince = new Set());
    try {
      const signatures = await this.indexer.indexShard({ folder: this.root, files });
      shard.indexed = { files, signatures };
      shard.changed = changedSince;
    } finally {
      shard.changedSince = undefined;
    }
  }
}

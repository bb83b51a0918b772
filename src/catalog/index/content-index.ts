import { firstIndex } from '../../base/entries.ts';
import { toScopeError } from '../../base/errors.ts';
import { limits, SECOND } from '../../base/limits.ts';
import { catalogOf } from '../catalog.ts';
import type { SharedRoot } from '../shared-roots.ts';
import { IndexerPool, type Indexer } from './indexer-pool.ts';
import { Shard, shardFiles, shardsOf } from './shard.ts';
import { memoryOf } from './signatures.ts';

/** Changed files are searched directly for this long, so that a burst of edits is indexed once. */
const settleMs = 2 * SECOND;

const largeRootFiles = 30_000;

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
    private readonly root: SharedRoot,
    readonly indexer: Indexer,
    private readonly mostBytes = limits.indexBytes,
  ) {}

  /** Whether a query must wait for changes to contents. Until something is to be indexed, that look at every file is spared. */
  followsContents(toIndex: boolean): boolean {
    if (toIndex) this.#stopListening ??= catalogOf(this.root).onChange(({ path }) => this.#markChanged(path));
    return this.#stopListening !== undefined;
  }

  /** For the files of the catalog's latest snapshot. */
  shardsFor(files: readonly string[]): readonly Shard[] {
    if (files !== this.#files) this.#divide(files);
    return this.#shards;
  }

  /** Indexes in the background what is new or changed. A search calls this as it ends, so a root that nobody searches costs nothing. */
  update(): void {
    if (this.#isUpdating || this.#timer || this.#closing.signal.aborted || !this.#nextToIndex()) return;
    const isFirst = this.#shards.every(({ indexed }) => !indexed);
    this.#timer = setTimeout(() => void this.#indexAll(), isFirst ? 0 : settleMs).unref();
  }

  /** Indexes a shard, once the index follows contents. It stays unindexed if the index is full. */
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
    return this.#shards.reduce((sum, { indexed }) => sum + (indexed ? memoryOf(indexed.signatures) : 0), 0);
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
    if (files.length > largeRootFiles) this.root.git.runtime.hints.onLargeRoot?.();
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
      this.followsContents(true);
      this.shardsFor((await catalogOf(this.root).fresh(this.#closing.signal)).files);
      await Promise.all(Array.from({ length: this.indexer.width }, work));
      this.#isUpdating = false;
    } catch (error) {
      if (!this.#closing.signal.aborted)
        this.root.git.runtime.warn(`${this.root.path} is searched without an index. ${toScopeError(error).message}`);
    }
  }

  async #indexShard(shard: Shard): Promise<void> {
    if (!shard.indexed && this.#bytes() >= this.mostBytes) return;
    const { files } = shard;
    const changedSince = (shard.changedSince = new Set());
    try {
      const signatures = await this.indexer.indexShard({ folder: this.root.path, files });
      shard.indexed = { files, signatures };
      shard.changed = changedSince;
    } finally {
      shard.changedSince = undefined;
    }
  }
}

/** The roots of an engine share its cores. */
const createIndexer = (): Indexer => new IndexerPool();
export const createIndex = (root: SharedRoot): ContentIndex =>
  new ContentIndex(root, root.git.runtime.service(createIndexer));

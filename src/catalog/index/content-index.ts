import { setImmediate as nextTurn } from 'node:timers/promises';
import { firstIndex, keyOf } from '../../base/entries.ts';
import { toScopeError } from '../../base/errors.ts';
import { fastPath } from '../../base/fast-path.ts';
import { limits, SECOND } from '../../base/limits.ts';
import { pacer } from '../../base/scheduling.ts';
import type { Stamp } from '../../base/stamp.ts';
import { platform } from '../../system/platform.ts';
import { catalogOf } from '../catalog.ts';
import type { SharedRoot } from '../shared-roots.ts';
import type { Sieve } from '../sieve.ts';
import type { KnownEntry } from '../snapshot.ts';
import { createStore } from '../store.ts';
import { createIndexer, type Indexer } from './indexer.ts';
import { runsOf, Shard } from './shard.ts';
import { memoryOf, type GramQuery } from './signatures.ts';
import { StoredShards } from './stored-shards.ts';
import { StoredSieve } from './stored-sieve.ts';

/** Changed files are searched directly for this long, so that a burst of edits is indexed once. */
const settleMs = 2 * SECOND;

const largeRootFiles = 30_000;

/** The signatures of one root's files. It only ever rules files out, and never one that has changed since it was read. */
export class ContentIndex {
  /** Of the catalog's latest snapshot, once a query has had one. */
  #files: readonly string[] | undefined;
  /** Replaced and never changed, so a search can go through it while files come and go. */
  #shards: readonly Shard[] = [];
  readonly #indexing = new Map<Shard, Promise<void>>();
  readonly #stored: StoredShards;
  /** Documents that have been sent back to the indexer, each only once: their text may be impossible to keep. */
  readonly #extracted = new Set<string>();
  readonly #closing = new AbortController();
  #stopListening: (() => void) | undefined;
  /** Settles once the catalog has stamped every file, and so reports each change. The entries serve for their stamps. */
  #stamped: Promise<readonly KnownEntry[]> | undefined;
  #isUpdating = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly root: SharedRoot,
    readonly indexer: Indexer,
    private readonly mostBytes = limits.indexBytes,
  ) {
    this.#stored = new StoredShards(root.git.runtime.service(createStore), root.path);
  }

  /** Whether signatures of this root are in the state folder. */
  get isStored(): boolean {
    return this.#stored.exist;
  }

  /** For the first search of a folder, if an earlier process has left signatures that could narrow it. */
  sieveFor(folder: string, query: GramQuery, signal: AbortSignal): Sieve | undefined {
    if (query.length === 0 || !this.isStored) return undefined;
    return new StoredSieve(this.#stored, query, folder, { ...this.root.git, signal });
  }

  /**
   * Whether a search must have each file stamped. That is spared until there are signatures to check or to make, unless
   * only its status tells whether a file may be read.
   */
  followsContents(toIndex: boolean): boolean {
    if (toIndex || platform.hasPlaceholders || this.isStored)
      this.#stopListening ??= catalogOf(this.root).onChange(({ path }) => this.#markChanged(path));
    return this.#stopListening !== undefined;
  }

  /** For the files of the catalog's latest snapshot. */
  shardsFor(files: readonly string[]): readonly Shard[] {
    if (files !== this.#files) this.#divide(files);
    return this.#shards;
  }

  /** Gives shards the signatures that are stored for them. A file counts as changed unless its entry's stamp agrees. */
  async restore(shards: readonly Shard[], entries: readonly KnownEntry[], signal: AbortSignal): Promise<void> {
    const pace = pacer(signal);
    let room = this.mostBytes - this.#bytes();
    for (const shard of shards) {
      if (shard.wasSought || shard.indexed || room <= 0 || !this.#stopListening) continue;
      this.#restore(shard, entries);
      room -= bytesOf(shard);
      await pace();
    }
  }

  /** Indexes in the background what is new or changed. A search calls this as it ends, so a root that nobody searches costs nothing. */
  update(): void {
    if (this.#isUpdating || this.#timer || this.#closing.signal.aborted) return;
    if (this.root.git.runtime.hints.isShortLived || (this.#files && !this.#nextToIndex())) return;
    const isFirst = this.#shards.every(({ indexed }) => !indexed);
    this.#timer = setTimeout(() => void this.#indexAll(), isFirst ? 0 : settleMs).unref();
  }

  /** Indexes a shard and stores it, once the index follows contents. It stays unindexed if the index is full. */
  indexShard(shard: Shard): Promise<void> {
    let indexing = this.#indexing.get(shard);
    if (!indexing)
      this.#indexing.set(shard, (indexing = this.#indexShard(shard).finally(() => this.#indexing.delete(shard))));
    return indexing;
  }

  /** Hears that a document's text has been extracted, so that it can now be signed. */
  noteExtracted(file: string): void {
    const shard = this.#shardOf(file);
    const { files, signatures } = shard?.indexed ?? {};
    if (this.#extracted.has(file) || !signatures?.unextracted.includes(firstIndex(files!, (each) => each >= file)))
      return;
    this.#extracted.add(file);
    shard!.markChanged(file);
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
    return this.#shards.reduce((sum, shard) => sum + bytesOf(shard), 0);
  }

  #markChanged(file: string): void {
    this.#extracted.delete(file);
    // A file that is new to its shard is marked when the shard gets it.
    this.#shardOf(file)?.markChanged(file);
  }

  #shardOf(file: string): Shard | undefined {
    const shard = this.#shards[Math.max(0, firstIndex(this.#shards, ({ files }) => files[0]! > file) - 1)];
    return shard?.files[firstIndex(shard.files, (each) => each >= file)] === file ? shard : undefined;
  }

  /**
   * Deals the files out to the shards. Each keeps what it knows for as long as it starts with the same file. One whose end
   * has moved is replaced, since a search that is under way must still find each file in just one of its shards.
   */
  #divide(files: readonly string[]): void {
    const before = this.#shards;
    const starts = before.map((shard) => shard.files[0]!);
    const positions = new Map(starts.map((start, at) => [start, at] as const).slice(1));
    const runs = runsOf(files);
    const shards = runs.map((run, at) => {
      const was = at === 0 ? 0 : (positions.get(run[0]!) ?? -1);
      if (!before[was]) return new Shard(run);
      const shard = starts[was + 1] === runs[at + 1]?.[0] ? before[was] : before[was].copy();
      shard.setFiles(run);
      return shard;
    });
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
      if (!this.#files) await this.#whenStamped();
      this.shardsFor((await catalogOf(this.root).freshNames(this.#closing.signal)).files);
      await Promise.all(Array.from({ length: this.indexer.width }, work));
      this.#isUpdating = false;
    } catch (error) {
      if (!this.#closing.signal.aborted)
        this.root.git.runtime.warn(`${this.root.path} is searched without an index. ${toScopeError(error).message}`);
    }
  }

  #whenStamped(): Promise<readonly KnownEntry[]> {
    return (this.#stamped ??= catalogOf(this.root)
      .fresh(this.#closing.signal)
      .then(
        ({ entries }) => entries,
        (error: unknown) => ((this.#stamped = undefined), Promise.reject(error)),
      ));
  }

  #restore(shard: Shard, entries: readonly KnownEntry[]): void {
    shard.wasSought = true;
    const stamps = stampsOf(shard.files, entries);
    if (stamps.every((stamp) => stamp === undefined)) return;
    const stored = fastPath('stored-index', () => this.#stored.load(shard.files));
    if (stored) shard.restore(stored, stamps);
  }

  async #indexShard(shard: Shard): Promise<void> {
    if (!shard.indexed && this.#bytes() >= this.mostBytes) return;
    // A survey's shard hears of no change, so the catalog's stamps, which may be older than its own, prove nothing for it.
    if (this.#shards.includes(shard)) {
      const entries = await this.#whenStamped();
      // Another process may have done the work, unless that is to sign a text which has only now been extracted.
      if (![...shard.changed].some((file) => this.#extracted.has(file))) this.#restore(shard, entries);
    }
    if (shard.isCurrent) return nextTurn();
    const { files } = shard;
    const changedSince = (shard.changedSince = new Set());
    try {
      const signatures = await this.indexer.indexShard({ folder: this.root.path, files });
      for (const at of signatures.unsettled) changedSince.add(files[at]!);
      shard.indexed = { files, signatures };
      shard.changed = changedSince;
      this.#stored.save(shard.indexed);
    } finally {
      shard.changedSince = undefined;
    }
  }
}

function bytesOf({ indexed }: Shard): number {
  return indexed ? memoryOf(indexed.signatures) : 0;
}

/** For each of some files in order, the stamp of its entry. */
function stampsOf(files: readonly string[], entries: readonly KnownEntry[]): (Stamp | undefined)[] {
  let at = firstIndex(entries, (entry) => keyOf(entry) >= files[0]!);
  return files.map((file) => {
    while (at < entries.length && entries[at]!.path !== file && keyOf(entries[at]!) < file) at++;
    return entries[at]?.path === file ? entries[at++]!.stamp?.stamp : undefined;
  });
}

export const createIndex = (root: SharedRoot): ContentIndex =>
  new ContentIndex(root, root.git.runtime.service(createIndexer));

import { availableParallelism } from 'node:os';
import { fastPath } from '../../../base/fast-path.ts';
import { limits } from '../../../base/limits.ts';
import { join } from '../../../base/relative-paths.ts';
import { createIndex } from '../../../catalog/index/content-index.ts';
import type { SharedRoot } from '../../../catalog/shared-roots.ts';
import type { Share, Sieve } from '../../../catalog/sieve.ts';
import type { Deadline } from '../deadline.ts';
import { toGramQuery } from './candidates.ts';
import type { Pattern } from './pattern.ts';
import { Ripgrep } from './ripgrep.ts';

/** With this many matching files, and this share of all, a page is soon full and the rest may never have to be read. */
const common = { files: 300, share: 0.3 };
/** Each batch costs a process, so they grow. */
const batchFiles = { first: 1000, growth: 3, most: 24_000 };
/** With two, ripgrep's threads have work while it starts up again. */
const mostRunning = 2;
/** What is left for the search proper, which can stop half way and give a cursor. */
const reservedMs = limits.searchMs * 0.75;

/** What rules files out of the first search of a root, while they are still being listed. */
export class HeadStart {
  readonly #ripgrep: Ripgrep;
  #leaveCores: (() => void) | undefined;

  constructor(
    private readonly pattern: Pattern,
    private readonly deadline: Deadline,
  ) {
    this.#ripgrep = new Ripgrep(pattern, deadline);
  }

  sieveFor(root: SharedRoot, folder: string): Sieve | undefined {
    const { pattern, deadline } = this;
    return (
      root.service(createIndex).sieveFor(folder, toGramQuery(pattern.required), deadline.cancelled) ??
      new RipgrepSieve(this.#ripgrep, root.path, deadline, () => {
        if (availableParallelism() <= 2) this.#leaveCores ??= root.git.runtime.hints.onFullCores?.();
      })
    );
  }

  close(): void {
    this.#ripgrep.close();
    this.#leaveCores?.();
  }
}

/** Leaves one core to the listing while that lasts. */
class RipgrepSieve implements Sieve {
  readonly readsFiles = true;
  readonly #left = new Map<Share, string>();
  readonly #waiting: Share[] = [];
  #waitingFiles = 0;
  #siftedFiles = 0;
  #matchingFiles = 0;
  #hasFailed = false;
  readonly #spareCores = availableParallelism() - 1;
  #nextBatchFiles = batchFiles.first;
  readonly #running = new Set<Promise<void>>();

  constructor(
    private readonly ripgrep: Ripgrep,
    private readonly base: string,
    private readonly deadline: Deadline,
    private readonly onStart: () => void,
  ) {}

  get #goesOn(): boolean {
    const isCommon = this.#matchingFiles >= Math.max(common.files, common.share * this.#siftedFiles);
    const isWorthIt = !this.#hasFailed && !isCommon;
    return isWorthIt && this.#waiting.length > 0 && this.deadline.remainingMs > reservedMs;
  }

  add(share: Share): void {
    this.#waiting.push(share);
    this.#waitingFiles += share.count;
    if (this.#waitingFiles >= this.#nextBatchFiles && this.#spareCores > 0) this.#start(this.#spareCores);
  }

  async finish(): Promise<Map<Share, string>> {
    for (;;) {
      while (this.#start(0));
      if (this.#running.size === 0) return this.#left;
      await Promise.race(this.#running);
    }
  }

  /** Says whether there was room and reason for another batch. */
  #start(threads: number): boolean {
    if (this.#running.size === mostRunning || !this.#goesOn) return false;
    this.onStart();
    this.#nextBatchFiles = Math.min(batchFiles.most, this.#nextBatchFiles * batchFiles.growth);
    const batch = this.#siftBatch(threads).finally(() => this.#running.delete(batch));
    this.#running.add(batch);
    return true;
  }

  async #siftBatch(threads: number): Promise<void> {
    let files = 0;
    const count = this.#waiting.findIndex((share) => (files += share.count) >= batchFiles.most) + 1;
    const shares = this.#waiting.splice(0, count || Infinity);
    this.#waitingFiles -= files;
    const paths = shares.flatMap(({ folder, names, isWhole }) =>
      isWhole ? folder : names.split('/').map((name) => join(folder, name)),
    );
    // Whatever goes wrong, the search proper meets it again and reports it.
    const nominees = await fastPath('head-start', () => this.ripgrep.nominate(this.base, paths, { threads }))?.catch(
      () => {},
    );
    if (!nominees) return void (this.#hasFailed = true);
    for (const share of shares) {
      const isLeft = (name: string): boolean => nominees.has(join(share.folder, name));
      const left = nominees.mayBeIn(share.folder) ? share.names.split('/').filter(isLeft) : [];
      this.#left.set(share, left.join('/'));
      this.#siftedFiles += share.count;
      this.#matchingFiles += left.length;
    }
  }
}

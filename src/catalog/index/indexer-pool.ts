import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { SECOND } from '../../base/limits.ts';
import { builtFile } from '../../system/installation.ts';
import type { IndexJob } from './index-shard.ts';
import type { Signatures } from './signatures.ts';

/** Files of a real folder. */
export type FilesToIndex = Omit<IndexJob, 'stateFolder'>;

export interface Indexer {
  /** How many jobs it pays to have under way. */
  readonly width: number;
  indexShard(job: FilesToIndex): Promise<Signatures>;
}

/** A thread costs megabytes, so it is kept only while work keeps coming. */
const idleMs = SECOND;

/** Indexes files in worker threads. They never keep the process alive: a call that waits for one has a timer that does. */
export class IndexerPool implements Indexer {
  readonly width = Math.min(4, availableParallelism());
  readonly #idle = new Map<Worker, NodeJS.Timeout>();
  readonly #waiting: (() => void)[] = [];
  #busy = 0;

  constructor(private readonly stateFolder: string) {}

  async indexShard(job: FilesToIndex): Promise<Signatures> {
    while (this.#busy >= this.width) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    this.#busy++;
    try {
      const worker = this.#take();
      worker.postMessage({ ...job, stateFolder: this.stateFolder } satisfies IndexJob);
      const answer = once(worker, 'message');
      // Listening for a message makes a worker count again.
      worker.unref();
      const [signatures] = await answer;
      this.#idle.set(worker, setTimeout(() => this.#retire(worker), idleMs).unref());
      return signatures as Signatures;
    } finally {
      this.#busy--;
      this.#waiting.shift()?.();
    }
  }

  #take(): Worker {
    for (const [worker, timer] of this.#idle) {
      clearTimeout(timer);
      this.#idle.delete(worker);
      return worker;
    }
    return new Worker(builtFile('indexer.worker.cjs'), {
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
    });
  }

  #retire(worker: Worker): void {
    this.#idle.delete(worker);
    void worker.terminate();
  }
}

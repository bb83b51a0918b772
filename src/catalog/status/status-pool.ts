import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { Debounce } from '../../base/scheduling.ts';
import { builtFile } from '../../system/installation.ts';
import type { StatusBatch } from './status-batch.ts';

/** A thread costs megabytes, and takes as long to start as 10,000 files take to look up. */
const idleMs = 30_000;

/** Threads that help the main one to look up files. Nothing waits for them, so one that fails costs only speed. */
export class StatusPool {
  readonly #width = Math.min(7, availableParallelism() - 1);
  readonly #workers: Worker[] = [];
  readonly #idle = new Debounce(() => this.close());

  /** `turn` counts the batches of one check, so that a small one starts few threads. */
  offer(batch: StatusBatch, turn: number): void {
    if (this.#width === 0) return;
    (this.#workers[turn % this.#width] ??= startWorker()).postMessage(batch);
    this.#idle.trigger(idleMs, Infinity);
  }

  close(): void {
    this.#idle.cancel();
    for (const worker of this.#workers.splice(0)) void worker.terminate();
  }
}

function startWorker(): Worker {
  const worker = new Worker(builtFile('status.worker.cjs'), {
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 6 },
  });
  worker.on('error', () => {}).unref();
  return worker;
}

export const createStatusPool = (): StatusPool => new StatusPool();

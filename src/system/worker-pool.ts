import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker, type WorkerOptions } from 'node:worker_threads';
import { builtFile } from './installation.ts';

export interface PoolOptions extends WorkerOptions {
  /** A thread costs megabytes, so it is kept only for this long without work. */
  idleMs: number;
}

/** Threads of one `*.worker.ts`, each of which answers a message with a message. An idle one keeps no process alive. */
export class WorkerPool<Job, Reply> {
  readonly width = Math.min(4, availableParallelism());
  readonly #idle = new Map<Worker, NodeJS.Timeout>();
  readonly #waiting: (() => void)[] = [];
  #busy = 0;

  constructor(
    private readonly name: string,
    private readonly options: PoolOptions,
  ) {}

  /** `signalOf` is called when the job's turn comes. Once its signal aborts, the thread is ended. */
  async run(job: Job, signalOf: () => AbortSignal): Promise<Reply> {
    if (this.#busy >= this.width) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    else this.#busy++;
    let worker: Worker | undefined;
    try {
      const signal = signalOf();
      signal.throwIfAborted();
      worker = this.#take();
      worker.postMessage(job);
      const [reply] = await once(worker, 'message', { signal });
      this.#rest(worker);
      return reply as Reply;
    } catch (error) {
      void worker?.terminate();
      throw error;
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#busy--;
    }
  }

  close(): void {
    for (const worker of this.#idle.keys()) this.#retire(worker);
  }

  #take(): Worker {
    // The last to rest has most loaded already.
    const rested = [...this.#idle.keys()].at(-1);
    if (!rested) return new Worker(builtFile(`${this.name}.worker.cjs`), { execArgv: [], ...this.options });
    clearTimeout(this.#idle.get(rested));
    this.#idle.delete(rested);
    rested.ref();
    return rested;
  }

  #rest(worker: Worker): void {
    worker.unref();
    this.#idle.set(worker, setTimeout(() => this.#retire(worker), this.options.idleMs).unref());
  }

  #retire(worker: Worker): void {
    clearTimeout(this.#idle.get(worker));
    this.#idle.delete(worker);
    void worker.terminate();
  }
}

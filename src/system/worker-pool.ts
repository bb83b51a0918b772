import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker, type WorkerOptions } from 'node:worker_threads';
import { builtFile } from './installation.ts';

export interface PoolOptions<Reply> extends WorkerOptions {
  /** A thread costs megabytes, so it is kept only for this long without work. */
  idleMs: number;
  /** The most threads. By default one for each core, and at most four. */
  width?: number;
  /** Whether not even a busy thread keeps the process alive. Whoever waits for one must then have a timer that does. */
  isBackground?: boolean;
  /** Whether the thread that gave this reply must take no more jobs. */
  isSpent?(reply: Reply): boolean;
}

/** Threads of one `*.worker.ts`. An idle one keeps no process alive. */
export class WorkerPool<Job, Reply> {
  readonly width: number;
  readonly #idle = new Map<Worker, NodeJS.Timeout>();
  readonly #waiting: (() => void)[] = [];
  #busy = 0;
  #size = 0;

  constructor(
    private readonly name: string,
    private readonly options: PoolOptions<Reply>,
  ) {
    this.width = options.width ?? Math.min(4, availableParallelism());
  }

  /** How many threads there are, with those that are ending and still hold their memory. */
  get size(): number {
    return this.#size;
  }

  /** For a thread that answers each message with one. `signalOf` is called when the job's turn comes, and its signal ends the thread. */
  async run(job: Job, signalOf?: () => AbortSignal): Promise<Reply> {
    if (this.#busy >= this.width) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    else this.#busy++;
    let worker: Worker | undefined;
    try {
      const signal = signalOf?.();
      signal?.throwIfAborted();
      worker = this.#take();
      worker.postMessage(job);
      const answer = once(worker, 'message', { signal });
      // Only now, since listening for a message makes a worker count again.
      if (this.options.isBackground) worker.unref();
      const [reply] = await answer;
      if (this.options.isSpent?.(reply as Reply)) this.#retire(worker);
      else this.#rest(worker);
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

  /**
   * For a thread that answers through shared memory, and so works on while this one is busy. Nobody hears if it fails.
   * `turn` counts the jobs of one task, so that a small task starts few threads.
   */
  post(job: Job, turn: number): void {
    if (this.width === 0) return;
    const worker = [...this.#idle.keys()][turn % this.width] ?? this.#start();
    worker.postMessage(job);
    this.#rest(worker);
  }

  close(): void {
    for (const worker of this.#idle.keys()) this.#retire(worker);
  }

  #start(): Worker {
    const worker = new Worker(builtFile(`${this.name}.worker.cjs`), { execArgv: [], ...this.options });
    this.#size++;
    // With no listener, an error in an idle thread would end the process.
    return worker.on('error', () => this.#retire(worker)).on('exit', () => this.#size--);
  }

  #take(): Worker {
    // The last to rest has most loaded already.
    const rested = [...this.#idle.keys()].at(-1);
    if (!rested) return this.#start();
    clearTimeout(this.#idle.get(rested));
    this.#idle.delete(rested);
    rested.ref();
    return rested;
  }

  #rest(worker: Worker): void {
    worker.unref();
    const timer = this.#idle.get(worker)?.refresh();
    if (!timer) this.#idle.set(worker, setTimeout(() => this.#retire(worker), this.options.idleMs).unref());
  }

  #retire(worker: Worker): void {
    clearTimeout(this.#idle.get(worker));
    this.#idle.delete(worker);
    void worker.terminate();
  }
}

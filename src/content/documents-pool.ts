import { availableParallelism } from 'node:os';
import { ScopeError, systemCode } from '../base/errors.ts';
import { limits, MiB, SECOND } from '../base/limits.ts';
import { formatBytes } from '../base/text.ts';
import { WorkerPool } from '../system/worker-pool.ts';
import type { JobName, JobReply, JobRequest, ResultOf } from './documents-jobs.ts';

export interface Job<Result> {
  result: Promise<Result>;
  /** Settles when it has run for `slowDocumentMs`, and never if it ends sooner. */
  slow: Promise<void>;
  /** Puts it ahead of the jobs that nobody has asked for by name. */
  hurry(): void;
  cancel(reason: unknown): void;
}

interface Task {
  request: JobRequest;
  resolve(result: never): void;
  reject(error: unknown): void;
  onSlow(): void;
  isUrgent: boolean;
  /** Set once it was running when memory ran short. */
  runsAlone: boolean;
  /** Counted in ticks, so that a laptop's sleep is not held against it. */
  ranMs: number;
}

const tickMs = 25;
/** Workers beyond one for each core: for slow jobs, and as many again for urgent ones. */
const spareWorkers = 3;

const isSlow = ({ ranMs }: Task): boolean => ranMs >= limits.slowDocumentMs;
const tooLarge = (): ScopeError =>
  new ScopeError(
    'limit_exceeded',
    `The document needs over ${formatBytes(limits.documentMemoryBytes)} of memory to parse. Split it, or export it as text.`,
  );
const stopped = (cause: unknown): ScopeError =>
  new ScopeError('server_error', `The parser stopped (${String(cause)}). Try again.`);
const closed = (): ScopeError => new ScopeError('server_error', 'scopefs is closing. Call again.');

/** Parsers meet hostile files. This decides which job runs when, and holds each to the limits on time and memory. */
export class ParserPool {
  readonly size = Math.min(availableParallelism(), limits.documentWorkers);
  readonly #running = new Map<Task, AbortController>();
  readonly #workers = new WorkerPool<JobRequest, JobReply>('documents', {
    width: Infinity,
    idleMs: 10 * SECOND,
    isSpent: ({ isSpent }) => isSpent,
    resourceLimits: { maxOldGenerationSizeMb: limits.documentMemoryBytes / MiB },
    env: {},
    // Stdout belongs to the protocol, whatever a library prints.
    stdout: true,
    stderr: true,
  });
  #queue: Task[] = [];
  #watch: NodeJS.Timeout | undefined;
  #mostMemory = Infinity;
  #isClosed = false;

  run<Name extends JobName>(request: JobRequest<Name>): Job<ResultOf<Name>> {
    if (this.#isClosed) throw closed();
    const task = { request, isUrgent: false, runsAlone: false, ranMs: 0 } as unknown as Task;
    const result = new Promise<ResultOf<Name>>((resolve, reject) => Object.assign(task, { resolve, reject }));
    const slow = new Promise<void>((resolve) => (task.onSlow = resolve));
    this.#queue.push(task);
    this.#advance();
    const hurry = (): void => {
      task.isUrgent = true;
      this.#advance();
    };
    return { result, slow, hurry, cancel: (reason) => this.#fail(task, reason) };
  }

  close(): void {
    this.#isClosed = true;
    for (const task of [...this.#queue, ...this.#running.keys()]) this.#fail(task, closed());
    this.#workers.close();
  }

  #advance(): void {
    for (let task; !this.#isClosed && (task = this.#next());) this.#start(task);
    if (this.#running.size + this.#queue.length > 0) this.#watch ??= setInterval(() => this.#tick(), tickMs);
    else {
      clearInterval(this.#watch);
      this.#watch = undefined;
    }
  }

  #next(): Task | undefined {
    const running = [...this.#running.keys()];
    const task = this.#queue.find(({ isUrgent }) => isUrgent) ?? this.#queue[0];
    if (!task || running.some(({ runsAlone }) => runsAlone)) return undefined;
    if (task.runsAlone) {
      this.#workers.close();
      return this.#workers.size === 0 ? task : undefined;
    }
    const rivals = running.filter((each) => !isSlow(each) && (each.isUrgent || !task.isUrgent));
    const most = this.size + spareWorkers * (task.isUrgent ? 2 : 1);
    return rivals.length < this.size && running.length < most ? task : undefined;
  }

  #start(task: Task): void {
    this.#queue.splice(this.#queue.indexOf(task), 1);
    if (this.#running.size === 0) this.#mostMemory = process.memoryUsage.rss() + limits.documentMemoryBytes;
    const attempt = new AbortController();
    this.#running.set(task, attempt);
    void this.#workers
      .run(task.request, () => attempt.signal)
      .catch((cause: unknown) => (systemCode(cause) === 'ERR_WORKER_OUT_OF_MEMORY' ? tooLarge() : stopped(cause)))
      .then((reply) => {
        if (attempt.signal.aborted) return;
        this.#running.delete(task);
        if ('result' in reply) task.resolve(reply.result as never);
        else task.reject(new ScopeError(reply.code, reply.message));
        this.#advance();
      });
  }

  /** A worker's own limit covers its heap, but neither buffers nor WebAssembly. Those show only in the whole process. */
  #tick(): void {
    if (this.#running.size > 0 && process.memoryUsage.rss() > this.#mostMemory) return this.#relieve();
    for (const task of this.#running.keys()) {
      task.ranMs += tickMs;
      if (isSlow(task)) task.onSlow();
      if (task.ranMs < limits.documentMs) continue;
      const message = `The document takes over ${limits.documentMs / SECOND} s to parse. Split it, or export it as text.`;
      this.#fail(task, new ScopeError('timeout', message));
    }
    this.#advance();
  }

  /** Nothing says who took the memory. So each job starts again by itself, and is to blame only if it happens again. */
  #relieve(): void {
    this.#workers.close();
    const suspects = [...this.#running.keys()];
    if (suspects[0]?.runsAlone) return this.#fail(suspects[0], tooLarge());
    for (const [task, attempt] of this.#running) {
      attempt.abort();
      Object.assign(task, { runsAlone: true, ranMs: 0 });
    }
    this.#running.clear();
    this.#queue.unshift(...suspects);
    this.#advance();
  }

  #fail(task: Task, reason: unknown): void {
    this.#running.get(task)?.abort();
    this.#running.delete(task);
    this.#queue = this.#queue.filter((each) => each !== task);
    task.reject(reason);
    this.#advance();
  }
}

import { setImmediate as nextTurn } from 'node:timers/promises';

const sliceMs = 8;

/** Await the result between the pieces of long synchronous work: other calls get a turn, and a cancellation lands. */
export type Pace = () => Promise<void> | undefined;

export function pacer(signal?: AbortSignal): Pace {
  let since = performance.now();
  const rest = async (): Promise<void> => {
    await nextTurn();
    signal?.throwIfAborted();
    since = performance.now();
  };
  return () => (performance.now() - since < sliceMs ? undefined : rest());
}

/** Runs an action once its triggers pause, or have gone on for too long. It keeps no process alive. */
export class Debounce {
  #timer: NodeJS.Timeout | undefined;
  #deadline = 0;

  constructor(private readonly action: () => void) {}

  trigger(pauseMs: number, longestMs: number): void {
    if (this.#timer === undefined) {
      this.#deadline = performance.now() + longestMs - pauseMs;
      this.#timer = setTimeout(() => {
        this.#timer = undefined;
        this.action();
      }, pauseMs).unref();
    } else if (performance.now() < this.#deadline) this.#timer.refresh();
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}

/** Runs an action one at a time. Those who ask during a run share the next. */
export class CoalescedTask<Result> {
  #running: Promise<Result> | undefined;
  #next: Promise<Result> | undefined;

  constructor(private readonly action: () => Promise<Result>) {}

  /** Gives the result of a run that starts after this call. */
  take(): Promise<Result> {
    if (this.#next) return this.#next;
    if (!this.#running) return this.#start();
    const start = (): Promise<Result> => {
      this.#next = undefined;
      return this.#start();
    };
    return (this.#next = this.#running.then(start, start));
  }

  #start(): Promise<Result> {
    return (this.#running = this.action().finally(() => (this.#running = undefined)));
  }
}

/** Stops waiting when the signal aborts. The work goes on, for others. */
export function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Blocks the thread. */
export function sleepNow(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

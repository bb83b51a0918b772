/** Runs an action one at a time. Those who ask during a run share the next. */
export class Turns<Result> {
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

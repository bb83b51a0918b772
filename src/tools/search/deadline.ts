import { limits } from '../../base/limits.ts';
import { pacer, unlessAborted, type Pace } from '../../base/scheduling.ts';

/** Thrown by work that is still under way at the call's deadline. */
export class OutOfTime extends Error {}

/** The time that one call may take, and its share of the event loop. */
export class Deadline {
  readonly #deadline: number;
  readonly #pace: Pace;

  constructor(readonly cancelled: AbortSignal) {
    this.#pace = pacer(cancelled);
    this.#deadline = performance.now() + limits.searchMs;
  }

  get remainingMs(): number {
    return Math.max(0, this.#deadline - performance.now());
  }

  /** Await it between the steps of long work. It throws once the call is cancelled or out of time. */
  pace(): Promise<void> | undefined {
    return this.#pace()?.then(() => {
      if (this.remainingMs === 0) throw new OutOfTime();
    });
  }

  /** Waits for work that others share, until the call is cancelled or has only `reserveMs` left. */
  async waitFor<Result>(work: Promise<Result>, reserveMs = 0): Promise<Result> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>(
      (_, reject) => (timer = setTimeout(reject, Math.max(0, this.remainingMs - reserveMs), new OutOfTime())),
    );
    try {
      return await unlessAborted(Promise.race([work, late]), this.cancelled);
    } finally {
      clearTimeout(timer);
    }
  }
}

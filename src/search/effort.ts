import { Pace } from '../watch/pace.ts';
import { unlessAborted } from '../watch/turns.ts';
import { limits } from './limits.ts';

/** Thrown by work that is still under way at the call's deadline. */
export class OutOfTime extends Error {}

/** The time that one call may take, and its share of the event loop. */
export class Effort extends Pace {
  readonly #deadline: number;

  constructor(
    readonly cancelled: AbortSignal,
    allowedMs: number = limits.searchMs,
  ) {
    super(cancelled);
    this.#deadline = performance.now() + allowedMs;
  }

  get remainingMs(): number {
    return Math.max(0, this.#deadline - performance.now());
  }

  override async rest(): Promise<void> {
    await super.rest();
    if (this.remainingMs === 0) throw new OutOfTime();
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

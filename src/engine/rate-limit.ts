import { LRUCache } from 'lru-cache';
import { ScopeError } from '../base/errors.ts';
import { limits, MINUTE, SECOND } from '../base/limits.ts';
import { plural } from '../base/text.ts';
import type { Access } from '../policy/launch.ts';

/** The events of the last minute. Those of one second expire together, so it holds some sixty numbers at any rate. */
export class MinuteWindow {
  readonly #batches: { first: number; last: number; count: number }[] = [];
  #count = 0;

  /** Counts an event and gives 0, or gives the milliseconds until there is room for one. */
  admit(most: number, now = performance.now()): number {
    if (this.#countAt(now) >= most) {
      let staying = this.#count;
      return this.#batches.find(({ count }) => (staying -= count) < most)!.last + MINUTE - now;
    }
    if (now - (this.#batches.at(-1)?.first ?? -Infinity) >= SECOND)
      this.#batches.push({ first: now, last: now, count: 0 });
    const batch = this.#batches.at(-1)!;
    batch.last = now;
    batch.count++;
    this.#count++;
    return 0;
  }

  #countAt(now: number): number {
    while (this.#batches[0] && this.#batches[0].last + MINUTE <= now) this.#count -= this.#batches.shift()!.count;
    return this.#count;
  }
}

export class RateLimiter {
  /** By identity, so that a second connection or another transport brings no second allowance. */
  readonly #windows = new LRUCache<string, MinuteWindow>({ max: 1000, memoMethod: () => new MinuteWindow() });

  /** Counts a call against its client's rate limit, or refuses it. A refused call is not counted. */
  admit({ identity, callsPerMinute = limits.callsPerMinute }: Access): void {
    const wait = Math.ceil(this.#windows.memo(identity).admit(callsPerMinute));
    if (wait === 0) return;
    throw new ScopeError(
      'rate_limit_exceeded',
      `This client may make ${plural(callsPerMinute, 'call')} a minute. Try again in ${plural(Math.ceil(wait / SECOND), 'second')}.`,
      { retry_after_ms: wait, per_minute: callsPerMinute },
    );
  }
}

import type { Effect } from '../tools/tool.ts';

export interface Ticket {
  /** Settles when the call may run. Absent when it may run at once. */
  turn: Promise<void> | undefined;
  /** Lets later calls run. It may be called twice. */
  leave(): void;
}

interface Waiter {
  effect: Effect;
  start?: () => void;
}

/**
 * The order of one connection's calls: each sees the effect of every earlier one, while those that change nothing
 * run side by side. A program may run for minutes, so it holds up only later changes.
 */
export class Order {
  readonly #line = new Set<Waiter>();
  #whenEmpty: (() => void)[] = [];

  enter(effect: Effect): Ticket {
    // A call to a running program waits for what a read waits for.
    const waiter: Waiter = { effect: effect === 'process' ? 'inspect' : effect };
    this.#line.add(waiter);
    const turn = this.#isBlocked(waiter) ? new Promise<void>((resolve) => (waiter.start = resolve)) : undefined;
    return { turn, leave: () => this.#leave(waiter) };
  }

  /** Settles once every call has left. */
  idle(): Promise<void> {
    return this.#line.size === 0 ? Promise.resolve() : new Promise((resolve) => this.#whenEmpty.push(resolve));
  }

  #isBlocked(waiter: Waiter): boolean {
    for (const earlier of this.#line) {
      if (earlier === waiter) break;
      if (waiter.effect !== 'inspect' || (earlier.effect !== 'inspect' && earlier.effect !== 'program')) return true;
    }
    return false;
  }

  #leave(leaving: Waiter): void {
    this.#line.delete(leaving);
    for (const waiter of this.#line) {
      if (!waiter.start || this.#isBlocked(waiter)) continue;
      waiter.start();
      waiter.start = undefined;
    }
    if (this.#line.size === 0) for (const resolve of this.#whenEmpty.splice(0)) resolve();
  }
}

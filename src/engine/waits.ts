import { limits } from '../base/limits.ts';

/** The requests of one client that wait for a change or for the user. They do no work, so others are served in their place. */
export class Waits {
  /** Set by whoever queues the client's requests. */
  onBegin: (() => void) | undefined;
  #count = 0;

  /** How many requests may be open now. */
  get places(): number {
    return limits.requestsAtOnce + Math.min(this.#count, limits.waitsAtOnce);
  }

  /** Gives the way to end the wait, which is to be called once. */
  begin(): () => void {
    this.#count++;
    this.onBegin?.();
    return () => this.#count--;
  }
}

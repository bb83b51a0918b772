import type { Waits } from '../../engine/waits.ts';

/**
 * The turns of one client's HTTP requests. Like a connection on stdio, it has a bounded number served at once and
 * starts one in each turn of the event loop, so that a client with many requests waits as often as it makes others wait.
 */
export class RequestQueue {
  readonly #waiting: (() => void)[] = [];
  #serving = 0;
  #startedThisTurn = false;

  constructor(private readonly waits: Waits) {
    waits.onBegin = () => this.#advance();
  }

  /** Waits for a turn, and holds it until `over` settles. */
  async admit(over: Promise<void>): Promise<void> {
    await new Promise<void>((start) => {
      this.#waiting.push(start);
      this.#advance();
    });
    void over.then(() => {
      this.#serving--;
      this.#advance();
    });
  }

  #advance(): void {
    if (this.#startedThisTurn || this.#serving >= this.waits.places || this.#waiting.length === 0) return;
    this.#startedThisTurn = true;
    this.#serving++;
    this.#waiting.shift()!();
    setImmediate(() => {
      this.#startedThisTurn = false;
      this.#advance();
    });
  }
}

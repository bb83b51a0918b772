export class TooSlow extends Error {}

/** How long some synchronous work may hold its thread. */
export class Allowance {
  readonly #end: number;

  constructor(ms: number) {
    this.#end = performance.now() + ms;
  }

  get remainingMs(): number {
    return this.#end - performance.now();
  }

  /** Throws `TooSlow` unless there is time for a step that is expected to take this long. */
  claim(ms = 0): void {
    if (this.remainingMs <= ms) throw new TooSlow();
  }
}

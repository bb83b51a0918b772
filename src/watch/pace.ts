import { setImmediate as nextTurn } from 'node:timers/promises';

const sliceMs = 4;

/** Cuts long synchronous work into slices, so that other calls are served in between. */
export class Pace {
  #sliceEnd = performance.now() + sliceMs;

  constructor(private readonly signal?: AbortSignal) {}

  get isDue(): boolean {
    return performance.now() > this.#sliceEnd;
  }

  async rest(): Promise<void> {
    await nextTurn();
    this.signal?.throwIfAborted();
    this.#sliceEnd = performance.now() + sliceMs;
  }
}

import type { Branch } from './branch.ts';
import { limits } from './limits.ts';

const foldersPerStep = 20;
const restMs = 50;
/** With no query for this long, a sweep pauses. */
const idleMs = 1000;

/** Reads the watched folders again, slowly and only while queries come, to find what the kernel never reports. */
export class Sweep {
  #remaining: Branch[] = [];
  #lastEnd = performance.now();
  #lastQuery = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly branches: ReadonlySet<Branch>,
    private readonly read: (branches: readonly Branch[]) => void,
  ) {}

  noteQuery(): void {
    this.#lastQuery = performance.now();
    if (this.#remaining.length === 0 && this.#lastQuery - this.#lastEnd > limits.sweepMs) {
      this.#remaining = [...this.branches].filter((branch) => branch.unwatch);
      this.#lastEnd = this.#lastQuery;
    }
    this.#stepLater();
  }

  stop(): void {
    this.#remaining = [];
  }

  #stepLater(): void {
    if (this.#timer || this.#remaining.length === 0 || performance.now() - this.#lastQuery > idleMs) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#lastEnd = performance.now();
      this.read(this.#remaining.splice(-foldersPerStep));
      this.#stepLater();
    }, restMs).unref();
  }
}

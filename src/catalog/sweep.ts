import { limits } from '../base/limits.ts';
import type { FolderNode } from './nodes.ts';

const foldersPerStep = 20;
const restMs = 50;
/** With no query for this long, a sweep pauses. */
const idleMs = 1000;

/** Reads folders again, slowly and only while queries come, to find what neither a watch nor a folder's stamp shows. */
export class Sweep {
  #remaining: FolderNode[] = [];
  #lastEnd = performance.now();
  #lastQuery = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly nodes: ReadonlySet<FolderNode>,
    private readonly read: (nodes: readonly FolderNode[]) => void,
  ) {}

  noteQuery(): void {
    this.#lastQuery = performance.now();
    if (this.#remaining.length === 0 && this.#lastQuery - this.#lastEnd > limits.sweepMs) {
      this.#remaining = [...this.nodes].filter((node) => node.unwatch || node.stamp !== undefined);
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

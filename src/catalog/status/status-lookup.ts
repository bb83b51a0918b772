import { availableParallelism } from 'node:os';
import { SECOND } from '../../base/limits.ts';
import { pacer } from '../../base/scheduling.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import { WorkerPool } from '../../system/worker-pool.ts';
import { batchOf, isDone, rowsOf, statusAt, takeBatch, type Status, type StatusBatch } from './status-batch.ts';

/** Some files of one folder. */
export interface NamedFiles {
  /** The folder's real path. */
  readonly real: string;
  /** Joined by slashes. */
  readonly names: string;
  readonly count: number;
}

export const batchFiles = 512;
/** So few are looked up before a thread could help. */
const batchesAlone = 4;

/** Nothing waits for these threads, so one that fails costs only speed. One takes as long to start as 10,000 files to look up. */
const createStatusPool = (): WorkerPool<StatusBatch, never> =>
  new WorkerPool('status', {
    width: Math.min(7, availableParallelism() - 1),
    idleMs: 30 * SECOND,
    resourceLimits: { maxYoungGenerationSizeMb: 6 },
  });

/** Looks up many files on all cores. The others begin while this thread is still adding more. */
export class StatusLookup<Part extends NamedFiles> {
  readonly #batches: { parts: Part[]; batch: StatusBatch }[] = [];
  #parts: Part[] = [];
  #count = 0;

  constructor(private readonly host: GitEnvironment) {}

  /** For a caller that knows of many files to come. A thread takes a while to start. */
  prepare(): void {
    this.host.runtime.service(createStatusPool).post(batchOf([], 0), 0);
  }

  add(part: Part): void {
    this.#parts.push(part);
    if ((this.#count += part.count) >= batchFiles) this.#closeBatch();
  }

  /** Visits each part, with the status of each of its files by position. */
  async finish(visit: (part: Part, statusOf: (file: number) => Status | undefined) => void): Promise<void> {
    this.#closeBatch();
    const pace = pacer(this.host.signal);
    // The other threads work from the front, and this one from the back whenever it has caught up with them.
    const untaken = this.#batches.map(({ batch }) => batch);
    for (const { batch } of this.#batches.slice(0, batchesAlone)) takeBatch(batch);
    for (const { parts, batch } of this.#batches) {
      while (!isDone(batch) && untaken.length > 0) {
        takeBatch(untaken.pop()!);
        await pace();
      }
      const rows = rowsOf(batch);
      let first = 0;
      const statusOf = (file: number): Status | undefined => statusAt(rows, first + file);
      for (const part of parts) {
        visit(part, statusOf);
        first += part.count;
      }
      await pace();
    }
  }

  #closeBatch(): void {
    const parts = this.#parts;
    const batch = batchOf(
      parts.map(({ real, names }) => [real, names]),
      this.#count,
    );
    const turn = this.#batches.push({ parts, batch }) - batchesAlone - 1;
    if (turn >= 0) this.host.runtime.service(createStatusPool).post(batch, turn);
    [this.#parts, this.#count] = [[], 0];
  }
}

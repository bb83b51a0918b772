import { once } from 'node:events';
import type { Worker } from 'node:worker_threads';
import { MiB } from '../../base/limits.ts';
import { builtFile } from '../../system/installation.ts';
import { TooSlow } from './allowance.ts';
import { applyEdits, transferListOf, type EditJob, type EditOutcome } from './apply-edits.ts';

/** About what starting a thread costs, and short enough to hold up no other call. */
const ownThreadMs = 40;
/** Up to here, no single step of the work takes that long. */
const ownThreadBytes = 2 * MiB;

/** Applies the edits of one call, a file at a time: on this thread if that is quick, and else in a worker. */
export class EditRunner {
  #worker: Worker | undefined;

  constructor(private readonly signal: AbortSignal | undefined) {}

  /** The job's bytes may be gone afterwards. */
  async run(job: EditJob): Promise<EditOutcome> {
    const size = job.edits.reduce(
      (sum, { replacement }) => sum + replacement.oldText.length + replacement.newText.length,
      job.bytes.length,
    );
    try {
      if (size <= ownThreadBytes) return await applyEdits(job, ownThreadMs);
    } catch (error) {
      if (!(error instanceof TooSlow)) throw error;
    }
    const { Worker } = await import('node:worker_threads');
    this.#worker ??= new Worker(builtFile('edit.worker.cjs'), { execArgv: [] });
    this.#worker.postMessage(job, job.bytes.length > ownThreadBytes ? transferListOf(job.bytes) : []);
    const [outcome] = await once(this.#worker, 'message', { signal: this.signal });
    return outcome as EditOutcome;
  }

  close(): void {
    void this.#worker?.terminate();
  }
}

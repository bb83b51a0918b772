import { Worker } from 'node:worker_threads';
import { ScopeError } from '../../base/errors.ts';
import { limits, MiB, SECOND } from '../../base/limits.ts';
import { builtFile } from '../../system/installation.ts';
import { TooSlow } from './allowance.ts';
import { applyEdits, hasRegex, transferListOf, type EditJob, type EditOutcome } from './apply-edits.ts';

/** About what starting a thread costs, and short enough to hold up no other call. */
const ownThreadMs = 40;
/** Up to here, no single step of the work takes that long. */
const ownThreadBytes = 2 * MiB;
/** Waking a thread costs more than editing a small file. */
const batchJobs = 32;

interface Waiting {
  job: EditJob;
  resolve(outcome: EditOutcome): void;
  reject(reason: unknown): void;
}

/**
 * Applies the edits of one call, a file at a time: on this thread if that is quick, and else in a worker. A regex always
 * goes to the worker, since nothing else can stop it.
 */
export class EditRunner {
  #worker: Worker | undefined;
  readonly #unsent: Waiting[] = [];
  readonly #sent: Waiting[][] = [];
  #regexMsLeft = limits.regexEditMs;
  #clock: { timer: NodeJS.Timeout; since: number } | undefined;
  #failure: { reason: unknown } | undefined;
  readonly #abort = (): void => this.#fail(this.signal.reason);

  constructor(private readonly signal: AbortSignal) {
    signal.addEventListener('abort', this.#abort);
  }

  /** The job's bytes may be gone afterwards. */
  async run(job: EditJob): Promise<EditOutcome> {
    const size = job.edits.reduce(
      (sum, { replacement }) => sum + replacement.oldText.length + replacement.newText.length,
      job.bytes.length,
    );
    try {
      if (size <= ownThreadBytes && !hasRegex(job)) return await applyEdits(job, ownThreadMs);
    } catch (error) {
      if (!(error instanceof TooSlow)) throw error;
    }
    if (this.#failure) throw this.#failure.reason;
    return new Promise((resolve, reject) => {
      const count = this.#unsent.push({ job, resolve, reject });
      if (count === batchJobs) this.#send();
      else if (count === 1) setImmediate(() => this.#send());
    });
  }

  close(): void {
    this.signal.removeEventListener('abort', this.#abort);
    this.#fail(new Error('the edit has ended'));
  }

  #send(): void {
    const batch = this.#unsent.splice(0);
    if (batch.length === 0) return;
    this.#worker ??= new Worker(builtFile('edit.worker.cjs'), { execArgv: [] })
      .on('message', (outcomes: EditOutcome[]) => {
        for (const [index, { resolve }] of this.#sent.shift()?.entries() ?? []) resolve(outcomes[index]!);
        this.#setClock();
      })
      .on('error', (error) => this.#fail(error));
    const jobs = batch.map(({ job }) => job);
    const large = jobs.filter(({ bytes }) => bytes.length > ownThreadBytes);
    this.#worker.postMessage(
      jobs,
      large.flatMap(({ bytes }) => transferListOf(bytes)),
    );
    this.#sent.push(batch);
    this.#setClock();
  }

  /** It runs while the worker is at a regex. */
  #setClock(): void {
    const shouldRun = this.#sent[0]?.some(({ job }) => hasRegex(job));
    if (shouldRun) {
      this.#clock ??= { timer: setTimeout(() => this.#fail(tooSlow()), this.#regexMsLeft), since: performance.now() };
    } else if (this.#clock) {
      clearTimeout(this.#clock.timer);
      this.#regexMsLeft = Math.max(0, this.#regexMsLeft - (performance.now() - this.#clock.since));
      this.#clock = undefined;
    }
  }

  #fail(reason: unknown): void {
    this.#failure ??= { reason };
    for (const { reject } of [...this.#sent.splice(0).flat(), ...this.#unsent.splice(0)]) reject(reason);
    this.#setClock();
    void this.#worker?.terminate();
  }
}

function tooSlow(): ScopeError {
  return new ScopeError(
    'timeout',
    `The regex took over ${limits.regexEditMs / SECOND} s. Simplify it, give it some plain text to find, or edit fewer files.`,
  );
}

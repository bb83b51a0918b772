import { EventEmitter } from 'node:events';
import { constants } from 'node:os';
import type { Writable } from 'node:stream';
import { ScopeError, toScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import type { Confined } from '../../guard/sandbox/confinement.ts';
import type { ProgramGrants } from '../../policy/launch.ts';
import type { Exit, ProcessCommand, Started } from '../../system/process.ts';
import { HeadAndTail } from './output.ts';

export type Wiring = Pick<ProcessCommand, 'signal' | 'onStdout' | 'onStderr'>;

/** A program that has been started, and what it has said that nobody has read. */
export class Run extends EventEmitter<{ output: [text: string, kept: HeadAndTail] }> {
  readonly stdout: HeadAndTail;
  readonly stderr: HeadAndTail;
  /** It never rejects. */
  ended: Promise<void> = Promise.resolve();
  hasEnded = false;
  /** Absent if scopefs ended it. */
  exitCode: number | undefined;
  hasTimedOut = false;
  /** Why it could not be started. */
  failure: ScopeError | undefined;
  /** What the sandbox may have kept from it. */
  hints: (output: string) => string[] = () => [];
  readonly #stopping = new AbortController();
  #stdin: Writable | null = null;
  #notes: string[] = [];
  #exposure: Confined['exposure'] | undefined;
  #isMuted = false;

  constructor(
    /** For people and lists. */
    readonly title: string,
    readonly grants: ProgramGrants,
    room: number,
  ) {
    super();
    [this.stdout, this.stderr] = [new HeadAndTail(room), new HeadAndTail(room)];
  }

  /** What the process is to be started with. */
  get wiring(): Wiring {
    const into = (kept: HeadAndTail) => (chunk: Buffer) => {
      if (!this.#isMuted) this.emit('output', kept.add(chunk), kept);
    };
    return { signal: this.#stopping.signal, onStdout: into(this.stdout), onStderr: into(this.stderr) };
  }

  /** `notes` may grow while it runs. */
  follow({ child, exited, notes = [], exposure }: Started & Partial<Confined>): void {
    [this.#stdin, this.#notes, this.#exposure] = [child.stdin, notes, exposure];
    const { signal } = this.#stopping;
    const onExit = ({ code, signal: killer, stopped }: Exit): void => {
      this.hasTimedOut = stopped === 'timeout';
      this.exitCode = code ?? 128 + constants.signals[killer!];
      if (stopped) notes.unshift('It was ended at its timeout_ms.');
      else if (killer) notes.unshift(`It was ended by ${killer}.`);
    };
    const onFailure = (error: unknown): void => {
      if (!signal.aborted) this.failure = toScopeError(error);
      else if (typeof signal.reason === 'string') notes.unshift(`It was stopped, since ${signal.reason}.`);
    };
    this.ended = exited.then(onExit, onFailure).then(() => void (this.hasEnded = true));
  }

  /** `reason` completes "It was stopped, since". */
  stop(reason?: string): void {
    this.#stopping.abort(reason);
  }

  write(input: string): void {
    const { aborted, reason } = this.#stopping.signal;
    if (this.hasEnded || aborted || !this.#stdin?.writable) {
      const why = typeof reason === 'string' ? `: it was stopped, since ${reason}` : '';
      throw new ScopeError(
        'conflict',
        `This process takes no more input${why}. Call again without \`input\` for its output.`,
      );
    }
    if (this.#stdin.writableLength > limits.processInputBytes)
      throw new ScopeError('limit_exceeded', 'This process has not read its earlier input. Wait for it, or stop it.');
    this.#stdin.write(input);
  }

  discardOutput(): void {
    this.#isMuted = true;
    for (const kept of [this.stdout, this.stderr]) kept.take();
  }

  /** Whether what it has said so far can be passed on as it is. */
  async isClean(): Promise<boolean> {
    return (await this.#exposure?.())?.isEmpty !== false;
  }

  /** What has come since the last time. */
  async take(): Promise<{ stdout: string; stderr: string; notes: string[] }> {
    const said = [this.stdout.take(), this.stderr.take()];
    // A progress display goes to stderr, and data to stdout.
    const { wasOverwritten } = this.stdout;
    const exposure = await this.#exposure?.();
    const [stdout = '', stderr = ''] = this.#isMuted ? [] : said.map((text) => exposure?.screen(text) ?? text);
    const all = [...new Set(this.#notes.splice(0))];
    const notes = all.length > 6 ? [...all.slice(0, 5), `${all.length - 5} more entries were new and protected.`] : all;
    if (exposure?.cause && said.some(Boolean))
      notes.push(`Its output is withheld, since ${exposure.cause}. Run it again.`);
    if (wasOverwritten && stdout)
      notes.push(
        "Text before a carriage return is left out, as on a terminal. To see it, pipe it through tr '\\r' '\\n'.",
      );
    return { stdout, stderr, notes: [...notes, ...this.hints(this.exitCode ? `${stderr}\n${stdout}` : stderr)] };
  }
}

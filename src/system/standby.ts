import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { unlessFailing } from '../base/errors.ts';
import { KiB, MINUTE } from '../base/limits.ts';
import { hasProc } from './platform.ts';
import { spawnChild, startProcess, type ProcessCommand, type Started } from './process.ts';

/**
 * The folder and then each argument come as a line of data, which the shell never parses. At an empty line it becomes
 * the program, which reads the rest. Input that ends sooner runs nothing.
 */
const script = `IFS= read -r a && cd -P -- "$a" || exit 128
while IFS= read -r a; do [ "$a" ] || exec "$0" "$@"; set -- "$@" "$a"; done; exit 128`;

/** Enough for a usual change: the refs before and after, its plan, and the command itself. */
const children = 4;
/** The shell reads a byte at a time. */
const mostBytes = 2 * KiB;
/** Long enough for the reply to leave first. */
const delayMs = 3;
const idleMs = 5 * MINUTE;

type Setting = Pick<ProcessCommand, 'program' | 'environment' | 'umask'>;

const keyOf = ({ program, environment, umask }: Setting): string => JSON.stringify([program, environment, umask]);

/**
 * On Linux Node starts a child by copying its own process, which takes longer than a small git command does, and longer
 * still with a large catalog. So children are started between calls, and wait to be told their arguments.
 */
export class Standby {
  readonly #waiting = new Set<ChildProcess>();
  #key = '';
  #starting: NodeJS.Timeout | undefined;
  #idle: NodeJS.Timeout | undefined;
  #isClosed = false;

  /** Gives nothing unless a child waits that has the command's program and environment. */
  start(command: ProcessCommand & { cwd: string }): Started | undefined {
    // A call is under way, and must not wait for the start of a child for the next.
    clearTimeout(this.#starting);
    const [child] = this.#waiting;
    if (!child || this.#key !== keyOf(command) || command.descriptors || command.signal?.aborted) return undefined;
    const words = [command.cwd, ...command.args];
    const lines = Buffer.from(`${words.join('\n')}\n\n`);
    if (lines.length > mostBytes || words.some((word) => /^$|\p{Cc}/u.test(word))) return undefined;
    this.#waiting.delete(child);
    for (const handle of handlesOf(child)) handle.ref();
    child.stdin!.write(lines);
    return startProcess(command, child);
  }

  /** Has children wait for commands with this program and environment. */
  prepare(setting: Setting): void {
    if (!hasProc || this.#isClosed) return;
    clearTimeout(this.#starting);
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => this.#dismiss(), idleMs).unref();
    const isRepeated = this.#key === keyOf(setting);
    if (!isRepeated) this.#dismiss();
    this.#key = keyOf(setting);
    // Calls that take turns between repositories would start them all in vain.
    this.#addLater(setting, isRepeated ? children - this.#waiting.size : 1);
  }

  /** One at a time, so that a call which comes meanwhile waits for one at most. */
  #addLater(setting: Setting, count: number): void {
    if (count <= 0) return;
    this.#starting = setTimeout(() => {
      unlessFailing(() => this.#add(setting));
      this.#addLater(setting, count - 1);
    }, delayMs).unref();
  }

  #add(setting: Setting): void {
    const args = ['-c', script, setting.program];
    const child = spawnChild({ ...setting, program: '/bin/sh', args, cwd: '/', keepsInput: true });
    const forget = (): boolean => this.#waiting.delete(child);
    child.on('error', forget).on('exit', forget);
    if (child.pid === undefined) return;
    child.stdin!.on('error', forget);
    for (const handle of handlesOf(child)) handle.unref();
    this.#waiting.add(child);
  }

  /** A child ends with its input, and so also when this process is killed. */
  #dismiss(): void {
    for (const child of this.#waiting) for (const pipe of child.stdio) pipe?.destroy();
    this.#waiting.clear();
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#starting);
    clearTimeout(this.#idle);
    this.#dismiss();
  }
}

function handlesOf(child: ChildProcess): { ref(): void; unref(): void }[] {
  return [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])];
}

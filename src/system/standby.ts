import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { unlessFailing } from '../base/errors.ts';
import { MINUTE } from '../base/limits.ts';
import { hasProc } from './platform.ts';
import { spawnChild, startProcess, type ProcessCommand, type Started } from './process.ts';

/** The folder and then each argument come as a line of data, which the shell never parses. It then becomes the program. */
const script =
  'IFS= read -r a && cd -P -- "$a" || exit 128; while IFS= read -r a; do set -- "$@" "$a"; done; exec "$0" "$@"';

/** Long enough for the reply to leave first. */
const delayMs = 1;
/** A pipe takes this much in one piece, so the child never runs half a command. It reads a byte at a time. */
const mostBytes = 4096;
const idleMs = 5 * MINUTE;

const keyOf = ({ program, environment, umask }: ProcessCommand): string =>
  JSON.stringify([program, environment, umask]);

/**
 * On Linux Node starts a child by copying its own process, which takes longer than a small git command does, and longer
 * still with a large catalog. So one child is started between calls, and waits to be told its arguments.
 */
export class Standby {
  #waiting: { key: string; child: ChildProcess } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  /** Gives nothing unless a child waits that has the command's program and environment. */
  start(command: ProcessCommand & { cwd: string }): Started | undefined {
    const words = [command.cwd, ...command.args];
    const { key, child } = this.#waiting ?? {};
    if (!child || key !== keyOf(command) || command.input !== undefined || command.signal?.aborted) return undefined;
    const input = `${words.join('\n')}\n`;
    if (words.some((word) => /\p{Cc}/u.test(word)) || Buffer.byteLength(input) > mostBytes) return undefined;
    this.#waiting = undefined;
    for (const handle of handlesOf(child)) handle.ref();
    return startProcess({ ...command, input }, child);
  }

  /** Has a child wait for another command like this one. */
  prepare({ program, environment, umask }: ProcessCommand): void {
    if (!hasProc || this.#isClosed) return;
    // Without the callbacks, which hold the last output.
    const command = { program, environment, umask, args: [] };
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      if (this.#waiting?.key !== keyOf(command)) unlessFailing(() => this.#replace(command));
      this.#timer = setTimeout(() => this.#dismiss(), idleMs).unref();
    }, delayMs).unref();
  }

  #replace(command: ProcessCommand): void {
    this.#dismiss();
    const child = spawnChild({
      ...command,
      program: '/bin/sh',
      args: ['-c', script, command.program],
      cwd: '/',
      keepsInput: true,
    });
    const forget = (): void => {
      if (this.#waiting?.child === child) this.#waiting = undefined;
    };
    child.on('error', forget).on('exit', forget);
    if (child.pid === undefined) return;
    child.stdin!.on('error', forget);
    for (const handle of handlesOf(child)) handle.unref();
    this.#waiting = { key: keyOf(command), child };
  }

  /** The child ends with its input, and so also when this process is killed. */
  #dismiss(): void {
    for (const pipe of this.#waiting?.child.stdio ?? []) pipe?.destroy();
    this.#waiting = undefined;
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.#dismiss();
  }
}

function handlesOf(child: ChildProcess): { ref(): void; unref(): void }[] {
  return [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])];
}

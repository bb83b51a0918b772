// Node gives a child sockets for its streams, and Linux cannot open a socket by a name such as `/dev/stderr`.
import type { ChildProcess } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { SECOND } from '../base/limits.ts';
import { hasProc } from './platform.ts';
import { startProcess, type Streams } from './process.ts';

const perChild = 3;
const batch = 4 * perChild;

/** Node cannot make a pipe, so a shell does. Each part of its pipeline tells its id, and waits for the input to end. */
const script = `hold() { exec 5<&0; read -r id _ </proc/self/stat; echo "$id" >&4; read -r _ <&3; }
exec 3<&0 4>&1; :${' | hold'.repeat(batch)}`;

const reading = constants.O_RDONLY | constants.O_NONBLOCK;

/** Real pipes for the standard streams of programs. Each is used once. */
export class Pipes {
  readonly #spare: number[] = [];
  #filling: Promise<boolean> | undefined;
  #isClosed = false;

  /** Makes some if there are none, so that `use` need not wait. False if there are none to be had. */
  prepare(): Promise<boolean> {
    if (!hasProc || this.#isClosed) return Promise.resolve(false);
    if (this.#spare.length >= perChild) return Promise.resolve(true);
    return (this.#filling ??= this.#fill().finally(() => (this.#filling = undefined)));
  }

  /** They last until `start` settles. Without them, a child gets Node's own streams. */
  async use<Result>(start: (streams: Streams | undefined) => Promise<Result>): Promise<Result> {
    while (this.#spare.length < perChild) if (!(await this.prepare())) return start(undefined);
    const pipes = this.#spare.splice(0, perChild);
    try {
      return await start((hasInput, spawn) => connect(pipes, hasInput, spawn));
    } finally {
      for (const fd of pipes) closeSync(fd);
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const fd of this.#spare.splice(0)) closeSync(fd);
  }

  async #fill(): Promise<boolean> {
    const made: number[] = [];
    let said = '';
    try {
      const { child, exited } = startProcess({
        program: '/bin/sh',
        args: ['-c', script],
        cwd: '/',
        environment: {},
        keepsInput: true,
        timeoutMs: 10 * SECOND,
        onStdout(chunk) {
          const ids = (said += chunk.toString()).split('\n').slice(0, -1);
          if (ids.length < batch) return;
          try {
            for (const id of ids) made.push(openSync(`/proc/${id}/fd/5`, reading));
          } catch {
            // The count tells.
          }
          child.stdin!.end();
        },
      });
      await exited;
    } catch {
      // There is no shell.
    }
    this.#spare.push(...made);
    if (this.#isClosed) this.close();
    return this.#spare.length >= perChild;
  }
}

export const createPipes = (): Pipes => new Pipes();

/** Each end is opened anew, so that the child's blocks and ours does not. */
function connect(pipes: readonly number[], hasInput: boolean, spawn: Parameters<Streams>[1]): ChildProcess {
  const open = (index: number, flags: number): number => openSync(`/proc/self/fd/${pipes[index]}`, flags);
  const [theirs, ours]: [(number | 'ignore')[], (Socket | null)[]] = [[], []];
  try {
    for (const index of pipes.keys()) {
      const isInput = index === 0;
      const isUsed = hasInput || !isInput;
      theirs.push(isUsed ? open(index, isInput ? constants.O_RDONLY : constants.O_WRONLY) : 'ignore');
      const fd = isUsed ? open(index, isInput ? constants.O_WRONLY : reading) : undefined;
      ours.push(fd === undefined ? null : new Socket({ fd, readable: !isInput, writable: isInput }));
    }
    const child = spawn(theirs);
    const [stdin, stdout, stderr] = ours;
    Object.assign(child.stdio, ours);
    return Object.assign(child, { stdin, stdout, stderr });
  } catch (error) {
    for (const socket of ours) socket?.destroy();
    throw error;
  } finally {
    for (const fd of theirs) if (fd !== 'ignore') closeSync(fd);
  }
}

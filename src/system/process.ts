import { spawn, type ChildProcess } from 'node:child_process';
import { ScopeError, systemCode, toScopeError } from '../base/errors.ts';
import { isWindows } from '../base/paths.ts';
import type { Environment } from './environment.ts';

export interface Command {
  /** An absolute path. No shell is involved. */
  program: string;
  args: readonly string[];
  cwd: string;
  environment: Environment;
  /** Without it the child's stdin is closed: it never reads the server's. */
  input?: string | Buffer;
  /** The child's, where it differs from this process's: a daemon serves many clients. */
  umask?: number;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Returning `'enough'` ends the child early. */
  onStdout(chunk: Buffer): 'enough' | void;
  onStderr(chunk: Buffer): void;
}

export interface Exit {
  /** `null` when a signal ended the child. */
  code: number | null;
  signal: NodeJS.Signals | null;
  /** Why the runner ended the child, if it did. */
  stopped?: 'enough' | 'timeout';
}

/** Time to tidy up between SIGTERM and SIGKILL: git removes its lock files. */
const graceMs = 500;
const graceAtExitMs = 50;

const running = new Set<ChildProcess>();
process.on('exit', () => {
  if (running.size === 0) return;
  for (const child of running) signalGroup(child, 'SIGTERM');
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, graceAtExitMs);
  for (const child of running) signalGroup(child, 'SIGKILL');
});

function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (isWindows || child.pid === undefined) child.kill(signal);
    else process.kill(-child.pid, signal);
  } catch {
    // The group has ended already.
  }
}

function start({ program, args, cwd, environment, input, umask }: Command): ChildProcess {
  const ownMask = umask === undefined ? undefined : process.umask(umask);
  try {
    return spawn(program, args, {
      cwd,
      env: environment,
      stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      detached: !isWindows,
      windowsHide: true,
    });
  } catch (error) {
    if (isWindows && /\.(cmd|bat)$/i.test(program))
      throw new ScopeError(
        'operation_not_supported',
        `${program} needs a shell. Ask the user to grant an .exe instead.`,
      );
    if (systemCode(error) !== (isWindows ? 'ENAMETOOLONG' : 'E2BIG')) throw toScopeError(error, program);
    throw new ScopeError('limit_exceeded', 'The command line is longer than the system allows. Narrow the call.');
  } finally {
    if (ownMask !== undefined) process.umask(ownMask);
  }
}

/**
 * Runs a child in a process group of its own, with no terminal. The group ends with the child, on a timeout, and on
 * cancellation, which rejects. Windows has no such groups: only the child itself is ended there.
 */
export function runProcess(command: Command): Promise<Exit> {
  return new Promise((resolve, reject) => {
    command.signal?.throwIfAborted();
    const child = start(command);
    running.add(child);

    let stopped: Exit['stopped'];
    const stop = (reason?: Exit['stopped']): void => {
      stopped ??= reason;
      if (child.exitCode !== null || child.signalCode !== null) return;
      signalGroup(child, 'SIGTERM');
      timers.push(setTimeout(signalGroup, graceMs, child, 'SIGKILL'));
    };
    const cancel = (): void => stop();
    const timers = [setTimeout(stop, command.timeoutMs, 'timeout')];
    command.signal?.addEventListener('abort', cancel);

    // A child may exit without reading its input; its exit code tells the rest.
    child.stdin?.on('error', () => {}).end(command.input);
    child.stdout?.on('data', (chunk: Buffer) => {
      if (stopped !== 'enough' && command.onStdout(chunk) === 'enough') stop('enough');
    });
    child.stderr?.on('data', (chunk: Buffer) => command.onStderr(chunk));
    child.on('error', (error) => reject(toScopeError(error, command.program)));
    child.on('exit', () => {
      signalGroup(child, 'SIGKILL');
      // A descendant that left the group may hold the pipes for ever. What is in them is read before the immediate.
      const closePipes = (): void => child.stdio.forEach((pipe) => pipe?.destroy());
      timers.push(setTimeout(() => setImmediate(closePipes), graceMs));
    });
    child.on('close', (code, signal) => {
      running.delete(child);
      timers.forEach(clearTimeout);
      command.signal?.removeEventListener('abort', cancel);
      if (command.signal?.aborted) reject(new ScopeError('timeout', 'The call was cancelled.'));
      else resolve({ code, signal, stopped });
    });
  });
}

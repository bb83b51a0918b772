import { spawn, type ChildProcess } from 'node:child_process';
import type { Environment } from './environment.ts';
import { explain, ScopeError } from './errors.ts';
import { isWindows } from './paths.ts';

export interface Command {
  /** An absolute path. No shell is involved. */
  program: string;
  args: readonly string[];
  cwd: string;
  environment: Environment;
  /** Without it the child's stdin is closed: it never reads the server's. */
  input?: string | Buffer;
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

const running = new Set<ChildProcess>();
process.on('exit', () => running.forEach(endGroup));

function endGroup(child: ChildProcess): void {
  try {
    if (isWindows || child.pid === undefined) child.kill('SIGKILL');
    else process.kill(-child.pid, 'SIGKILL');
  } catch {
    // The group has ended already.
  }
}

/** Runs a child in a process group of its own, with no terminal. Cancellation ends the group and rejects. */
export function runProcess(command: Command): Promise<Exit> {
  return new Promise((resolve, reject) => {
    command.signal?.throwIfAborted();
    const child = spawn(command.program, command.args, {
      cwd: command.cwd,
      env: command.environment,
      stdio: [command.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      detached: !isWindows,
      windowsHide: true,
    });
    running.add(child);

    let stopped: Exit['stopped'];
    const stop = (reason?: Exit['stopped']): void => {
      stopped ??= reason;
      endGroup(child);
    };
    const cancel = (): void => stop();
    const timer = setTimeout(stop, command.timeoutMs, 'timeout');
    command.signal?.addEventListener('abort', cancel);

    // A child may exit without reading its input; its exit code tells the rest.
    child.stdin?.on('error', () => {}).end(command.input);
    child.stdout?.on('data', (chunk: Buffer) => {
      if (stopped === undefined && command.onStdout(chunk) === 'enough') stop('enough');
    });
    child.stderr?.on('data', (chunk: Buffer) => command.onStderr(chunk));
    child.on('error', (error) => reject(explain(error, command.program)));
    child.on('close', (code, signal) => {
      running.delete(child);
      clearTimeout(timer);
      command.signal?.removeEventListener('abort', cancel);
      if (command.signal?.aborted) reject(new ScopeError('timeout', 'The call was cancelled.'));
      else resolve({ code, signal, stopped });
    });
  });
}

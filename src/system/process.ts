import type { ChildProcess, SpawnOptions } from 'node:child_process';
import { ScopeError, systemCode, toScopeError } from '../base/errors.ts';
import { sleepNow } from '../base/scheduling.ts';
import { isBatchFile, throughCmd } from './batch-file.ts';
import { systemProgram, type Environment } from './environment.ts';
import type { FileHandle } from './file-handle.ts';
import { childProcess } from './child-process.ts';
import { withoutInherited } from './inherited.ts';
import { platform } from './platform.ts';

/** Gives a child other standard streams than Node would. */
export type Streams = (hasInput: boolean, spawn: (stdio: (number | 'ignore')[]) => ChildProcess) => ChildProcess;

export interface ProcessCommand {
  /** An absolute path. No shell parses the arguments. */
  program: string;
  args: readonly string[];
  cwd?: string;
  environment: Environment;
  /** Without it the child's stdin is closed: it never reads the server's. */
  input?: string | Buffer;
  /** Leaves stdin open after `input`, for the caller to write to. */
  keepsInput?: boolean;
  streams?: Streams;
  /** The child's descriptors from 3 on. It gets no others. */
  descriptors?: readonly (number | 'pipe')[];
  /** The group that is asked to end, if the child has put its work in another than its own. */
  innerGroup?(): number | undefined;
  /** The child's, where it differs from this process's: a daemon serves many clients. */
  umask?: number;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Returning `'enough'` ends the child early. */
  onStdout?(chunk: Buffer): 'enough' | void;
  onStderr?(chunk: Buffer): void;
  /** Makes it a daemon, which outlives this process and writes its errors here. */
  log?: FileHandle;
}

export interface Exit {
  /** `null` when a signal ended the child. */
  code: number | null;
  signal: NodeJS.Signals | null;
  /** Why the runner ended the child, if it did. */
  stopped?: 'enough' | 'timeout';
}

export interface Started {
  child: ChildProcess;
  exited: Promise<Exit>;
}

/** Time to tidy up between SIGTERM and SIGKILL: git removes its lock files. */
const graceMs = 500;
const graceAtExitMs = 50;

const exitHooks = new Set<() => void>();
const runExitHooks = (): void => exitHooks.forEach((hook) => hook());

/** Runs a hook if the process exits before the returned function is called. With no hook, no handler is set. */
export function atExit(hook: () => void): () => void {
  if (exitHooks.size === 0) process.on('exit', runExitHooks);
  exitHooks.add(hook);
  return () => {
    if (exitHooks.delete(hook) && exitHooks.size === 0) process.off('exit', runExitHooks);
  };
}

/** Windows has no process groups, but `taskkill` finds the descendants of a process that still runs. */
function taskkill({ pid }: ChildProcess): [program: string, args: string[], options: SpawnOptions] {
  return [systemProgram('taskkill.exe'), ['/pid', String(pid), '/t', '/f'], { stdio: 'ignore', windowsHide: true }];
}

const isRunning = (child: ChildProcess): boolean => child.exitCode === null && child.signalCode === null;

function endAtOnce(child: ChildProcess): void {
  if (platform.isWindows && isRunning(child)) childProcess().spawnSync(...taskkill(child));
  signalGroup(child, 'SIGTERM');
  sleepNow(graceAtExitMs);
  signalGroup(child, 'SIGKILL');
}

export function signalGroup(child: ChildProcess, signal: NodeJS.Signals, group = child.pid): void {
  try {
    if (platform.isWindows || group === undefined) child.kill(signal);
    else process.kill(-group, signal);
  } catch {
    // The group has ended already.
  }
}

export function spawnChild(command: ProcessCommand): ChildProcess {
  const { input, keepsInput, descriptors = [], umask, log } = command;
  const isBatch = isBatchFile(command.program);
  const { program, args, cwd, environment } = isBatch ? throughCmd(command) : command;
  const ownMask = umask === undefined || umask === process.umask() ? undefined : process.umask(umask);
  const hasInput = input !== undefined || keepsInput === true;
  const spawn = (standard: (number | 'pipe' | 'ignore')[]): ChildProcess =>
    withoutInherited([...standard, ...descriptors], descriptors.length > 0, (stdio) =>
      childProcess().spawn(program, args, {
        cwd,
        env: environment,
        stdio,
        detached: !platform.isWindows || log !== undefined,
        windowsHide: true,
        windowsVerbatimArguments: isBatch,
      }),
    );
  try {
    return command.streams?.(hasInput, spawn) ?? spawn([hasInput ? 'pipe' : 'ignore', 'pipe', log?.fd ?? 'pipe']);
  } catch (error) {
    if (systemCode(error) !== (platform.isWindows ? 'ENAMETOOLONG' : 'E2BIG')) throw toScopeError(error, program);
    throw new ScopeError('limit_exceeded', 'The command line is longer than the system allows. Narrow the call.');
  } finally {
    if (ownMask !== undefined) process.umask(ownMask);
  }
}

/**
 * Runs a child in a process group of its own, with no terminal. The group ends with the child, on a timeout, and on
 * cancellation, which rejects. On Windows, descendants are ended only if the child is stopped.
 */
export function startProcess(command: ProcessCommand, spawned?: ChildProcess): Started {
  command.signal?.throwIfAborted();
  const child = spawned ?? spawnChild(command);
  const release = command.log ? undefined : atExit(() => endAtOnce(child));
  const exited = new Promise<Exit>((resolve, reject) => {
    let stopped: Exit['stopped'];
    const stop = (reason?: Exit['stopped']): void => {
      stopped ??= reason;
      if (!isRunning(child)) return;
      const kill = (): void => signalGroup(child, 'SIGKILL');
      // What has printed enough is git or ripgrep, which ends with its pipe.
      if (platform.isWindows && reason !== 'enough') {
        childProcess()
          .spawn(...taskkill(child))
          .on('error', kill)
          .on('exit', kill);
      } else {
        signalGroup(child, 'SIGTERM', command.innerGroup?.());
        timers.push(setTimeout(kill, graceMs));
      }
    };
    const cancel = (): void => stop();
    const timers = command.timeoutMs === undefined ? [] : [setTimeout(stop, command.timeoutMs, 'timeout')];
    command.signal?.addEventListener('abort', cancel);

    // A child may exit without reading its input; its exit code tells the rest.
    const stdin = child.stdin?.on('error', () => {});
    if (command.keepsInput) stdin?.write(command.input ?? '');
    else stdin?.end(command.input);
    child.stdout?.on('data', (chunk: Buffer) => {
      if (stopped !== 'enough' && command.onStdout?.(chunk) === 'enough') stop('enough');
    });
    child.stderr?.on('data', (chunk: Buffer) => command.onStderr?.(chunk));
    child.on('error', (error) => reject(toScopeError(error, command.program)));
    child.on('exit', () => {
      signalGroup(child, 'SIGKILL');
      // A descendant that left the group may hold the pipes for ever. What is in them is read before the immediate.
      const closePipes = (): void => child.stdio.forEach((pipe) => pipe?.destroy());
      timers.push(setTimeout(() => setImmediate(closePipes), graceMs));
    });
    child.on('close', function onClose(code: Exit['code'], signal: Exit['signal']): void {
      // Node waits only for the streams of its own making.
      const open = command.streams && [child.stdout, child.stderr].find((stream) => stream && !stream.closed);
      if (open) return void open.once('close', () => onClose(code, signal));
      release?.();
      timers.forEach(clearTimeout);
      command.signal?.removeEventListener('abort', cancel);
      if (command.signal?.aborted) reject(new ScopeError('timeout', 'The call was cancelled.'));
      else resolve({ code, signal, stopped });
    });
  });
  // Not every caller waits for the end.
  exited.catch(() => {});
  return { child, exited };
}

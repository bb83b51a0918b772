import { LRUCache } from 'lru-cache';
import path from 'node:path';
import type { Duplex } from 'node:stream';
import { notSupported, ScopeError } from '../base/errors.ts';
import { fastPath } from '../base/fast-path.ts';
import { limits, SECOND } from '../base/limits.ts';
import { isWithin } from '../base/paths.ts';
import type { Runtime } from '../base/runtime.ts';
import type { Launch } from '../policy/launch.ts';
import type { Policy } from '../policy/policy.ts';
import { findOnPath, type Environment } from '../system/environment.ts';
import { startProcess, type ProcessCommand } from '../system/process.ts';
import { realPath } from '../system/real-path.ts';
import { Standby } from '../system/standby.ts';

/** On whose behalf git runs. */
export interface GitEnvironment {
  runtime: Runtime;
  environment: Environment;
  /** The real folders that clients reach. No program in them is trusted. */
  roots: readonly string[];
  umask?: number;
  signal?: AbortSignal;
}

export function gitEnvironment(
  runtime: Runtime,
  { environment, umask }: Pick<Launch, 'environment' | 'umask'>,
  policy: Policy,
): GitEnvironment {
  return { runtime, environment, umask, roots: policy.roots.map((root) => root.path) };
}

export interface GitOutput {
  stdout: string;
  stderr: string;
  code: number;
  /** Whether stdout was longer than `maxBytes`. */
  truncated?: boolean;
}

export interface StartOptions {
  cwd: string;
  environment: Environment;
  input?: string | Buffer;
  /** `latin1` keeps each byte of stdout as one character. */
  encoding?: 'latin1';
  timeoutMs?: number;
  maxBytes?: number;
  /** Whether to end git once `maxBytes` are read. A command that changes something must run on. */
  stopWhenFull?: boolean;
  onOutput?(chunk: Buffer): void;
  /** Gives git a descriptor 3, on which each line that it or a child writes gets this answer. */
  answer?(): Promise<string>;
}

/** A query that git refused. It reaches the caller as git's own output. */
export class GitFailure extends ScopeError {
  constructor(readonly output: GitOutput) {
    super('invalid_request', `git failed: ${output.stderr.trim()}`);
  }
}

/** A host stands for one call, which may start git several times. */
const pathsOutsideRoots = new WeakMap<GitEnvironment, string>();

/** PATH without the entries that a client could fill, under whichever name they reach a root. */
export function pathOutsideRoots(host: GitEnvironment): string {
  if (!pathsOutsideRoots.has(host)) {
    const isInRoot = (folder: string): boolean => host.roots.some((root) => isWithin(folder, root));
    const folders = (host.environment.PATH ?? '').split(path.delimiter);
    const outside = folders.filter(
      (folder) => path.isAbsolute(folder) && !leadsThrough(path.resolve(folder), isInRoot),
    );
    pathsOutsideRoots.set(host, outside.join(path.delimiter));
  }
  return pathsOutsideRoots.get(host)!;
}

/** Each folder on the way counts, since a client could create the rest, or replace it with a link. */
function leadsThrough(folder: string, matches: (real: string) => boolean): boolean {
  const real = realPath(folder);
  // With no link on the way, a folder lies in whatever its parents lie in.
  return (
    matches(real) || (real !== folder && path.dirname(folder) !== folder && leadsThrough(path.dirname(folder), matches))
  );
}

const createLocated = (): LRUCache<string, string> => new LRUCache({ max: 50 });

export function locateGit(host: GitEnvironment): string {
  const PATH = pathOutsideRoots(host);
  const located = host.runtime.service(createLocated);
  const program = located.get(PATH) ?? findOnPath('git', { PATH });
  if (program === undefined) {
    throw notSupported(
      "git is not installed, or not on the server's PATH outside the roots. Ask the user to install it.",
    );
  }
  located.set(PATH, program);
  return program;
}

const createStandby = (): Standby => new Standby();

/** Makes the next call's gits start sooner, if they have this environment. */
export function expectGit(host: GitEnvironment, environment: Environment): void {
  if (host.runtime.hints.isShortLived) return;
  host.runtime.service(createStandby).prepare({ program: locateGit(host), environment, umask: host.umask });
}

/** Starts git as it is told to. `Git` adds the hardening, and is what the rest of scopefs uses. */
export async function startGit(
  host: GitEnvironment,
  args: readonly string[],
  options: StartOptions,
): Promise<GitOutput> {
  const { timeoutMs = limits.gitQueryMs, maxBytes = limits.gitListingBytes, stopWhenFull = true } = options;
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  let [stdoutBytes, stderrBytes] = [0, 0];
  const command: ProcessCommand & { cwd: string } = {
    ...options,
    program: locateGit(host),
    args,
    timeoutMs,
    umask: host.umask,
    signal: host.signal,
    descriptors: options.answer && ['pipe'],
    onStdout(chunk) {
      options.onOutput?.(chunk);
      if (stdoutBytes <= maxBytes) stdout.push(chunk);
      stdoutBytes += chunk.length;
      return stdoutBytes > maxBytes && stopWhenFull ? 'enough' : undefined;
    },
    onStderr(chunk) {
      options.onOutput?.(chunk);
      if (stderrBytes <= maxBytes) stderr.push(chunk);
      stderrBytes += chunk.length;
    },
  };
  const standby = host.runtime.service(createStandby);
  const { child, exited } = fastPath('standby', () => standby.start(command)) ?? startProcess(command);
  const questions = child.stdio?.[3] as Duplex | undefined;
  questions
    ?.on('error', () => {})
    .on('data', () => void options.answer!().then((line) => questions.write(`${line}\n`)));
  const exit = await exited;
  if (exit.stopped === 'timeout') {
    throw new ScopeError(
      'timeout',
      `git ${args[0]} was ended after ${timeoutMs / SECOND} s. Narrow the command, or give execute_git a larger timeout_ms.`,
    );
  }
  return {
    stdout: Buffer.concat(stdout).toString(options.encoding),
    stderr: Buffer.concat(stderr).toString(),
    code: exit.stopped === 'enough' ? 0 : (exit.code ?? 128),
    truncated: stdoutBytes > maxBytes,
  };
}

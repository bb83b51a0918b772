import { closeSync, constants, fstatSync, openSync, readlinkSync } from 'node:fs';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { ScopeError, toScopeError, unlessMissing } from '../../base/errors.ts';
import { SECOND } from '../../base/limits.ts';
import { findOnPath } from '../environment.ts';
import { textIn } from '../files.ts';
import { signalGroup, startProcess, type ProcessCommand } from '../process.ts';
import { O_PATH } from '../real-path.ts';
import { holdsMovedEntry } from './held.ts';
import type { Mount, NoSandbox, Sandbox, Sandboxed, View } from './sandbox.ts';
import { knowsSystemCalls, landlockArguments, unixSocketFilter } from './socket-guard.ts';

const isolation =
  '--unshare-user --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try --cap-drop ALL --new-session --die-with-parent';
const [optionsDescriptor, statusDescriptor] = [3, 4];

/** What bubblewrap says if a file has gone since it was found. Its words may name a hidden one. */
const lostMount = /^bwrap: (Can't (find source|create file|mkdir|bind mount|open source)|Race condition)/;

const everything: Mount = { path: '/', reach: 'read', isFolder: true, isExposed: true };

/** One client's sandbox on Linux. Its programs share one network namespace, which two descriptors keep alive. */
export class Bubblewrap implements Sandbox {
  readonly canRedirect = true;
  /** What a run starts with, before bubblewrap's own arguments. */
  #offline: string[] = [];
  #online: string[] = [];
  #hasLandlock = false;
  #namespaces: number[] = [];

  /** It has run a program by the time it is given out. `PATH` holds no folder that a client could fill. */
  static async open(PATH: string, network: boolean): Promise<Sandbox | NoSandbox> {
    const [bwrap, nsenter, perl] = ['bwrap', 'nsenter', 'perl'].map((name) => findOnPath(name, { PATH }));
    if (!bwrap) return { missing: 'bwrap is not on PATH. Install bubblewrap, as with `sudo apt install bubblewrap`.' };
    const sandbox = new Bubblewrap();
    try {
      if (network) {
        if (!knowsSystemCalls) return { missing: '`network` can be confined only on x64 and arm64. Take it away.' };
        sandbox.#online = [perl ?? '', ...landlockArguments(), bwrap];
        sandbox.#hasLandlock = true;
        if (perl && (await sandbox.#failureOf(bwrap, true)) === undefined) return sandbox;
        sandbox.#online = [bwrap];
        sandbox.#hasLandlock = false;
      } else {
        if (!nsenter) return { missing: 'nsenter is not on PATH. Install util-linux.' };
        sandbox.#offline = [nsenter, ...(await sandbox.#makeLoopback(bwrap)), '--preserve-credentials', '--', bwrap];
      }
      const failure = await sandbox.#failureOf(bwrap, network);
      if (failure === undefined) return sandbox;
      throw new ScopeError('server_error', failure);
    } catch (error) {
      sandbox.close();
      return {
        missing: `bubblewrap does not work here (${toScopeError(error).message}). It needs --bind-fd, which came in 0.10, and user namespaces: on Ubuntu 24.04, an AppArmor profile for bwrap; in a container, a seccomp profile that allows them.`,
      };
    }
  }

  start(view: View, command: ProcessCommand & { cwd: string }): Sandboxed {
    const passed = new Descriptors();
    try {
      // The caller's variables and folder are options, so neither the loader nor a helper acts on them outside.
      const options = [
        ...isolation.split(' '),
        ...mountOptions(view.mounts, passed),
        ...(view.network && !this.#hasLandlock ? ['--seccomp', passed.data(unixSocketFilter())] : []),
        '--json-status-fd',
        String(statusDescriptor),
        '--chdir',
        command.cwd,
        '--clearenv',
        ...Object.entries(command.environment).flatMap((pair) => ['--setenv', ...pair]),
      ];
      const [program, ...prefix] = view.network ? this.#online : this.#offline;
      let [status, errors] = ['', ''];
      const initPid = (): number | undefined => pidIn(status);
      const { child, exited } = startProcess({
        ...command,
        program: program!,
        args: [...prefix, '--args', String(optionsDescriptor), '--', command.program, ...command.args],
        cwd: '/',
        environment: {},
        descriptors: ['pipe', 'pipe', ...passed.list.map((each) => (typeof each === 'number' ? each : 'pipe'))],
        innerGroup: initPid,
        onStderr(chunk) {
          if (errors.length < 100) errors += chunk.toString();
          command.onStderr?.(chunk);
        },
      });
      const pipe = (index: number): Duplex | undefined => (child.stdio[index] as Duplex | null)?.on('error', () => {});
      pipe(optionsDescriptor)?.end(Buffer.concat(options.flatMap((each) => [Buffer.from(each), Buffer.alloc(1)])));
      pipe(statusDescriptor)?.on('data', (chunk: Buffer) => (status += chunk.toString()));
      passed.list.forEach((each, index) => typeof each === 'number' || pipe(statusDescriptor + 1 + index)?.end(each));
      // Bubblewrap reports an exit code only for a program that it has started.
      const started = exited.then((exit) => {
        if (exit.code === 1 && !status.includes('exit-code') && lostMount.test(errors)) throw changedMeanwhile();
        return exit;
      });
      const ended = started.finally(async () => {
        const pid = initPid();
        if (pid === undefined) return;
        signalGroup(child, 'SIGKILL', pid);
        // The first process of a namespace becomes a zombie only when all the others are gone.
        const isAlive = (): boolean => /\) [^ZX] [^)]*$/.test(textIn(`/proc/${pid}/stat`) ?? '');
        for (let tries = 0; tries < 2000 && isAlive(); tries++) await sleep(1);
      });
      ended.catch(() => {});
      return { child, exited: ended, holdsMovedEntry: () => child.exitCode === null && holdsMovedEntry(initPid()) };
    } finally {
      passed.close();
    }
  }

  close(): void {
    for (const fd of this.#namespaces.splice(0)) closeSync(fd);
  }

  /** Gives nsenter's flags for a new network namespace, whose loopback bubblewrap has brought up. */
  async #makeLoopback(bwrap: string): Promise<string[]> {
    let [said, errors] = ['', ''];
    let onReady: () => void;
    const ready = new Promise<void>((resolve) => (onReady = resolve));
    const { child, exited } = startProcess({
      program: bwrap,
      args: ['--unshare-user', '--unshare-net', '--ro-bind', '/', '/', '/bin/sh', '-c', 'echo $$; read _'],
      environment: {},
      keepsInput: true,
      timeoutMs: 10 * SECOND,
      onStdout(chunk) {
        said += chunk.toString();
        if (said.endsWith('\n')) onReady();
      },
      onStderr: (chunk) => (errors += chunk.toString()),
    });
    try {
      await Promise.race([ready, exited]);
      if (!/^\d+\n$/.test(said)) throw new ScopeError('server_error', errors.trim());
      return ['user', 'net'].map((kind) => {
        this.#namespaces.push(openSync(`/proc/${said.trim()}/ns/${kind}`, constants.O_RDONLY));
        return `--${kind}=/proc/${process.pid}/fd/${this.#namespaces.at(-1)}`;
      });
    } finally {
      child.stdin?.end();
    }
  }

  async #failureOf(bwrap: string, network: boolean): Promise<string | undefined> {
    let errors = '';
    const command = { program: bwrap, args: ['--version'], cwd: '/', environment: {}, timeoutMs: 10 * SECOND };
    const onStderr = (chunk: Buffer): string => (errors += chunk.toString());
    const { code } = await this.start({ mounts: [everything], network }, { ...command, onStderr }).exited;
    return code === 0 ? undefined : errors.trim();
  }
}

function changedMeanwhile(): ScopeError {
  return new ScopeError('conflict', 'A file changed while the sandbox was being made, so nothing ran. Try again.');
}

function pidIn(status: string): number | undefined {
  const digits = /"child-pid": (\d+)\D/.exec(status)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** What bubblewrap is handed after its options and its status pipe. Each method gives the number that it will have. */
class Descriptors {
  readonly list: (number | Buffer)[] = [];

  data(bytes: Buffer): string {
    return String(statusDescriptor + this.list.push(bytes));
  }

  /** A running program could put a link in the place of a folder, so a mount is made from a verified descriptor. */
  verified(real: string | Buffer): string {
    const fd = unlessMissing(() => openSync(real, O_PATH | constants.O_NOFOLLOW));
    if (fd === undefined) throw changedMeanwhile();
    const number = statusDescriptor + this.list.push(fd);
    if (readlinkSync(`/proc/self/fd/${fd}`, 'buffer').equals(Buffer.from(real)) && !fstatSync(fd).isSymbolicLink())
      return String(number);
    throw changedMeanwhile();
  }

  close(): void {
    for (const each of this.list) if (typeof each === 'number') closeSync(each);
  }
}

function mountOptions(mounts: readonly Mount[], passed: Descriptors): (string | Buffer)[] {
  const options: (string | Buffer)[] = [];
  const sealed: (string | Buffer)[] = ['/'];
  // Root needs no capability to change the kernel's settings, and bubblewrap leaves /proc/sys writable.
  if (process.getuid?.() === 0) sealed.push('/proc');
  const devices = { path: '/dev', reach: 'read', isFolder: true } as const;
  // A parent comes before what lies in it. Of two mounts at one path the later counts.
  for (const mount of [...mounts, devices as Mount].toSorted((a, b) => a.path.length - b.path.length)) {
    const { path, reach, isFolder, bytes: at = path, source = at, isExposed, text, target, holds } = mount;
    const bind = reach === 'write' ? '--bind' : '--ro-bind';
    if (mount === devices) options.push('--dev', '/dev', '--proc', '/proc');
    else if (target !== undefined) options.push('--symlink', target, at);
    else if (text !== undefined) options.push('--ro-bind-data', passed.data(Buffer.from(text)), at);
    else if (reach === 'write' || reach === 'read')
      options.push(...(isExposed ? [`${bind}-fd`, passed.verified(source)] : [`${bind}-try`, source]), at);
    // Mounts allow no devices, so opening this one fails.
    else if (!isFolder) options.push('--ro-bind', '/dev/null', at);
    else {
      options.push('--tmpfs', at);
      for (const name of holds?.folders ?? []) options.push('--dir', `${path}/${name}`);
      for (const [name, content] of Object.entries(holds?.files ?? {}))
        options.push('--file', passed.data(Buffer.from(content)), `${path}/${name}`);
      sealed.push(at);
    }
  }
  const isRootWritable = mounts.some(({ path, reach }) => path === '/' && reach === 'write');
  return [...options, ...sealed.slice(isRootWritable ? 1 : 0).flatMap((at) => ['--remount-ro', at])];
}

import { notSupported } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import { isProgram } from '../environment.ts';
import { startProcess, type ProcessCommand } from '../process.ts';
import type { Mount, NoSandbox, Sandbox, View } from './sandbox.ts';

const wildcards = /[*?[\]]/g;
const devices = ['null', 'zero', 'random', 'urandom', 'fd', 'stdin', 'stdout', 'stderr', 'dtracehelper'].map(
  (name) => `/dev/${name}`,
);

/** The library's own open network would open the user's Unix sockets too. This opens IP, and the resolver's socket. */
const internet =
  '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))\n(allow system-socket)\n';

/** One client's sandbox on macOS, with the profile that sandbox-runtime writes. */
export async function openSeatbelt(): Promise<Sandbox | NoSandbox> {
  if (!isProgram('/usr/bin/sandbox-exec')) return { missing: '/usr/bin/sandbox-exec, a part of macOS, is missing.' };
  const wrap = await seatbeltWrapper();
  return { canRedirect: false, start: (view, command) => startProcess(wrap(view, command)), close: () => {} };
}

/** Gives the way to put a command inside `sandbox-exec`. */
export async function seatbeltWrapper(): Promise<
  (view: View, command: ProcessCommand & { cwd: string }) => ProcessCommand
> {
  const { wrapCommandWithSandboxMacOS } =
    await import('@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js');
  return ({ mounts, network }, command) => {
    const having = (...reaches: Mount['reach'][]): string[] =>
      mounts.filter(({ reach, target }) => reaches.includes(reach) && target === undefined).map(({ path }) => path);
    const [writable, readable] = [having('write'), having('read', 'write')];
    const inside = (paths: string[], outers: string[]): string[] =>
      paths.filter((path) => outers.some((outer) => path !== outer && isWithin(path, outer)));
    // The library takes these characters for a glob. That may close more than was meant, but must not open more.
    const unspellable = readable.find((path) => path.search(wildcards) !== -1 && inside([path], readable).length === 0);
    if (unspellable)
      throw notSupported(`The sandbox of macOS cannot be given ${unspellable}, for its * ? [ or ]. Rename the folder.`);
    const plain = (paths: string[]): string[] => paths.filter((path) => path.search(wildcards) === -1);
    const script = wrapCommandWithSandboxMacOS({
      // The caller's words stay arguments, all the way into the sandbox.
      command: 'cd "$0" && exec /usr/bin/env -i -- "$@"',
      binShell: '/bin/sh',
      needsNetworkRestriction: true,
      allowLocalBinding: network,
      enableWeakerNetworkIsolation: network,
      readConfig: { denyOnly: ['/'], allowWithinDeny: [...plain(readable), ...devices] },
      degradeToDenyPaths: inside(having('hidden', 'way'), readable),
      writeConfig: {
        allowOnly: [...plain(writable), ...devices],
        denyWithinAllow: inside(having('read', 'hidden', 'way'), writable).map((path) => path.replace(wildcards, '?')),
      },
    });
    const linked = mounts.filter(({ target }) => target !== undefined).map(({ path }) => path);
    const links = ['/var', '/tmp', ...linked].map((path) => JSON.stringify(path));
    const added = `${network ? internet : ''}${links.map((path) => `(allow file-read* (literal ${path}))\n`).join('')}`;
    // The profile stands in single quotes.
    const whole = script.replace('\n; File write\n', (mark) => `\n${added.replaceAll("'", `'"'"'`)}${mark}`);
    const variables = Object.entries(command.environment).map(([name, value]) => `${name}=${value}`);
    // env would take a program with `=` in its path for a variable.
    const program = ['/bin/sh', '-c', 'exec "$@"', 'sh', command.program, ...command.args];
    return {
      ...command,
      program: '/bin/sh',
      args: ['-c', `exec ${whole} "$@"`, 'sh', command.cwd, ...variables, ...program],
      cwd: '/',
      environment: { PATH: '/usr/bin:/bin' },
    };
  };
}

import { once } from 'node:events';
import { ScopeError } from '../base/errors.ts';
import { limits, SECOND } from '../base/limits.ts';
import { chooseEnvironment, type Environment } from '../system/environment.ts';
import { FileHandle } from '../system/file-handle.ts';
import { statOrNone } from '../system/files.ts';
import { builtFile } from '../system/installation.ts';
import { startProcess } from '../system/process.ts';
import type { Channel } from './channel.ts';
import { dial, dialOwnDaemon, logFile, records, type DaemonRecord } from './directory.ts';
import type { Answer, Aside, DaemonStatus, Opening } from './messages.ts';

type Accepted = Exclude<Answer, { kind: 'refused' }>;

/** A daemon may be leaving just as it is reached. */
const attempts = 5;

/** The daemon's answer, or nothing if it closed the connection first. A refusal is thrown. */
function ask(channel: Channel, opening: Opening, onAside?: (aside: Aside) => void): Promise<Accepted | undefined> {
  let timer: NodeJS.Timeout;
  return new Promise<Accepted | undefined>((resolve, reject) => {
    const silence = `The daemon did not answer in ${limits.daemonStartMs / SECOND} seconds. See ${logFile()}, and end its process.`;
    timer = setTimeout(() => reject(new ScopeError('timeout', silence)), limits.daemonStartMs);
    channel.onMessage = (message) => {
      if (message.kind === 'refused') reject(new ScopeError(message.code, message.message));
      else if (message.kind === 'attached' || message.kind === 'status') resolve(message);
      else onAside?.(message as Aside);
    };
    void channel.closed.then(() => resolve(undefined));
    channel.send(opening);
  }).finally(() => clearTimeout(timer));
}

/** Nothing, if the daemon is gone. For `stop`, it returns once the daemon has ended. */
export async function askStatus(record: DaemonRecord, kind: 'report' | 'stop'): Promise<DaemonStatus | undefined> {
  const channel = await dial(record);
  const answer = channel && (await ask(channel, { kind }));
  await channel?.closed;
  return answer?.kind === 'status' ? answer.status : undefined;
}

/** By default the daemons of other versions are asked too, so that none is left behind by an upgrade. */
export async function askEach(kind: 'report' | 'stop', daemons = records()): Promise<DaemonStatus[]> {
  const statuses = await Promise.all(daemons.map((record) => askStatus(record, kind)));
  return statuses.filter((status) => status !== undefined);
}

/** Asks this installation's daemon, and starts it if it is not running. */
export async function askOwnDaemon<Kind extends Accepted['kind']>(
  opening: Opening,
  onAside?: (aside: Aside) => void,
): Promise<{ channel: Channel; answer: Extract<Accepted, { kind: Kind }> }> {
  for (let attempt = 0; attempt < attempts; attempt++) {
    const channel = await dialOwnDaemon();
    const answer = channel && (await ask(channel, opening, onAside));
    if (channel && answer) return { channel, answer: answer as Extract<Accepted, { kind: Kind }> };
    if (!channel && attempt < attempts - 1) await spawnDaemon();
  }
  throw new ScopeError('server_error', `The daemon does not stay up. See ${logFile()}, or run without --daemon.`);
}

/** The daemon outlives the host that caused it, so it gets none of that host's tokens. */
export function daemonEnvironment(): Environment {
  const settings = Object.entries(process.env).filter(([name]) => name.startsWith('SCOPEFS_'));
  return { ...chooseEnvironment(process.env), ...(Object.fromEntries(settings) as Environment) };
}

/** Starts a daemon, and returns once it listens or has exited, as it does when another was quicker. */
async function spawnDaemon(): Promise<void> {
  const isFull = (statOrNone(logFile())?.size ?? 0) > limits.daemonLogBytes;
  const command = { program: process.execPath, args: [builtFile('scopefs.cjs'), 'daemon', 'run'] };
  const { child } = FileHandle.open(logFile(), isFull ? 'w' : 'a').use((log) =>
    startProcess({ ...command, environment: daemonEnvironment(), log }),
  );
  try {
    await Promise.race([
      once(child.stdout!, 'data', { signal: AbortSignal.timeout(limits.daemonStartMs) }).catch(() => {}),
      once(child, 'exit'),
    ]);
  } finally {
    child.stdout!.destroy();
    child.unref();
  }
}

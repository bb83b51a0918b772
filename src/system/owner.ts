import { once } from 'node:events';
import { readlinkSync } from 'node:fs';
import { hostname, uptime } from 'node:os';
import { sha256 } from '../base/digest.ts';
import { systemCode, unlessFailing } from '../base/errors.ts';
import { lazy } from '../base/lazy.ts';
import { MINUTE, SECOND } from '../base/limits.ts';
import { Folder } from './descriptor.ts';
import { textIn } from './files.ts';
import { hasProc, platform } from './platform.ts';
import { realPath } from './real-path.ts';

/** How often a process touches the records that it has under way. */
export const heartbeatMs = 2 * SECOND;
/** A process of another machine cannot be asked after, so its record must lie untouched this long. */
const patienceMs = { withHeartbeat: 20 * SECOND, without: 10 * MINUTE };

/** The owner of a record that its process has given up on. */
export const nobody = 'nobody';

/** On Linux, when a live process started, in ticks since boot. It tells a process from a later one with its id. */
function startOf(pid: number): string {
  const stat = textIn(`/proc/${pid}/stat`) ?? '';
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields[0] === 'Z' ? '' : (fields[19] ?? '');
}

/** Within what a process id means something. macOS changes its host name with the network, and has no containers. */
const processSpace = lazy(() =>
  sha256(
    platform.hasContainers ? hostname() + (unlessFailing(() => readlinkSync('/proc/self/ns/pid')) ?? '') : '',
  ).slice(0, 8),
);

/** What the containers of one running kernel share. */
const thisBoot = lazy(() => textIn('/proc/sys/kernel/random/boot_id')?.slice(0, 8) ?? '0');

export const thisProcess = lazy(() => `${process.pid}-${startOf(process.pid)}-${processSpace()}-${thisBoot()}`);

const net = (): typeof import('node:net') => process.getBuiltinModule('node:net');

/**
 * Listens on a socket that is named after this process, in a folder that containers may share. The kernel refuses
 * connections to it from the moment that the process ends. Gives the way to stop.
 */
export function openBeacon(folder: string): () => void {
  // Through the descriptor, the path is short enough for a socket.
  const open = new Folder(realPath(folder));
  const server = net().createServer((socket) => socket.destroy());
  server.on('error', () => {}).listen({ path: open.at(thisProcess()), exclusive: true });
  server.unref();
  return () => void server.close(() => unlessFailing(() => open.close()));
}

/** Nothing, if the owner's beacon cannot tell. */
export async function hasLiveBeacon(folder: string, owner: string): Promise<boolean | undefined> {
  const open = hasProc && owner.endsWith(`-${thisBoot()}`) && unlessFailing(() => new Folder(realPath(folder)));
  if (!open) return undefined;
  const socket = net().connect(open.at(owner));
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    return systemCode(error) === 'ECONNREFUSED' ? false : undefined;
  } finally {
    socket.destroy();
    open.close();
  }
}

export async function isAlive(owner: string, lastWrittenMs: number, beacons: string): Promise<boolean> {
  if (owner === thisProcess()) return true;
  if (owner === nobody) return false;
  const [pid, start, space, boot] = owner.split('-');
  if (space !== processSpace()) {
    const patience = boot === undefined ? patienceMs.without : patienceMs.withHeartbeat;
    return (await hasLiveBeacon(beacons, owner)) ?? Date.now() - lastWrittenMs < patience;
  }
  if (start) return startOf(Number(pid)) === start;
  if (lastWrittenMs < Date.now() - uptime() * SECOND) return false;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return systemCode(error) === 'EPERM';
  }
}

import { readlinkSync } from 'node:fs';
import { hostname, uptime } from 'node:os';
import { sha256 } from '../base/digest.ts';
import { systemCode, unlessFailing } from '../base/errors.ts';
import { lazy } from '../base/lazy.ts';
import { MINUTE, SECOND } from '../base/limits.ts';
import { textIn } from './files.ts';
import { platform } from './platform.ts';

/** A process of another host or container cannot be asked after, so its record must lie untouched this long. */
const foreignPatienceMs = 10 * MINUTE;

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

export const thisProcess = lazy(() => `${process.pid}-${startOf(process.pid)}-${processSpace()}`);

export function isAlive(owner: string, lastWrittenMs: number): boolean {
  if (owner === thisProcess()) return true;
  if (owner === nobody) return false;
  const [pid, start, space] = owner.split('-');
  if (space !== processSpace()) return Date.now() - lastWrittenMs < foreignPatienceMs;
  if (start) return startOf(Number(pid)) === start;
  if (lastWrittenMs < Date.now() - uptime() * SECOND) return false;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return systemCode(error) === 'EPERM';
  }
}

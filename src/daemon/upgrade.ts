// A daemon that was started by hand stays until it is stopped, so it would serve old code for ever after an upgrade.
import { FileHandle } from '../system/file-handle.ts';
import { builtFile } from '../system/installation.ts';
import { startProcess } from '../system/process.ts';
import { askStatus, daemonEnvironment } from './ask.ts';
import { installedKey, logFile, ownKey, records, type DaemonRecord } from './directory.ts';
import type { DaemonStatus, HttpSettings } from './messages.ts';

/** Notices that the files which this process was started from have been replaced. */
export class UpgradeWatch {
  #seen = ownKey();
  #reported = ownKey();

  /** True once for each upgrade, at the second look: the first may have come while npm was still writing. */
  hasSettled(): boolean {
    const [before, now] = [this.#seen, installedKey()];
    this.#seen = now ?? '';
    if (now !== before || now === this.#reported) return false;
    this.#reported = now;
    return true;
  }
}

/** Runs `daemon start` from the new files. That stops this daemon, but only once its successor is up. */
export function startSuccessor(http: HttpSettings | undefined): void {
  const flags = http ? [`--http=${http.port}`, `--permissions=${http.launch.permissions}`] : [];
  const { child } = FileHandle.open(logFile(), 'a').use((log) =>
    startProcess({
      program: process.execPath,
      args: [builtFile('scopefs.cjs'), 'daemon', 'start', ...flags],
      environment: { ...http?.launch.variables, ...daemonEnvironment(), ...http?.launch.environment },
      umask: http?.launch.umask,
      log,
    }),
  );
  child.stdout?.destroy();
  child.unref();
}

/** Whether a start takes another daemon's place. One that was started on demand ends by itself, with its last client. */
function isPredecessor({ on_demand, url, installation, permissions }: DaemonStatus, http?: HttpSettings): boolean {
  // The first release reports neither its installation nor its permissions file.
  const isOlder = installation === undefined || installation === builtFile('');
  if (url === undefined) return isOlder && !on_demand;
  if (!http) return false;
  return isOlder || (permissions === http.launch.permissions && new URL(url).port === String(http.port));
}

/** The daemons that a start with these settings replaces. */
export async function findPredecessors(http: HttpSettings | undefined): Promise<DaemonRecord[]> {
  const others = records().filter(({ key }) => key !== ownKey());
  const statuses = await Promise.all(others.map((record) => askStatus(record, 'report')));
  return others.filter((_, at) => statuses[at] && isPredecessor(statuses[at], http));
}

import { homedir } from 'node:os';
import { limits, SECOND } from '../base/limits.ts';
import { resolveTyped } from '../base/paths.ts';
import { formatBytes, plural } from '../base/text.ts';
import { askEach, askOwnDaemon } from '../daemon/ask.ts';
import type { DaemonStatus, HttpSettings } from '../daemon/messages.ts';
import { findPredecessors } from '../daemon/upgrade.ts';
import { chosenStateFolder } from '../system/state-folder.ts';
import { usageError, type CommandLine } from './flags.ts';
import { print, warn } from './print.ts';

const actions = new Map<string, (line: CommandLine) => Promise<number>>(
  Object.entries({ start, stop, status, run: runHere }),
);
const highestPort = 65_535;

export function run(line: CommandLine): Promise<number> {
  const [name = '', extra] = line.positionals;
  const action = actions.get(name);
  if (!action || extra !== undefined) throw usageError('daemon takes one of start, stop and status.');
  if (name !== 'start' && (line.has('http') || line.has('permissions')))
    throw usageError('--http and --permissions go with daemon start.');
  return action(line);
}

async function start(line: CommandLine): Promise<number> {
  // Checked here, where the user sees the error, and not only in the daemon's log.
  idleMs();
  const http = await httpSettings(line);
  const predecessors = await findPredecessors(http);
  // They go only once the new code has shown that it runs.
  if (predecessors.length > 0) await askOwnDaemon({ kind: 'report' });
  for (const old of await askEach('stop', predecessors))
    warn(`Stopped the daemon that this one replaces (scopefs ${old.version}, pid ${old.pid}).`);
  const { answer } = await askOwnDaemon<'status'>({ kind: 'start', http });
  for (const other of await askEach('report')) {
    if (other.url && other.pid !== answer.status.pid)
      warn(
        `Another daemon (pid ${other.pid}) serves ${other.url}. To replace it, add its --http PORT and --permissions FILE.`,
      );
  }
  const { pid, url } = answer.status;
  print(
    line.has('json') ? JSON.stringify(answer.status) : `The daemon is running (pid ${pid})${url ? `, at ${url}` : ''}.`,
  );
  return 0;
}

async function httpSettings(line: CommandLine): Promise<HttpSettings | undefined> {
  const port = line.integer('http', 0);
  const typed = line.value('permissions');
  if (port === undefined && typed === undefined) return undefined;
  if (port === undefined)
    throw usageError('Here --permissions names the clients of --http PORT. A host that uses --daemon passes its own.');
  if (typed === undefined) throw usageError('--http needs --permissions FILE, which holds the keys of its clients.');
  if (port > highestPort) throw usageError(`--http takes a port up to ${highestPort}.`);

  const launch = { ...line.launch(), permissions: resolveTyped(typed, process.cwd(), homedir()) };
  const { clients } = (await import('../engine/read-permissions.ts')).readPermissions(launch.permissions);
  const { loadAccess } = await import('../engine/access.ts');
  (await loadAccess({ ...launch, client: clients[0]!.client_id }, chosenStateFolder())).warnings.forEach(warn);
  if (!clients.some((client) => client.api_key_sha256 ?? client.oauth))
    warn('No client has a credential yet, so every call will be refused. Make one with: scopefs key CLIENT');
  return { port, launch };
}

async function stop(line: CommandLine): Promise<number> {
  show(line, await askEach('stop'), ({ pid }) => `Stopped the daemon (pid ${pid}).`);
  return 0;
}

async function status(line: CommandLine): Promise<number> {
  const daemons = await askEach('report');
  show(line, daemons, describe);
  return daemons.length > 0 ? 0 : 1;
}

function show(line: CommandLine, daemons: DaemonStatus[], toText: (daemon: DaemonStatus) => string): void {
  print(line.has('json') ? JSON.stringify(daemons) : daemons.map(toText).join('\n') || 'No daemon is running.');
}

function describe({ version, pid, on_demand, uptime_ms, memory, url, clients, roots }: DaemonStatus): string {
  const seconds = (ms: number): string => `${Math.round(ms / SECOND)} s`;
  const field = ([name, value]: [string, unknown]): string =>
    `${name} ${typeof value === 'string' ? value : JSON.stringify(value)}`;
  return [
    `scopefs ${version}, pid ${pid}, up ${seconds(uptime_ms)}${on_demand ? ', exits when idle' : ''}`,
    `Memory: ${formatBytes(memory.resident_bytes)} resident, ${formatBytes(memory.heap_bytes)} of heap`,
    `HTTP: ${url ?? 'off'}`,
    plural(clients.length, 'client'),
    ...clients.map((each) => `  ${each.client} (${each.pid ? `pid ${each.pid}` : 'HTTP'}): ${each.roots.join(', ')}`),
    `${plural(roots.length, 'root')} in memory`,
    ...roots.flatMap((root) => [
      `  ${root.path}, last used ${seconds(root.idle_ms)} ago`,
      ...root.services.map((service) => `    ${Object.entries(service).map(field).join(', ')}`),
    ]),
  ].join('\n');
}

function idleMs(): number {
  const seconds = process.env.SCOPEFS_IDLE_SECONDS;
  if (seconds && !(Number(seconds) > 0)) throw usageError('SCOPEFS_IDLE_SECONDS must be a number above 0.');
  return seconds ? Number(seconds) * SECOND : limits.daemonIdleMs;
}

/** `daemon run` is the daemon's own process, which `daemon start` and `--daemon` spawn. */
async function runHere(): Promise<number> {
  const daemon = new (await import('../daemon/daemon.ts')).Daemon(
    (await import('./engine.ts')).createEngine(),
    idleMs(),
  );
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.removeAllListeners(signal).once(signal, () => daemon.stop());
  await daemon.run(() => print('Listening.'));
  return 0;
}

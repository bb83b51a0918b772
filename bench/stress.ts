// npm run build && npx tsx bench/stress.ts [CALLS]   Mixed calls from eight clients of one daemon, with cancellations,
// while another process edits the tree. Fails on a lost or wrong reply, or if the daemon grows. Linux only.
import { execFileSync, fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { Lane, stableContent, stableFiles, stablePath } from './stress/lane.ts';
import { daemonStatus, startOn, stopDaemon } from './support/interfaces.ts';
import { seededRandom } from './support/measure.ts';
import type { RpcClient } from './support/rpc-process.ts';
import { executable, scratchFolder } from './support/servers.ts';

const totalCalls = Number(process.argv[2] ?? 100_000);
const names = Array.from({ length: 8 }, (_, index) => `client${index}`);
const lanesPerClient = 3;
const stages = 20;
/** What the least of the last quarter may exceed the least of the second by. A worker thread that comes and goes lifts the others. */
const allowedGrowth = { 'resident MB': 25, 'heap MB': 3, descriptors: 2, watches: 4 };
/** The change feed keeps a stated number of changes, and is still filling. Its share is taken off the memory. */
const bytesPerChange = 300;

function makeTree() {
  const root = scratchFolder();
  for (const folder of ['churn', ...names.map((name) => `own/${name}`)])
    fs.mkdirSync(path.join(root, folder), { recursive: true });
  for (let index = 0; index < stableFiles; index++) {
    fs.mkdirSync(path.dirname(path.join(root, stablePath(index))), { recursive: true });
    fs.writeFileSync(path.join(root, stablePath(index)), stableContent(index));
  }
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Stable files']])
    execFileSync('git', ['-c', 'user.name=Stress', '-c', 'user.email=stress@example.com', ...args], {
      cwd: path.join(root, 'stable'),
      stdio: 'pipe',
    });

  const permissions = path.join(scratchFolder(), 'permissions.json');
  const clients = names.map((name) => ({
    client_id: name,
    structured: true,
    permissions: { read: ['stable', 'churn', `own/${name}`], write: [`own/${name}`] },
  }));
  fs.writeFileSync(permissions, JSON.stringify({ version: 1, roots: [root], clients }));
  return { root, permissions };
}

async function startDaemon() {
  const execArgv = ['--expose-gc', '--require', path.join(import.meta.dirname, 'stress/collect.cjs')];
  const child = fork(executable, ['daemon', 'run'], { execArgv, silent: true });
  await once(child.stdout!, 'data');
  return child;
}

async function measure(): Promise<Record<string, number>> {
  daemon.send('collect');
  await once(daemon, 'message');
  const { pid, memory, roots } = daemonStatus();
  const feed = roots
    .flatMap((each) => each.services)
    .reduce((sum, service) => sum + Number(service.changes_kept ?? 0), 0);
  const besideFeed = (bytes: number) => Number(((bytes - feed * bytesPerChange) / 2 ** 20).toFixed(1));
  const descriptors = fs.readdirSync(`/proc/${pid}/fd`);
  const infoOf = (descriptor: string) => {
    try {
      return fs.readFileSync(`/proc/${pid}/fdinfo/${descriptor}`, 'utf8');
    } catch {
      // It was closed after it was listed.
      return '';
    }
  };
  return {
    'resident MB': besideFeed(memory.resident_bytes),
    'heap MB': besideFeed(memory.heap_bytes),
    'changes in the feed': feed,
    descriptors: descriptors.length,
    watches:
      descriptors
        .map(infoOf)
        .join('')
        .match(/^inotify/gm)?.length ?? 0,
  };
}

const { root, permissions } = makeTree();
const daemon = await startDaemon();
const log = text(daemon.stderr!);
const open = (index: number) => startOn(index === 0 ? 'HTTP' : 'daemon', { permissions, client: names[index]! });
const clients: RpcClient[] = [];
const lanes = names.flatMap((name, index) =>
  Array.from(
    { length: lanesPerClient },
    (_, lane) =>
      new Lane(() => clients[index]!, root, `own/${name}`, `${name}_${lane}`, seededRandom(index * 10 + lane)),
  ),
);
const total = (field: 'calls' | 'cancelled') => lanes.reduce((sum, lane) => sum + lane[field], 0);
const faults: string[] = [];
const samples: Awaited<ReturnType<typeof measure>>[] = [];
const churn = spawn(process.execPath, [path.join(import.meta.dirname, 'stress/churn.mjs'), path.join(root, 'churn')], {
  stdio: ['pipe', 1, 2],
});
const churned = once(churn, 'exit');

try {
  for (const index of names.keys()) clients.push(await open(index));
  for (let stage = 1; stage <= stages && faults.length === 0; stage++) {
    await Promise.all(
      lanes.map(async (lane) => {
        while (total('calls') < (totalCalls * stage) / stages && faults.length === 0)
          await lane.step().catch((error) => faults.push(error.message));
      }),
    );
    // A host restarts, so that what an attachment leaves behind shows too.
    const restarted = 1 + (stage % (names.length - 1));
    await clients[restarted]!.close();
    clients[restarted] = await open(restarted);
    for (const lane of lanes.slice(restarted * lanesPerClient, (restarted + 1) * lanesPerClient)) lane.forgetCursor();
    samples.push(await measure());
    console.log(
      `${total('calls')} calls, ${(performance.now() / 1000).toFixed(0)} s: ${JSON.stringify(samples.at(-1))}`,
    );
  }
} finally {
  churn.stdin!.end();
  await Promise.all([churned, ...clients.map((client) => client.close())]);
  stopDaemon();
}

for (const [name, allowed] of Object.entries(samples.length === stages ? allowedGrowth : {})) {
  const leastOf = (quarter: number) =>
    Math.min(...samples.slice((stages * (quarter - 1)) / 4, (stages * quarter) / 4).map((sample: any) => sample[name]));
  if (leastOf(4) - leastOf(2) > allowed) faults.push(`${name} grew from ${leastOf(2)} to ${leastOf(4)}`);
}
if ((await log) !== '') faults.push(`The daemon logged: ${await log}`);
if ((await churned)[0] !== 0) faults.push('The process that edits the tree failed.');
console.log(
  faults.join('\n') ||
    `${total('calls')} calls, ${total('cancelled')} of them cancelled: no lost or wrong reply, and no growth but the feed's.`,
);
process.exitCode = faults.length > 0 ? 1 : 0;

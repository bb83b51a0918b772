import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { daemonStatus, withDaemon } from '../support/daemon.ts';
import { needs, onWindows } from '../support/needs.ts';
import { eventually, isAlive, Piped, request, toolCall } from '../support/piped.ts';
import { executable, project, Sandbox } from '../support/sandbox.ts';

async function attach(sandbox: Sandbox, args: string[] = [], env?: Record<string, string>) {
  const front = new Piped(sandbox, [...withDaemon(sandbox), ...args], env).send(request('ready', 'ping'));
  await front.replyTo('ready');
  return front;
}

const socketsOf = (sandbox: Sandbox) =>
  fs.readdirSync(path.join(sandbox.state, 'daemon')).filter((name) => name.endsWith('.sock'));

test('twenty launches at once make one daemon, also after one was killed', async () => {
  const sandbox = new Sandbox();
  const first = await attach(sandbox);
  const { pid } = (await daemonStatus(sandbox))[0]!;
  process.kill(pid, 'SIGKILL');
  expect(await first.exited).toBe(1);
  expect(first.stderr).toContain(`The daemon (pid ${pid}) died`);

  const fronts = await Promise.all(Array.from({ length: 20 }, () => attach(sandbox)));
  const daemons = await daemonStatus(sandbox);
  expect(daemons).toHaveLength(1);
  expect(new Set(daemons[0]!.clients.map((client) => client.pid))).toEqual(
    new Set(fronts.map(({ child }) => child.pid)),
  );
  if (!onWindows) expect(socketsOf(sandbox)).toHaveLength(1);
  expect(await Promise.all(fronts.map((front) => front.end()))).toEqual(fronts.map(() => 0));
});

test('start returns once it listens; status and stop find it', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'needle' });
  withDaemon(sandbox);
  expect(sandbox.run(['daemon', 'status'])).toMatchObject({ status: 1, stdout: 'No daemon is running.\n' });
  const started = sandbox.run(['daemon', 'start']);
  const { pid } = (await daemonStatus(sandbox))[0]!;
  expect(started).toMatchObject({ status: 0, stdout: `The daemon is running (pid ${pid}).\n` });
  expect(sandbox.run(['daemon', 'start']).stdout).toBe(started.stdout);

  const client = await connect(sandbox, { daemon: true });
  await client.ok('search', { query: 'needle' });
  const { stdout } = sandbox.run(['daemon', 'status']);
  expect(stdout).toMatch(/^Memory: [\d.]+ MiB resident/m);
  expect(stdout).toMatch(/^1 client\n {2}local \(pid \d+\): /m);
  expect(stdout).toContain(`1 root in memory\n  ${sandbox.root}, last used`);
  expect(stdout).toMatch(/^ {4}.*index/m);

  expect(sandbox.run(['daemon', 'stop']).stdout).toBe(`Stopped the daemon (pid ${pid}).\n`);
  await eventually(() => expect(isAlive(pid)).toBe(false));
  expect(socketsOf(sandbox)).toEqual([]);
});

test('stop lets a call finish, and then the front exits non-zero with the reason', async () => {
  const sandbox = new Sandbox();
  const front = await attach(sandbox, ['--exec', process.execPath, '--allow=unconfined']);
  const script = `const fs = require('fs'); fs.writeFileSync('began', '');
    setInterval(() => fs.existsSync('go') && process.stdout.write('finished', process.exit), 10)`;
  front.send(toolCall(1, 'execute', { command: process.execPath, args: ['-e', script] }));
  await eventually(() => expect(sandbox.exists('began')).toBe(true));
  const stop = new Piped(sandbox, ['daemon', 'stop', '--json']);
  await eventually(async () => expect(await daemonStatus(sandbox)).toEqual([]));
  expect(stop.child.exitCode).toBe(null);

  sandbox.write({ go: '' });
  expect([await front.exited, await stop.exited]).toEqual([1, 0]);
  expect((await front.replyTo(1)).result.content[0].text).toContain('finished');
  expect(front.stderr).toContain('The daemon was stopped');
});

test('an unused root is freed and built again; a daemon on demand exits when idle', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'needle' });
  const front = await attach(sandbox, [], { SCOPEFS_IDLE_SECONDS: '1' });
  const { pid } = (await daemonStatus(sandbox))[0]!;
  await front.send(toolCall(1, 'search', { query: 'needle' })).replyTo(1);
  await eventually(async () => expect((await daemonStatus(sandbox))[0]!.roots).toEqual([]));

  sandbox.write({ 'b.txt': 'needle' });
  const again = await front.send(toolCall(2, 'search', { query: 'needle' })).replyTo(2);
  expect(again.result.content[0].text).toContain('b.txt');
  await front.end();
  await eventually(() => expect(isAlive(pid)).toBe(false));
});

test('a started daemon stays when idle, and goes with its state folder', async () => {
  const sandbox = new Sandbox();
  withDaemon(sandbox);
  sandbox.env.SCOPEFS_IDLE_SECONDS = '1';
  const { pid } = JSON.parse(sandbox.run(['daemon', 'start', '--json']).stdout);
  await sleep(1500);
  expect(await daemonStatus(sandbox)).toMatchObject([{ pid, on_demand: false }]);
  if (onWindows) return;
  fs.rmSync(sandbox.state, { recursive: true });
  await eventually(() => expect(isAlive(pid)).toBe(false));
});

test('another installation has its own daemon, and stop reaches both', async () => {
  const sandbox = new Sandbox();
  await (await attach(sandbox)).end();
  const copy = sandbox.path('../other/dist');
  fs.cpSync(path.join(project, 'dist'), copy, { recursive: true });
  const other = spawnSync(process.execPath, [path.join(copy, path.basename(executable)), 'daemon', 'start'], {
    env: sandbox.env,
  });
  expect(other.status).toBe(0);
  expect(JSON.parse(sandbox.run(['daemon', 'stop', '--json']).stdout)).toHaveLength(2);
});

test('a state folder too long for a socket address works, named by a relative path', () => {
  const sandbox = new Sandbox();
  sandbox.env.SCOPEFS_STATE_DIR = `../${'long-name-'.repeat(15)}`;
  const served = sandbox.run(['--daemon'], request(1, 'ping'));
  const stopped = sandbox.run(['daemon', 'stop']);
  expect(JSON.parse(served.stdout).result).toEqual({});
  expect(stopped.stdout).toContain('Stopped');
});

test('the socket is private, and a folder open to others is refused', async () => {
  needs('modes');
  const sandbox = new Sandbox();
  await attach(sandbox);
  const folder = path.join(sandbox.state, 'daemon');
  expect(fs.statSync(folder).mode & 0o777).toBe(0o700);
  fs.chmodSync(folder, 0o777);
  expect(sandbox.run(['--daemon'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('open to other users'),
  });
});

test("the daemon keeps none of its first host's tokens", async () => {
  needs('/proc');
  const sandbox = new Sandbox();
  await attach(sandbox, [], { HOST_TOKEN: 'secret' });
  const environment = fs.readFileSync(`/proc/${(await daemonStatus(sandbox))[0]!.pid}/environ`, 'utf8');
  expect(environment).toContain(sandbox.state);
  expect(environment).not.toContain('HOST_TOKEN');
});

test.each([
  [['daemon'], 'start, stop and status'],
  [['daemon', 'start', '--http', '0'], '--http needs --permissions'],
  [['daemon', 'start', '--http', '70000', '--permissions', 'p.json'], 'up to 65535'],
  [['daemon', 'start', '--http', '0', '--permissions', 'p.json'], 'does not exist'],
  [['daemon', 'stop', '--http', '1'], 'go with daemon start'],
])('%j is refused, and starts nothing', async (args, cause) => {
  const sandbox = new Sandbox();
  expect(sandbox.run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  expect(await daemonStatus(sandbox)).toEqual([]);
});

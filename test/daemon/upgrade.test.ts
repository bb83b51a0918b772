import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, isAlive } from '../support/piped.ts';
import { executable, Sandbox } from '../support/sandbox.ts';

function installed() {
  const box = new Sandbox();
  const file = box.permissions({ reader: { read: ['/*'] } });
  const dist = box.path('../copy/dist');
  fs.cpSync(path.dirname(executable), dist, { recursive: true, filter: (name) => !name.endsWith('.wasm') });
  const daemon = (...args: string[]) =>
    spawnSync(process.execPath, [path.join(dist, 'scopefs.cjs'), 'daemon', ...args, '--json'], {
      env: box.env,
      encoding: 'utf8',
    });
  onTestFinished(() => void daemon('stop'));
  return {
    box,
    start: (port: number | string) => daemon('start', `--http=${port}`, `--permissions=${file}`),
    running: () => JSON.parse(daemon('status').stdout),
    upgrade: () => fs.utimesSync(path.join(dist, 'main.cjs'), 1, 1),
  };
}

test('after an upgrade, daemon start replaces the daemon that has its port', async () => {
  const { start, running, upgrade } = installed();
  const old = JSON.parse(start(0).stdout);
  upgrade();
  expect(start(new URL(old.url).port).status).toBe(0);
  expect(running()).toMatchObject([{ url: old.url, on_demand: false }]);
  await eventually(() => expect(isAlive(old.pid)).toBe(false));
});

test('after an upgrade, a started daemon hands its port over by itself', async () => {
  const { box, start, running, upgrade } = installed();
  // It then looks four times a second.
  box.env.SCOPEFS_IDLE_SECONDS = '1';
  const old = JSON.parse(start(0).stdout);
  upgrade();
  await eventually(() => expect(isAlive(old.pid)).toBe(false));
  await eventually(async () => expect((await fetch(new URL('/health', old.url))).status).toBe(200));
  expect(running()).toMatchObject([{ url: old.url, permissions: old.permissions }]);
});

test('a start whose port is taken leaves no daemon', async () => {
  const { start, running } = installed();
  const other = net.createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void other.close());
  await once(other, 'listening');
  expect(start((other.address() as net.AddressInfo).port).stderr).toContain('is in use');
  await eventually(() => expect(running()).toEqual([]));
});

import fs from 'node:fs';
import { expect } from 'vitest';
import { connect, type ConnectOptions, type TestClient } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { hasSandbox } from './announce.ts';

export { hasSandbox };

export const patiently = { timeout: 20_000 };
export const secret = 'MARKER-51c9';

/** For the tests that hold with or without a sandbox. */
export const anyhow = hasSandbox ? [] : ['--allow', 'unconfined'];

export function script(sandbox: Sandbox, name: string, body: string) {
  needs('a shell');
  sandbox.write({ [name]: `#!/bin/sh\n${body}\n` });
  fs.chmodSync(sandbox.path(name), 0o755);
  return sandbox.path(name);
}

/** A client that may run `sh`, and short ways to do so. */
export async function shell(sandbox: Sandbox, args: string[] = [], options: ConnectOptions = {}) {
  needs('a shell');
  const client = await connect(sandbox, { ...options, args: ['--exec', 'sh', ...anyhow, ...args] });
  const sh = (text: string, more: object = {}) => client.ok('execute', { command: 'sh', args: ['-c', text], ...more });
  const start = async (text: string, more: object = {}) => ({
    process_id: (await sh(text, { background: true, ...more })).data.process_id as string,
  });
  return { client: client as TestClient, sh, start };
}

/** Reads a file in the folder of copies that a reply names. */
export function savedIn(reply: string, name: string) {
  return fs.readFileSync(`${/saved in (.*?)\.(\]|\s|$)/.exec(reply)![1]}/${name}`, 'utf8');
}

/** Does something while a foreground program waits, and gives the reply. */
export async function during(sandbox: Sandbox, args: string[], action: () => unknown, text: string) {
  const { sh } = await shell(sandbox, args);
  const running = sh(`echo > up; until [ -e go ]; do sleep 0.02; done; ${text}`);
  await expect.poll(() => sandbox.exists('up'), patiently).toBe(true);
  await action();
  sandbox.write({ go: '' });
  return { ...(await running), sh };
}

/** A time to sleep that no other process has among its arguments. Ids differ inside a sandbox, so it is found by that. */
export function uniqueSleep() {
  needs('/proc');
  const seconds = `300.${Math.random().toString().slice(2, 12)}`;
  const isAsleep = (pid: string) => {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return { sleep: `sleep ${seconds}`, count: () => fs.readdirSync('/proc').filter(isAsleep).length };
}

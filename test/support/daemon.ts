import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { Channel } from '../../src/daemon/channel.ts';
import type { DaemonStatus } from '../../src/daemon/messages.ts';
import { verifyDaemon } from '../../src/daemon/proof.ts';
import type { Sandbox } from './sandbox.ts';

/** Set in the vitest project that runs the protocol and tool tests a second time. */
export const viaDaemon = process.env.TEST_VIA_DAEMON === '1';

/** In the temporary folder of macOS, a socket's whole path would be too long. */
function connectFrom(folder: string, address: string) {
  const cwd = process.cwd();
  process.chdir(folder);
  try {
    return net.connect(address);
  } finally {
    process.chdir(cwd);
  }
}

/** Asks over the sockets themselves: a `scopefs daemon` process for each test would add a launch to it. */
async function askDaemons(sandbox: Sandbox, kind: 'report' | 'stop') {
  const folder = path.join(sandbox.state, 'daemon');
  const records = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => name.endsWith('.json')) : [];
  const daemons: DaemonStatus[] = [];
  for (const name of records) {
    const { address, secret } = JSON.parse(fs.readFileSync(path.join(folder, name), 'utf8'));
    const channel = new Channel(connectFrom(folder, address));
    if (secret !== undefined && !(await verifyDaemon(channel, secret))) continue;
    channel.onMessage = (message) => message.kind === 'status' && daemons.push(message.status);
    channel.send({ kind });
    await channel.closed;
  }
  return daemons;
}

export const daemonStatus = (sandbox: Sandbox) => askDaemons(sandbox, 'report');

const stopped = new WeakSet<Sandbox>();

/** The flag that attaches to the sandbox's daemon, which is stopped when the test ends. */
export function withDaemon(sandbox: Sandbox) {
  if (!stopped.has(sandbox)) onTestFinished(() => askDaemons(sandbox, 'stop').then(() => {}));
  stopped.add(sandbox);
  return ['--daemon'];
}

/** For a test that starts the server itself: the flags that make it run as the vitest project says. */
export const transportFlags = (sandbox: Sandbox) => (viaDaemon ? withDaemon(sandbox) : []);

// Elsewhere than on Windows, the pipe's name makes a socket in the daemons' folder.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Channel } from '../../src/daemon/channel.ts';
import type { Message } from '../../src/daemon/messages.ts';
import { needs } from '../support/needs.ts';
import { eventually, isAlive, Piped, request } from '../support/piped.ts';
import { Sandbox } from '../support/sandbox.ts';

function started() {
  const box = new Sandbox();
  box.env.SCOPEFS_PLATFORM = 'win32';
  onTestFinished(() => void box.run(['daemon', 'stop']));
  const { pid } = JSON.parse(box.run(['daemon', 'start', '--json']).stdout);
  const folder = path.join(box.state, 'daemon');
  const record = fs.readdirSync(folder).find((name) => name.endsWith('.json'))!;
  const { address } = JSON.parse(box.read(path.join(folder, record)));
  return { box, pid, pipe: path.resolve(folder, address) };
}

test("what takes an ended daemon's pipe name is told nothing, and a new daemon serves", async () => {
  needs('room for a long socket path');
  const { box, pid, pipe } = started();
  box.run(['daemon', 'stop']);
  await eventually(() => expect(isAlive(pid)).toBe(false));
  const heard: string[] = [];
  const impostor = net.createServer((socket) => {
    const channel = new Channel(socket);
    channel.onMessage = ({ kind }) => {
      heard.push(kind);
      channel.send({ kind: 'proof', nonce: '1', proof: '0'.repeat(64) });
      channel.send({ kind: 'attached', pid: 1 });
    };
  });
  onTestFinished(() => void impostor.close());
  await once(impostor.listen(pipe), 'listening');

  const front = new Piped(box, ['--daemon']).send(request(1, 'ping'));
  expect((await front.replyTo(1)).result).toEqual({});
  expect(heard).toEqual(['challenge']);
});

test('a client that cannot read the record is refused, even if it sends the proof back', async () => {
  needs('room for a long socket path');
  const { box, pid, pipe } = started();
  const answersTo = async (opening: Message) => {
    const channel = new Channel(net.connect(pipe));
    const kinds: string[] = [];
    channel.onMessage = (message) => {
      kinds.push(message.kind);
      if (message.kind === 'proof') for (const each of [message, { kind: 'stop' } as const]) channel.send(each);
    };
    channel.send(opening);
    await channel.closed;
    return kinds;
  };
  expect(await answersTo({ kind: 'stop' })).toEqual(['refused']);
  expect(await answersTo({ kind: 'challenge', nonce: '1' })).toEqual(['proof', 'refused']);
  expect(box.run(['daemon', 'stop']).stdout).toBe(`Stopped the daemon (pid ${pid}).\n`);
});

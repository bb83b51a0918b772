import { specTypeSchemas } from '@modelcontextprotocol/server';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { eras } from '../support/client.ts';
import { daemonStatus, transportFlags, viaDaemon } from '../support/daemon.ts';
import { cancellation, eventually, isAlive, Piped, request, toolCall } from '../support/piped.ts';
import { runsOf } from '../support/runs.ts';
import { Sandbox } from '../support/sandbox.ts';

const onLinux = process.platform === 'linux';
const initialize = (capabilities = {}) =>
  request('init', 'initialize', {
    protocolVersion: '2025-06-18',
    capabilities,
    clientInfo: { name: 't', version: '0' },
  });
const initialized = '{"jsonrpc":"2.0","method":"notifications/initialized"}';
const textOf = (reply: any) => reply.result.content[0].text;

const start = (sandbox: Sandbox, ...args: string[]) => new Piped(sandbox, [...args, ...transportFlags(sandbox)]);

function expectValid(type: keyof typeof specTypeSchemas, value: unknown) {
  expect((specTypeSchemas[type]['~standard'].validate(value) as any).issues, JSON.stringify(value)).toBeUndefined();
}

/** Pipes the input to its end. Every line of the output must be a message of the protocol. */
async function pipe(sandbox: Sandbox, input: string | Buffer, ...args: string[]) {
  const server = start(sandbox, ...args);
  const status = await server.end(input);
  for (const message of server.messages) expectValid('JSONRPCMessage', message);
  const byId = Object.fromEntries(server.messages.map((message) => [message.id, message]));
  return { status, replies: server.messages, byId, stderr: server.stderr };
}

async function peakMb(sandbox: Sandbox, server: Piped) {
  const pid = viaDaemon ? (await daemonStatus(sandbox))[0]!.pid : server.child.pid;
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;
}

describe('a piped script', () => {
  test.each([
    ['legacy', [initialize(), initialized]],
    ['legacy', []],
    ['modern', [request('init', 'server/discover', {}, 'modern')]],
    ['modern', []],
  ] as const)('is answered in order of effect in the %s era, opening with %j', async (era, opening) => {
    const lines = [
      ...opening,
      request(1, 'tools/list', {}, era),
      toolCall(2, 'write', { path: 'new.txt', content: 'första\n' }, era),
      toolCall(3, 'read', { path: 'new.txt' }, era),
      request(4, 'resources/list', {}, era),
      request(5, 'no/such', {}, era),
    ];
    const { status, replies, byId, stderr } = await pipe(new Sandbox(), `${lines.join('\n')}\n`);
    expect([status, stderr, replies.length]).toEqual([0, '', opening.length > 0 ? 6 : 5]);
    expectValid('ListToolsResult', byId[1].result);
    expectValid('CallToolResult', byId[2].result);
    expectValid('ListResourcesResult', byId[4].result);
    expect(textOf(byId[3])).toContain('första');
    expect(byId[3].result.resultType).toBe(era === 'modern' ? 'complete' : undefined);
    expect(byId[5].error.code).toBe(-32601);
  });

  test('may have a BOM, CRLF, blank lines and no last newline', async () => {
    const input = `\uFEFF${request(1, 'ping')}\r\n\r\n \t\n\n${request(2, 'ping')}\r\n${request(3, 'ping')}`;
    const { status, replies } = await pipe(new Sandbox(), input);
    expect(status).toBe(0);
    expect(replies).toEqual([1, 2, 3].map((id) => ({ jsonrpc: '2.0', id, result: {} })));
  });

  test('keeps its era when it starts with a cancellation', async () => {
    const { byId } = await pipe(new Sandbox(), `${cancellation(9)}\n${request(1, 'tools/list', {}, 'modern')}`);
    expect(byId[1].result.resultType).toBe('complete');
  });

  test('may be empty', async () => {
    expect(await pipe(new Sandbox(), '')).toMatchObject({ status: 0, replies: [], stderr: '' });
  });

  test('may use one id for every line', async () => {
    const sandbox = new Sandbox({ 'a.txt': 'a' });
    const lines = Array.from({ length: 100 }, (_, index) =>
      index % 10 === 0
        ? toolCall(1, 'write', { path: 'log', content: 'x', append: true })
        : toolCall(1, 'read', { path: 'a.txt' }),
    );
    const { replies } = await pipe(sandbox, lines.join('\n'));
    expect(replies.filter((reply) => !reply.result.isError)).toHaveLength(100);
    expect(sandbox.read('log')).toBe('x'.repeat(10));
  });

  test('is served on, after a line that is not JSON or not a request', async () => {
    const bad: [string | Buffer, number, unknown?][] = [
      ['{"jsonrpc":"2.0","id":1,', -32700],
      ['hello', -32700],
      [Buffer.from([0x22, 0xe9, 0x22]), -32700],
      ['{"id":2,"method":"ping"}', -32600, 2],
      ['{"jsonrpc":"2.0","id":"three"}', -32600, 'three'],
      ['{"jsonrpc":"2.0","id":4,"method":"ping","params":[]}', -32600, 4],
      ['{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600],
      ['{"jsonrpc":"2.0","id":1.5,"method":"ping"}', -32600],
      [`[${request(5, 'ping')}]`, -32600],
      ['null', -32600],
    ];
    const lines = [...bad.map(([line]) => line), request('last', 'ping')];
    const input = Buffer.concat(lines.flatMap((line) => [Buffer.from(line), Buffer.from('\n')]));
    const { status, replies } = await pipe(new Sandbox(), input);
    expect(status).toBe(0);
    expect(replies.map((reply) => [reply.error?.code, reply.id])).toEqual([
      ...bad.map(([, code, id]) => [code, id]),
      [undefined, 'last'],
    ]);
  });

  test('gets one error for each pretty-printed message, which names jq -c', async () => {
    const pretty = JSON.stringify(JSON.parse(toolCall(1, 'read', { paths: ['a', 'b'] })), null, 2);
    const { replies } = await pipe(new Sandbox(), [pretty, pretty, ` ${request(2, 'ping')}`].join('\n'));
    const refused = { error: { code: -32700, message: expect.stringContaining('jq -c') } };
    expect(replies).toMatchObject([refused, refused, { id: 2, result: {} }]);
  });

  test('has its waits and subscriptions ended with its input', async () => {
    const server = start(new Sandbox(), '--structured').send(
      request(1, 'subscriptions/listen', { notifications: { toolsListChanged: true } }, 'modern'),
      toolCall(2, 'changes', {}, 'modern'),
    );
    const { cursor } = (await server.replyTo(2)).result.structuredContent;
    expect(await server.end(toolCall(3, 'changes', { cursor, wait_ms: 50_000 }, 'modern'))).toBe(0);
    expect((await server.replyTo(3)).result.structuredContent.changes).toEqual([]);
    expect((await server.replyTo(1)).result.resultType).toBe('complete');
  }, 45_000);

  test('cannot answer a confirmation, so nothing is done', async () => {
    const sandbox = new Sandbox({ 'app/.env': 'SECRET=1' });
    const lines = [
      initialize({ elicitation: {} }),
      initialized,
      toolCall(1, 'delete', { path: 'app', recursive: true }),
    ];
    const { status, replies } = await pipe(sandbox, lines.join('\n'));
    expect(status).toBe(0);
    expect(textOf(replies.at(-1))).toMatch(/^confirmation_required: /);
    expect(sandbox.exists('app/.env')).toBe(true);
  });

  test('is warned of a missing root on stderr, and served from the others', async () => {
    const sandbox = new Sandbox({ 'a.txt': 'here' });
    const { status, byId, stderr } = await pipe(sandbox, toolCall(1, 'read', { path: 'a.txt' }), '.', '../unplugged');
    expect(status).toBe(0);
    expect(stderr).toContain(`The root ${sandbox.path('../unplugged')} does not exist`);
    expect(textOf(byId[1])).toContain('here');
  });

  test('gets status 2 and the cause for a launch that cannot work', async () => {
    const { status, replies, stderr } = await pipe(new Sandbox(), request(1, 'ping'), '--permissions', 'none.json');
    expect([status, replies]).toEqual([2, []]);
    expect(stderr).toMatch(/^scopefs: The permissions file .*none\.json does not exist/);
  });
});

describe('--fail-fast', () => {
  const after = toolCall('after', 'write', { path: 'after.txt', content: 'x' });

  test.each([
    ['a failed call', toolCall(1, 'read', { path: 'missing.txt' })],
    ['a failed child', toolCall(1, 'execute', { command: process.execPath, args: ['-e', 'process.exit(3)'] })],
    ['a malformed line', '{'],
    ['a subscription that is refused', request(1, 'subscriptions/listen', {}, 'modern')],
  ])('refuses the rest after %s, and exits 1', async (_, failing) => {
    const sandbox = new Sandbox();
    const { status, byId } = await pipe(
      sandbox,
      `${failing}\n${after}`,
      '--fail-fast',
      '--exec',
      process.execPath,
      '--allow=unconfined',
    );
    expect(status).toBe(1);
    expect(byId.after.error.message).toContain('--fail-fast');
    expect(sandbox.exists('after.txt')).toBe(false);
  });

  test('exits 0 when nothing fails', async () => {
    const sandbox = new Sandbox();
    expect((await pipe(sandbox, after, '--fail-fast')).status).toBe(0);
    expect(sandbox.read('after.txt')).toBe('x');
  });
});

describe('memory', () => {
  test('a line over 64 MiB gets an error under its id, and is not held', async () => {
    const sandbox = new Sandbox();
    const server = start(sandbox);
    const { stdin } = server.child;
    stdin.write('{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"write","arguments":{"content":"');
    const mebibyte = Buffer.alloc(2 ** 20, 'x');
    for (let count = 0; count < 320; count++) if (!stdin.write(mebibyte)) await once(stdin, 'drain');
    server.send('"}}}', request(8, 'ping'));
    expect((await server.replyTo(7)).error).toMatchObject({ code: -32600, message: expect.stringContaining('64 MiB') });
    expect((await server.replyTo(8)).result).toEqual({});
    if (onLinux) expect(await peakMb(sandbox, server)).toBeLessThan(290);
  });

  test('a reader that stalls holds the server back, and loses nothing', async () => {
    const sandbox = new Sandbox({ 'a.txt': `${'x'.repeat(99)}\n`.repeat(250) });
    const server = start(sandbox).send(request('ready', 'ping'));
    await server.replyTo('ready');
    server.child.stdout.pause();
    const reads = Array.from({ length: 400 }, (_, id) => toolCall(id, 'read', { path: 'a.txt' }));
    server.send(...reads, toolCall('last', 'write', { path: 'reached.txt', content: '' }));
    // A server that did not wait for its reader would be through by now; a slow machine only makes this weaker.
    await sleep(700);
    expect(sandbox.exists('reached.txt')).toBe(false);
    server.child.stdout.resume();
    expect(await server.end()).toBe(0);
    expect(new Set(server.messages.map((reply) => reply.id)).size).toBe(402);
    expect(sandbox.exists('reached.txt')).toBe(true);
  });
});

describe('a running child', () => {
  const hang = `require('fs').writeFileSync('pid', String(process.pid)); setInterval(() => {}, 1000)`;

  async function startHanging(era?: (typeof eras)[number]) {
    const sandbox = new Sandbox();
    const server = start(sandbox, '--exec', process.execPath, '--allow=unconfined');
    server.send(toolCall(1, 'execute', { command: process.execPath, args: ['-e', hang], timeout_ms: 55_000 }, era));
    const pid = await eventually(() => Number(/^\d+$/.exec(sandbox.read('pid'))![0]));
    return { sandbox, server, expectEnded: () => eventually(() => expect(isAlive(pid)).toBe(false)) };
  }

  test.each(eras)('ends when its call is cancelled, in the %s era; a cancelled call gets no reply', async (era) => {
    const { sandbox, server, expectEnded } = await startHanging(era);
    server.send(toolCall(2, 'write', { path: 'never.txt', content: '' }, era), cancellation(2), cancellation(1));
    expect(await server.end(request(3, 'tools/list', {}, era))).toBe(0);
    expect(server.messages.map((reply) => reply.id)).toEqual([3]);
    expect(sandbox.exists('never.txt')).toBe(false);
    await expectEnded();
  });

  test('ends when the host ends the server', async () => {
    const { server, expectEnded } = await startHanging();
    server.child.kill('SIGTERM');
    await expectEnded();
  });

  test('ends when the reader is gone', async () => {
    const { server, expectEnded } = await startHanging();
    server.child.stdout.destroy();
    server.send(request(2, 'ping'));
    expect(await server.exited).toBe(0);
    await expectEnded();
  });

  test('is waited for when stdin closes', async () => {
    const slow = toolCall(1, 'execute', {
      command: process.execPath,
      args: ['-e', 'setTimeout(console.log, 200, "late")'],
    });
    const { status, byId } = await pipe(new Sandbox(), slow, '--exec', process.execPath, '--allow=unconfined');
    expect(status).toBe(0);
    expect(textOf(byId[1])).toContain('late');
  });
});

test.each(eras)('every request among seeded noise gets one reply, in the %s era', async (era) => {
  const methods = [
    'tools/list',
    'tools/call',
    'resources/read',
    'prompts/get',
    'completion/complete',
    'initialize',
    '',
  ];
  const params = fc.dictionary(
    fc.constantFrom('name', 'arguments', 'uri', 'cursor', 'ref', '__proto__'),
    fc.jsonValue({ maxDepth: 2 }),
  );
  const noise = fc.oneof(
    fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from(bytes)),
    fc.json({ maxDepth: 2 }).map((text) => Buffer.from(text)),
    fc.nat(60).map((length) => Buffer.from(toolCall('cut', 'read', { path: 'é' }).slice(0, length))),
    fc
      .jsonValue({ maxDepth: 1 })
      .map((value) =>
        Buffer.from(JSON.stringify({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { reason: value } })),
      ),
  );
  const rounds = fc.sample(fc.tuple(noise, fc.constantFrom(...methods), params), { seed: 7, numRuns: runsOf(600) });
  const input = rounds.flatMap(([bytes, method, given], id) => [
    bytes,
    Buffer.from(`\n${request(`r${id}`, method, given, era)}\n`),
  ]);
  const { status, replies, stderr } = await pipe(new Sandbox(), Buffer.concat(input));
  expect([status, stderr]).toEqual([0, '']);
  const answered = replies.map((reply) => reply.id).filter((id) => /^r\d+$/.test(id));
  expect(answered.toSorted((a, b) => a.slice(1) - b.slice(1))).toEqual(rounds.map((_, id) => `r${id}`));
});

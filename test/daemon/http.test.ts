import { once } from 'node:events';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { connect, eras, type Era, type TestClient } from '../support/client.ts';
import { bearer, HttpDaemon, keyOf } from '../support/http.ts';
import { eventually, isAlive, Piped, request, toolCall } from '../support/piped.ts';
import { Sandbox } from '../support/sandbox.ts';

const everything = { permissions: { read: ['/*'], write: ['/*'], execute: [process.execPath], allow: ['unconfined'] } };
const ann = bearer(keyOf('ann'));
const node = (script: string) => ({ command: process.execPath, args: ['-e', script] });
const untilGo = node(`const fs = require('fs'); fs.writeFileSync('pid', String(process.pid));
  setInterval(() => fs.existsSync('go') ? process.stdout.write('finished', process.exit) : console.log('.'), 50)`);
const pidIn = (sandbox: Sandbox) => eventually(() => Number(/^\d+$/.exec(sandbox.read('pid'))![0]));

/** The URIs that the client is told have changed. */
async function subscribe(client: TestClient, era: Era, uri: string) {
  const updated: string[] = [];
  client.mcp.setNotificationHandler('notifications/resources/updated', ({ params }) => void updated.push(params.uri));
  if (era === 'legacy') await client.mcp.subscribeResource({ uri });
  else await client.mcp.listen({ resourceSubscriptions: [uri] });
  return updated;
}

describe.each(eras)('in the %s era', (era) => {
  test('tools, cursors, resources and confirmations work', async () => {
    const sandbox = new Sandbox({ 'a.txt': 'a', 'b.txt': 'b', 'app/.env': 'SECRET=1' });
    const client = await new HttpDaemon(sandbox, { ann: everything }).connect('ann', { era, answer: () => 'accept' });
    expect(client.mcp.getNegotiatedProtocolVersion()).toBe(era === 'modern' ? '2026-07-28' : '2025-11-25');
    const content = 'größe\n'.repeat(1_000_000);
    await client.ok('write', { path: 'big.txt', content });
    expect(sandbox.read('big.txt') === content).toBe(true);

    const { next_cursor } = (await client.ok('list', { path: '.', limit: 1 })).data;
    expect((await client.ok('list', { cursor: next_cursor })).data.items).toHaveLength(1);
    const { contents } = await client.mcp.readResource({ uri: pathToFileURL(sandbox.path('a.txt')).href });
    expect(contents).toMatchObject([{ text: 'a' }]);

    await client.ok('delete', { path: 'app', recursive: true });
    expect([client.questions.length, sandbox.exists('app')]).toEqual([1, false]);
  });

  test('progress is streamed, and a cancellation ends the child', async () => {
    const sandbox = new Sandbox();
    const client = await new HttpDaemon(sandbox, { ann: everything }).connect('ann', { era });
    const cancel = new AbortController();
    const options = { signal: cancel.signal, onprogress: () => sandbox.exists('pid') && cancel.abort('progress came') };
    await expect(client.mcp.callTool({ name: 'execute', arguments: untilGo }, options)).rejects.toThrow(
      'progress came',
    );
    const pid = await pidIn(sandbox);
    await eventually(() => expect(isAlive(pid)).toBe(false));
    await client.ok('write', { path: 'after.txt', content: '' });
  });

  test('a subscriber hears of changes in its own scope only', async () => {
    const sandbox = new Sandbox({ 'open/a.txt': '', 'private/b.txt': '' });
    const daemon = new HttpDaemon(sandbox, { ann: everything, bob: { permissions: { read: ['open'] } } });
    const uriOf = (name: string) => pathToFileURL(sandbox.path(name)).href;
    const heardByAnn = await subscribe(await daemon.connect('ann', { era }), era, uriOf('private/b.txt'));
    const heardByBob = await subscribe(await daemon.connect('bob', { era }), era, uriOf('.'));

    // The stream of the older era opens a moment after the handshake, so the edits repeat until they are heard.
    await eventually(() => {
      if (heardByAnn.length === 0) sandbox.write({ 'private/b.txt': String(Math.random()) });
      expect(heardByAnn).toContain(uriOf('private/b.txt'));
    });
    expect(heardByBob).toEqual([]);
    sandbox.write({ 'open/a.txt': 'changed' });
    await eventually(() => expect(heardByBob).not.toEqual([]));
    expect(heardByBob.join()).not.toContain('private');
  });

  test('stop lets a call finish', async () => {
    const sandbox = new Sandbox();
    const daemon = new HttpDaemon(sandbox, { ann: everything });
    const call = (await daemon.connect('ann', { era })).ok('execute', untilGo);
    await pidIn(sandbox);
    const stop = new Piped(sandbox, ['daemon', 'stop', '--json']);
    await eventually(() => expect(daemon.fetch('/health')).rejects.toThrow());
    sandbox.write({ go: '' });
    expect((await call).text).toContain('finished');
    expect(await stop.exited).toBe(0);
  });
});

test("a session is its own client's, and its stream is cut when the key is withdrawn", async () => {
  const sandbox = new Sandbox({ 'a.txt': '' });
  const daemon = new HttpDaemon(sandbox, { ann: {}, bob: {} });
  const clientInfo = { name: 't', version: '0' };
  const opened = await daemon.fetch(
    '/mcp',
    ann,
    request(1, 'initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo }),
  );
  const session = { 'mcp-session-id': opened.headers['mcp-session-id'] as string };
  expect((await daemon.fetch('/mcp', { ...bearer(keyOf('bob')), ...session }, request(2, 'ping'))).status).toBe(404);

  const uri = pathToFileURL(sandbox.path('a.txt')).href;
  const subscribed = await daemon.fetch('/mcp', { ...ann, ...session }, request(3, 'resources/subscribe', { uri }));
  expect(subscribed.body.result).toEqual({});
  const stream = await daemon.open('/mcp', { ...ann, ...session });
  let events = '';
  const cut = once(
    stream.on('data', (chunk) => (events += chunk)),
    'error',
  );
  daemon.setClients({ ann: { api_key_sha256: undefined }, bob: {} });
  sandbox.write({ 'a.txt': 'changed' });
  await cut;
  expect(events).not.toContain('a.txt');
});

test('a bad body gets a clear error, and the server goes on', async () => {
  const daemon = new HttpDaemon(new Sandbox(), { ann: {} });
  for (const [body, status, code] of [
    ['{', 400, -32700],
    [Buffer.from([0x22, 0xe9, 0x22]), 400, -32700],
    [`[${request(1, 'ping')}]`, 400, -32600],
  ] as const)
    expect(await daemon.fetch('/mcp', ann, body)).toMatchObject({ status, body: { error: { code } } });
  const huge = await daemon.fetch('/mcp', { ...ann, connection: 'keep-alive' }, Buffer.alloc(65 * 2 ** 20, ' '));
  expect([huge.status, huge.body.error.data.code]).toEqual([413, 'limit_exceeded']);
  expect((await daemon.fetch('/mcp', ann)).status).toBe(405);
  expect((await daemon.fetch('/mcp', ann, `\uFEFF${request(1, 'ping')}`)).body.result).toEqual({});
});

test('a client with too many requests open is refused, and another is served', async () => {
  const daemon = new HttpDaemon(new Sandbox({ 'a.txt': 'a' }), { ann: {}, bob: {} });
  const { cursor } = (await daemon.fetch('/mcp', ann, toolCall(1, 'changes', {}))).body.result.structuredContent;
  const wait = toolCall(1, 'changes', { cursor, wait_ms: 50_000 });
  const statuses: unknown[] = [];
  for (let count = 0; count < 260; count++)
    daemon.open('/mcp', ann, wait).then(
      (response) => statuses.push(response.on('error', () => {}).statusCode),
      () => {},
    );
  await eventually(() => expect(statuses.filter((status) => status === 429).length).toBeGreaterThanOrEqual(4));
  await eventually(() => expect(statuses.filter((status) => status === 200)).toHaveLength(256));
  await (await daemon.connect('bob')).ok('read', { path: 'a.txt' });
});

test('one rate limit covers all the transports of a client', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'a' });
  const daemon = new HttpDaemon(sandbox, { ann: { rate_limit: { per_minute: 2 } }, bob: {} });
  const attached = await connect(sandbox, { daemon: true, args: ['--permissions', daemon.file, '--client', 'ann'] });
  const overHttp = await daemon.connect('ann');
  for (const client of [attached, overHttp]) await client.ok('read', { path: 'a.txt' });
  for (const client of [attached, overHttp]) await client.fails('rate_limit_exceeded', 'read', { path: 'a.txt' });
  await (await daemon.connect('bob')).ok('read', { path: 'a.txt' });
});

test('a port in use, or other settings for a running daemon, are refused', () => {
  const sandbox = new Sandbox();
  const daemon = new HttpDaemon(sandbox, { ann: {} });
  const { port } = new URL(daemon.url);
  const start = (box: Sandbox, file: string) => box.run(['daemon', 'start', '--http', port, '--permissions', file]);
  expect(start(sandbox, daemon.file).stdout).toContain(daemon.url);
  sandbox.write({ '../other.json': sandbox.read(daemon.file) });
  expect(start(sandbox, '../other.json')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('daemon stop first'),
  });

  const second = new Sandbox();
  const refused = start(second, daemon.file);
  second.run(['daemon', 'stop']);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining(`Port ${port} is in use`) });
});

test('a question that is still open when the daemon stops counts as cancelled', async () => {
  const sandbox = new Sandbox({ 'app/.env': '' });
  const client = await new HttpDaemon(sandbox, { ann: everything }).connect('ann', {
    era: 'legacy',
    answer: () => new Promise(() => {}),
  });
  const call = client.fails('confirmation_required', 'delete', { path: 'app', recursive: true });
  await eventually(() => expect(client.questions).toHaveLength(1));
  expect(await new Piped(sandbox, ['daemon', 'stop', '--json']).exited).toBe(0);
  await call;
});

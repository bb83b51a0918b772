import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { eventually } from '../support/piped.ts';
import { Sandbox } from '../support/sandbox.ts';

const log = '../state/audit/audit.jsonl';
const entriesOf = (sandbox: Sandbox) =>
  sandbox
    .read(log)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('each call is logged with its client, paths and decision, and never with content', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'PRIVATE one\n', '.env': '' }).commitAll();
  const file = sandbox.permissions({ ann: { read: ['/*'], write: ['/*'], execute: ['/*'] } });
  const client = await connect(sandbox, { args: ['--permissions', file] });
  await client.ok('read', { file_path: 'a.txt' });
  await client.fails('permission_denied', 'read', { path: '.env' });
  await client.fails('file_not_found', 'read', { path: 'none.txt' });
  await client.ok('search', { query: 'PRIVATE' });
  await client.mcp.readResource({ uri: pathToFileURL(sandbox.path('a.txt')).href });
  await expect(client.mcp.readResource({ uri: pathToFileURL(sandbox.path('.env')).href })).rejects.toThrow();
  const patch = '--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-PRIVATE one\n+PRIVATE two\n';
  const { undo_id } = (await client.ok('edit', { patch })).data;
  await client.ok('execute_git', { args: ['commit', '-a', '-m', 'PRIVATE message'] });

  // No wait: a change is on record, with all before it, when it is reported.
  const entries = entriesOf(sandbox);
  const [a, env] = [sandbox.path('a.txt'), sandbox.path('.env')];
  expect(entries).toMatchObject([
    { tool: 'read', paths: [a], decision: 'allowed' },
    { tool: 'read', paths: [env], decision: 'denied', error: 'permission_denied' },
    { tool: 'read', paths: [sandbox.path('none.txt')], decision: 'failed', error: 'file_not_found' },
    { tool: 'search', paths: [], decision: 'allowed' },
    { tool: 'resources/read', paths: [a], decision: 'allowed' },
    { tool: 'resources/read', paths: [env], decision: 'denied' },
    { tool: 'edit', paths: [a], decision: 'allowed', undo_id },
    { tool: 'execute_git', command: 'commit', decision: 'allowed' },
  ]);
  for (const entry of entries)
    expect(entry).toMatchObject({
      format: 1,
      client: 'ann',
      time: expect.stringMatching(/^20.*Z$/),
      duration_ms: expect.any(Number),
    });
  expect(sandbox.read(log)).not.toContain('PRIVATE');
  if (process.platform !== 'win32') expect(fs.statSync(sandbox.path(log)).mode & 0o777).toBe(0o600);
});

test("the log has the guard's own decisions: for one file of several, a line range and a prompt", async () => {
  const sandbox = new Sandbox({ 'a.txt': 'one\n', '.env': '' });
  const client = await connect(sandbox);
  await client.ok('read', { paths: ['a.txt', '.env'] });
  await client.ok('read', { path: 'a.txt:1-1' });
  await client.mcp.getPrompt({ name: 'explain_file', arguments: { path: 'a.txt' } });
  await client.ok('mkdir', { path: 'flushes' });
  const [a, env] = [sandbox.path('a.txt'), sandbox.path('.env')];
  expect(entriesOf(sandbox).slice(0, 3)).toMatchObject([
    {
      tool: 'read',
      paths: [a, env],
      denied: [env],
      decision: 'denied',
      reason: expect.stringContaining('built-in protection'),
    },
    { tool: 'read', paths: [a], decision: 'allowed' },
    { tool: 'prompts/get', command: 'explain_file', paths: [a, sandbox.root], decision: 'allowed' },
  ]);
});

test('a full log is rotated, and the oldest file goes', async () => {
  const old = Array.from({ length: 8 }, (_, day) => `audit-2020-01-0${day + 1}T000000.000Z-1.jsonl`);
  const sandbox = new Sandbox({ 'a.txt': '', [log]: '\n'.repeat(8 * 2 ** 20 - 1) });
  sandbox.write(Object.fromEntries(old.map((name) => [`../state/audit/${name}`, ''])));
  const client = await connect(sandbox);
  await client.ok('write', { path: 'first.txt', content: '' });
  await client.ok('read', { path: 'a.txt' });
  await eventually(() => expect(entriesOf(sandbox)).toMatchObject([{ tool: 'read' }]));
  const names = fs.readdirSync(sandbox.path('../state/audit')).toSorted();
  expect(names).toEqual([...old.slice(1), expect.stringMatching(/^audit-/), 'audit.jsonl']);
  expect(sandbox.read(`../state/audit/${names[7]}`).slice(-300)).toContain('first.txt');
});

test('reading works when the state folder cannot be written, with one warning', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'hello', '../file': '' });
  const client = await connect(sandbox, { env: { SCOPEFS_STATE_DIR: sandbox.path('../file/state') } });
  await client.ok('read', { path: 'a.txt' });
  await eventually(() => expect(client.stderr).toContain('not logged'));
  expect((await client.ok('read', { path: 'a.txt' })).text).toContain('hello');
  await client.mcp.close();
  expect(client.stderr.match(/not logged/g)).toHaveLength(1);
});

test('past its rate limit a client is told when to retry, for tools, resources and prompts', async () => {
  const sandbox = new Sandbox({ 'a.txt': '' });
  const clients = [{ client_id: 'ann', permissions: { read: ['/*'] }, rate_limit: { per_minute: 2 } }];
  const client = await connect(sandbox, { args: ['--permissions', sandbox.permissions({}, { clients })] });
  await client.ok('read', { path: 'a.txt' });
  await client.mcp.listResources();
  const { error } = await client.call('read', { path: 'a.txt' });
  expect(error).toMatchObject({
    code: 'rate_limit_exceeded',
    message: expect.stringMatching(/Try again in \d+ seconds/),
  });
  expect(error.details.retry_after_ms).toBeGreaterThan(0);
  expect(error.details.retry_after_ms).toBeLessThanOrEqual(60_000);
  const uri = pathToFileURL(sandbox.path('a.txt')).href;
  await expect(client.mcp.readResource({ uri })).rejects.toThrow('rate_limit_exceeded');
  const { name } = (await client.mcp.listPrompts()).prompts[0]!;
  await expect(client.mcp.getPrompt({ name })).rejects.toThrow('rate_limit_exceeded');
});

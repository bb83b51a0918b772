import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { limits } from '../../src/base/limits.ts';
import { Feed } from '../../src/catalog/feed.ts';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { connectWith, followChanges, sources } from './support.ts';

/** Lets the file system's clock tick, so that two changes have different times. */
const tick = () => sleep(30);

describe.each(Object.entries(sources))('with %s', (_, source) => {
  test('a wait ends with the first visible change, and holds up no other call', async () => {
    const sandbox = new Sandbox({ 'src/a': '', 'hidden/': '' });
    const client = await connectWith(source, sandbox, { args: ['--deny', 'hidden'] });
    const { cursor } = (await client.ok('changes')).data;
    const waiting = client.ok('changes', { cursor, wait_ms: 50_000 });
    sandbox.write({ 'hidden/x': '' });
    await client.ok('list', { glob: '*' });
    await client.ok('write', { path: 'src/b', content: '' });
    expect((await waiting).data.changes).toMatchObject([
      { path: sandbox.path('src/b'), change_type: 'created', by: 'local' },
    ]);

    const next = client.ok('changes', { cursor: (await client.ok('changes')).data.cursor, wait_ms: 50_000 });
    await client.ok('changes');
    sandbox.write({ 'src/a': 'new' });
    expect((await next).text).toMatch(/^modified src\/a\t\d{4}-\S+Z\ncursor: \w+$/);
  });

  test('a change names the client that made it, in any process', async () => {
    const sandbox = new Sandbox({ 'old/deep/a': '', 'trash/b': '', mine: '', theirs: '' });
    const all = { read: ['/*'], write: ['/*'] };
    const file = sandbox.permissions({ reader: all, writer: all });
    const as = (id: string) => connectWith(source, sandbox, { args: ['--permissions', file, '--client', id] });
    const [reader, writer] = await Promise.all([as('reader'), as('writer')]);
    await tick();
    const changes = await followChanges(reader, sandbox);

    await writer.ok('write', { path: 'new/file', content: '' });
    await writer.ok('move', { source: 'old', destination: 'moved' });
    await writer.ok('delete', { path: 'trash', recursive: true });
    await writer.ok('write', { path: 'theirs', content: '1', overwrite: true });
    await reader.ok('write', { path: 'mine', content: '1', overwrite: true });
    await tick();
    sandbox.write({ theirs: '2', 'new/outside': '' });
    expect(await changes()).toEqual([
      'created moved/ by writer',
      'created moved/deep/ by writer',
      'created moved/deep/a by writer',
      'created new/ by writer',
      'created new/file by writer',
      'created new/outside',
      'deleted old/ by writer',
      'deleted old/deep/ by writer',
      'deleted old/deep/a by writer',
      'deleted trash/ by writer',
      'deleted trash/b by writer',
      'modified mine by reader',
      'modified theirs',
    ]);
  });
});

test('the changes of one path add up, and a cursor can be used again', async () => {
  const sandbox = new Sandbox({ replaced: '', edited: '' });
  const client = await connect(sandbox);
  const changes = await followChanges(client, sandbox);
  const { cursor } = (await client.ok('changes')).data;
  sandbox.write({ brief: '', grown: '', edited: '1' });
  fs.rmSync(sandbox.path('replaced'));
  await client.ok('changes');
  sandbox.write({ replaced: '', grown: 'more' });
  for (const name of ['brief', 'edited']) fs.rmSync(sandbox.path(name));
  expect(await changes()).toEqual(['created grown', 'deleted edited', 'modified replaced']);
  for (let again = 0; again < 2; again++) expect((await client.ok('changes', { cursor })).data.changes).toHaveLength(3);
});

test('nothing unreadable is named, and nothing ignored unless asked for', async () => {
  const sandbox = new Sandbox({
    '.gitignore': 'dist/\n*.log',
    'dist/js/a': '',
    'src/': '',
    'private/': '',
    'was.tmp': '',
  });
  const client = await connect(sandbox, { args: ['--deny', 'private'] });
  const [all, dist, log, src] = await Promise.all(
    [undefined, 'dist', 'run.log', 'src'].map((path) => followChanges(client, sandbox, { path })),
  );
  sandbox.write({ 'private/a': '', '.env': '', 'dist/js/a': '1', 'run.log': '', 'src/b': '', 'src/c.log': '' });
  fs.appendFileSync(sandbox.path('.gitignore'), '\n*.tmp');
  expect(await all!()).toEqual(['created src/b', 'modified .gitignore']);
  expect(await dist!()).toEqual(['modified dist/js/a']);
  expect(await log!()).toEqual(['created run.log']);
  expect(await src!()).toEqual(['created src/b']);
  await client.fails('permission_denied', 'changes', { path: 'private' });
});

test('many changes come in pages that fit, with none lost', async () => {
  const sandbox = new Sandbox();
  const client = await connect(sandbox, { args: ['--max-reply-bytes', '2000'] });
  const { cursor } = (await client.ok('changes')).data;
  const changes = await followChanges(client, sandbox);
  const names = Array.from({ length: 60 }, (_, index) => `${'긴'.repeat(30)}${index}`);
  sandbox.write(Object.fromEntries(names.map((name) => [name, ''])));
  expect((await client.ok('changes', { cursor })).text).toMatch(/^\[cut: there are more changes[^]*\ncursor: \w+$/);
  expect(await changes()).toEqual(names.map((name) => `created ${name}`).toSorted());
});

test('a cursor that cannot be served gets reset, and a new one', async () => {
  const sandbox = new Sandbox({ '.gitignore': 'dist/', 'dist/a': '' });
  const [client, other] = await Promise.all([connect(sandbox), connect(sandbox)]);
  const { cursor } = (await client.ok('changes')).data;
  const reset = await other.ok('changes', { cursor, wait_ms: 50_000 });
  expect(reset.data).toMatchObject({ changes: [], reset: true });
  expect(reset.text).toMatch(/^reset: /);
  expect((await other.ok('changes', { cursor: reset.data.cursor })).data.reset).toBeUndefined();
  // Nobody was following this folder when the cursor was given.
  expect((await client.ok('changes', { cursor, path: 'dist' })).data.reset).toBe(true);
});

test('a feed that has dropped changes says so, and never leaves a gap', () => {
  let publish!: (changes: object[]) => void;
  const feed = new Feed({ observe: (observer: typeof publish) => (publish = observer) } as any);
  const marks = [feed.end];
  for (let batch = 0; batch < 2; batch++) {
    publish(Array.from({ length: limits.feedChanges }, () => ({ path: `batch ${batch}` })));
    marks.push(feed.end);
  }
  expect(marks.map((mark) => feed.since(mark)?.length)).toEqual([undefined, limits.feedChanges, 0]);
  expect(feed.since(marks[1])![0]!.path).toBe('batch 1');
});

test('a wait ends when its time is up, or the input is', async () => {
  const sandbox = new Sandbox();
  expect((await (await connect(sandbox)).ok('changes', { wait_ms: 20 })).text).toMatch(/^Nothing has changed/);
  const request = {
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'changes', arguments: { wait_ms: 200_000 } },
  };
  const { status, stdout } = sandbox.run([], JSON.stringify(request));
  expect([status, JSON.parse(stdout).result.isError]).toEqual([0, undefined]);
});

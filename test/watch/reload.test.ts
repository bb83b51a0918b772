import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { connect, eras } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { eventually, Inbox, listAll } from './support.ts';

const tree = { 'a/1': '', 'b/2': '' };

test('a call just after a save has the new rights', async () => {
  const sandbox = new Sandbox(tree);
  const client = await connect(sandbox, { args: ['--permissions', sandbox.permissions({ me: { read: ['a'] } })] });
  for (let round = 0; round < 20; round++) {
    const [open, closed] = round % 2 ? ['a', 'b'] : ['b', 'a'];
    sandbox.permissions({ me: { read: [open] } });
    await client.fails('permission_denied', 'list', { path: closed });
    expect(await listAll(client, sandbox, { glob: '[12]' })).toEqual([open === 'a' ? 'a/1' : 'b/2']);
  }
});

test.each(eras)('a save is announced with no call to notice it, in the %s era', async (era) => {
  const sandbox = new Sandbox(tree);
  const file = sandbox.permissions({ me: { read: ['a', 'b'], write: ['a'] } });
  const client = await connect(sandbox, { era, args: ['--permissions', file] });
  const inbox = new Inbox(client, era);
  const [a, b] = ['a/1', 'b/2'].map((path) => pathToFileURL(sandbox.path(path)).href);
  const toolNames = async () => (await client.mcp.listTools()).tools.map((tool) => tool.name);
  await inbox.subscribeToLists();
  await inbox.subscribe(a!, b!);
  expect(await toolNames()).toContain('write');

  // As an editor saves it.
  const before = fs.readFileSync(file, 'utf8');
  sandbox.write({
    '../saved': JSON.stringify({ ...JSON.parse(before), clients: [{ client_id: 'me', permissions: { read: ['a'] } }] }),
  });
  fs.renameSync(sandbox.path('../saved'), file);
  await inbox.hears('tools', 'resources');
  expect(await toolNames()).not.toContain('write');
  sandbox.write({ 'a/1': 'new', 'b/2': 'new' });
  expect(new Set(await inbox.all())).toEqual(new Set([a]));

  fs.writeFileSync(file, before);
  await inbox.hears('tools', b!);
  sandbox.write({ 'b/2': 'newer' });
  await inbox.hears(b!);
});

test('cursors, waits and undo ids obey the new rights', async () => {
  const sandbox = new Sandbox(tree);
  const client = await connect(sandbox, {
    args: ['--permissions', sandbox.permissions({ me: { read: ['a', 'b'], write: ['b'] } })],
  });
  const { undo_id } = (await client.ok('write', { path: 'b/3', content: '' })).data;
  const { next_cursor } = (await client.ok('list', { path: 'b', limit: 1 })).data;
  const { cursor } = (await client.ok('changes')).data;
  const waiting = client.ok('changes', { cursor, wait_ms: 50_000 });
  await client.ok('changes');

  sandbox.write({ '../next': fs.readFileSync(sandbox.path('../permissions.json'), 'utf8').replaceAll('"b"', '"a"') });
  fs.renameSync(sandbox.path('../next'), sandbox.path('../permissions.json'));
  sandbox.write({ 'b/4': '' });
  expect((await waiting).data).toMatchObject({ changes: [], reset: true });
  expect((await client.ok('changes', { cursor })).data).toMatchObject({ changes: [], reset: true });
  await client.fails('invalid_request', 'list', { cursor: next_cursor });
  await client.fails('permission_denied', 'undo', { undo_id });
});

test('a broken or missing file denies everything, saying why, until it is mended', async () => {
  const sandbox = new Sandbox(tree);
  const file = sandbox.permissions({ me: { read: ['a'] } });
  const client = await connect(sandbox, { args: ['--permissions', file] });
  const inbox = new Inbox(client);
  const uri = pathToFileURL(sandbox.path('a/1')).href;
  await inbox.subscribe(uri);
  const breakages: [() => unknown, string][] = [
    [() => fs.writeFileSync(file, '{\n"version": 1,\n"rots": []}'), 'rots'],
    [() => fs.rmSync(file), 'does not exist'],
    [() => sandbox.permissions({ you: { read: ['a'] }, they: { read: ['a'] } }), 'several clients'],
  ];
  for (const [breakIt, cause] of breakages) {
    breakIt();
    expect(await client.fails('permission_denied', 'list')).toContain(cause);
    await expect(client.mcp.readResource({ uri })).rejects.toThrow(cause);
    await eventually(() => expect(client.stderr).toContain(cause));
    sandbox.write({ 'a/1': cause });
  }
  expect(await inbox.all()).toEqual([]);
  sandbox.permissions({ me: { read: ['a'] } });
  expect(await listAll(client, sandbox, { path: 'a' })).toEqual(['a/1']);
  await inbox.hears(uri);
});

test('a client that is removed from the file is not told of the others', async () => {
  const sandbox = new Sandbox(tree);
  const client = await connect(sandbox, {
    args: ['--permissions', sandbox.permissions({ me: { read: ['a'] } }), '--client', 'me'],
  });
  sandbox.permissions({ colleague: { read: ['a'] } });
  expect(await client.fails('permission_denied', 'list')).toMatch(/file\. It has no entry for this client\.$/);
});

import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

test('undos follow one another, after a restart too, and can themselves be undone', async () => {
  const box = new Sandbox({ file: '1' });
  const first = await connect(box);
  const ids: string[] = [];
  for (const content of ['2', '3'])
    ids.push((await first.ok('write', { path: 'file', content, overwrite: true })).data.undo_id);
  await first.mcp.close();

  const client = await connect(box);
  expect((await client.ok('undo')).data.changes.map((change: any) => change.undo_id)).toEqual(ids.toReversed());
  expect(await client.fails('conflict', 'undo', { undo_id: ids[0] })).toContain(`later write first: ${ids[1]}`);
  expect((await client.ok('undo', { undo_id: ids[1], dry_run: true })).data.files).toEqual([
    { path: box.path('file'), action: 'restored' },
  ]);
  expect(box.read('file')).toBe('3');
  await client.ok('undo', { undo_id: ids[1] });
  const { data } = await client.ok('undo', { undo_id: ids[0] });
  expect(box.read('file')).toBe('1');
  expect(await client.fails('conflict', 'undo', { undo_id: ids[0] })).toContain('undone already');
  await client.ok('undo', { undo_id: data.undo_id });
  expect(box.read('file')).toBe('2');
});

test('a later change by anyone stops an undo whole', async () => {
  const box = new Sandbox({ a: 'old', b: 'old', gone: 'old', 'tree/x': 'old' });
  const client = await connect(box);
  const changes = [
    await client.ok('edit', { edits: [{ paths: ['a', 'b'], old_text: 'old', new_text: 'new' }] }),
    await client.ok('delete', { path: 'gone' }),
    await client.ok('copy', { source: 'tree', destination: 'twin' }),
    await client.ok('move', { source: 'tree', destination: 'moved' }),
  ];
  box.write({ b: 'NEW', gone: 'again', 'twin/mine': 'work', 'moved/x': 'OLD' });
  const before = box.snapshot();
  for (const { data } of changes) await client.fails('conflict', 'undo', { undo_id: data.undo_id });
  expect(box.snapshot()).toEqual(before);
});

test('undoing a write keeps a new folder that others have used since', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  const { data } = await client.ok('write', { path: 'new/deep/a', content: 'a' });
  box.write({ 'new/b': 'b' });
  await client.ok('undo', { undo_id: data.undo_id });
  expect(Object.keys(box.snapshot())).toEqual(['new/', 'new/b']);
});

test("an undo id is its client's alone, and obeys today's scope", async () => {
  const box = new Sandbox({ 'docs/plan': 'old' });
  const all = { read: ['*'], write: ['*'] };
  const as = (name: string) =>
    connect(box, { args: ['--permissions', box.path('../permissions.json'), '--client', name] });
  box.permissions({ one: all, two: all });
  const { undo_id } = (await (await as('one')).ok('write', { path: 'docs/plan', content: 'new', overwrite: true }))
    .data;
  const two = await as('two');
  await two.fails('invalid_request', 'undo', { undo_id });
  await two.fails('invalid_request', 'undo', { undo_id: `../history/${undo_id}` });
  expect((await two.ok('undo')).data.changes).toEqual([]);

  box.permissions({ one: { read: ['*'], write: ['notes'] } });
  await (await as('one')).fails('permission_denied', 'undo', { undo_id });
  box.permissions({ one: { ...all, deny: ['docs'] } });
  const narrowed = await as('one');
  expect(await narrowed.fails('permission_denied', 'undo', { undo_id })).not.toContain('plan');
  expect((await narrowed.ok('undo')).text).not.toContain('plan');

  expect(box.run(['undo']).stdout).toContain(undo_id);
  expect(box.run(['undo', undo_id])).toMatchObject({ status: 0, stdout: expect.stringContaining('restored') });
  expect(box.read('docs/plan')).toBe('old');
});

test('a change too large to journal needs a confirmation, and gets no undo id', async () => {
  const box = new Sandbox({ huge: '' });
  fs.truncateSync(box.path('huge'), 300 * 2 ** 20);
  expect(await (await connect(box)).fails('confirmation_required', 'delete', { path: 'huge' })).toContain('--yes');
  expect(box.exists('huge')).toBe(true);
  const { data, text } = await (await connect(box, { answer: () => 'accept' })).ok('delete', { path: 'huge' });
  expect([box.snapshot(), data.undo_id, text]).toEqual([{}, undefined, expect.stringContaining('cannot be undone')]);
});

test('following the hints of a conflict leads back to the first change', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  const ids: string[] = [];
  for (const content of ['1', '2', '3'])
    ids.push((await client.ok('write', { path: 'f', content, overwrite: true })).data.undo_id);
  for (const next of [ids[2], ids[1]]) {
    expect(await client.fails('conflict', 'undo', { undo_id: ids[0] })).toContain(`write first: ${next}`);
    await client.ok('undo', { undo_id: next });
  }
  await client.ok('undo', { undo_id: ids[0] });
  expect(await client.fails('conflict', 'undo', { undo_id: ids[0] })).toContain('undone already');
});

test('a copy outlasts its undo if the original is lost outside the journal, and only then', async () => {
  const box = new Sandbox({ 'd/a': 'a', 'd/b': 'b', c: 'c', taken: 'old' });
  const client = await connect(box);
  const before = box.snapshot();
  const copy = async (source: string, destination: string) =>
    (await client.ok('copy', { source, destination, overwrite: true })).data.undo_id;
  const since = await copy('d', 'e');
  await client.ok('delete', { path: 'd/a' });
  await client.ok('undo', { since });
  expect(box.snapshot()).toEqual(before);

  const [folder, file] = [await copy('d', 'new/e'), await copy('c', 'taken')];
  fs.truncateSync(box.path('d/b'));
  fs.rmSync(box.path('c'));
  expect((await client.ok('undo', { undo_id: folder })).text).toContain('new/e/b may be the only copy');
  expect([fs.readdirSync(box.path('new/e')), box.read('new/e/b')]).toEqual([['b'], 'b']);
  await client.fails('confirmation_required', 'undo', { undo_id: file });
  expect(box.read('taken')).toBe('c');
});

test('an undo that removes only folders is listed, and can be redone', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  const since = (await client.ok('write', { path: 'a/b/f', content: 'f' })).data.undo_id;
  await client.ok('delete', { path: 'a/b/f' });
  const before = box.snapshot();
  const { undo_id, files } = (await client.ok('undo', { since })).data;
  expect([box.snapshot(), files]).toEqual([{}, [{ path: box.path('a'), action: 'removed' }]]);
  expect((await client.ok('undo')).text).toContain('(undone)');
  await client.ok('undo', { undo_id });
  expect(box.snapshot()).toEqual(before);
});

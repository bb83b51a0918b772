import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../support/client.ts';
import { given, needs } from '../support/needs.ts';
import { modeOf, Sandbox } from '../support/sandbox.ts';

function withTree() {
  const box = new Sandbox({
    'tree/a.sh': 'a',
    'tree/deep/b': Buffer.of(0, 255),
    'tree/empty/': '',
    ...given('symbolic links', { 'tree/link': { link: '../../nowhere' } }),
    other: 'other',
  });
  fs.chmodSync(box.path('tree/a.sh'), 0o751);
  fs.chmodSync(box.path('tree/deep'), 0o750);
  return box;
}

const renamed = (snapshot: object, from: string, to: string) =>
  Object.fromEntries(Object.entries(snapshot).map(([name, value]) => [name.replace(from, to), value]));

test('move, copy and delete carry content, modes and links, and each can be undone', async () => {
  const box = withTree();
  const client = await connect(box);
  const [start, tree] = [box.snapshot(), box.snapshot('tree')];
  const ids = [(await client.ok('copy', { source: 'tree', destination: 'new/copy' })).data.undo_id];
  expect(box.snapshot('new/copy')).toEqual(renamed(tree, 'tree', 'new/copy'));
  ids.push((await client.ok('move', { source: 'tree', destination: 'far/away' })).data.undo_id);
  expect([box.snapshot('far/away'), box.exists('tree')]).toEqual([renamed(tree, 'tree', 'far/away'), false]);
  ids.push((await client.ok('move', { source: 'far/away/a.sh', destination: 'other', overwrite: true })).data.undo_id);
  ids.push((await client.ok('copy', { source: 'far/away', destination: 'new/copy', overwrite: true })).data.undo_id);
  expect(box.exists('new/copy/a.sh')).toBe(false);
  expect(await client.fails('invalid_request', 'delete', { path: 'far' })).toContain('`recursive`');
  ids.push((await client.ok('delete', { path: 'far', recursive: true })).data.undo_id);
  ids.push((await client.ok('mkdir', { path: 'x/y' })).data.undo_id);
  expect((await client.ok('mkdir', { path: 'x/y' })).data.created).toBe(false);
  for (const undo_id of ids.toReversed()) await client.ok('undo', { undo_id });
  expect(box.snapshot()).toEqual(start);
});

test('nothing is replaced unasked, moved into itself, or mistaken for "into that folder"', async () => {
  const box = withTree();
  const client = await connect(box);
  const start = box.snapshot();
  for (const tool of ['move', 'copy']) {
    await client.fails('already_exists', tool, { source: 'tree/a.sh', destination: 'other' });
    expect(
      await client.fails('already_exists', tool, { source: 'other', destination: 'tree', overwrite: true }),
    ).toContain('tree/other');
    await client.fails('already_exists', tool, { source: 'tree/deep', destination: 'tree', overwrite: true });
    await client.fails('invalid_request', tool, { source: 'tree', destination: 'tree/deep/in' });
    await client.fails('invalid_request', tool, { source: 'other', destination: './other', overwrite: true });
    await client.fails('file_not_found', tool, { source: 'missing', destination: 'x/y' });
  }
  await client.fails('already_exists', 'mkdir', { path: 'other' });
  await client.fails('permission_denied', 'delete', { path: '.', recursive: true });
  expect(box.snapshot()).toEqual(start);
});

test('a destination that ends in / is a folder to put the source in', async () => {
  const box = new Sandbox({ a: 'a', b: 'b', 'old/c': 'c' });
  const client = await connect(box);
  await client.ok('move', { source: 'a', destination: 'archive/' });
  await client.ok('copy', { source: 'b', destination: 'archive/' });
  await client.ok('move', { source: 'old', destination: 'new/' });
  await client.ok('move', { source: 'new', destination: 'archive/' });
  await client.fails('invalid_request', 'copy', { source: 'archive/a', destination: 'b/', overwrite: true });
  expect(Object.keys(box.snapshot())).toEqual([
    'archive/',
    'archive/a',
    'archive/b',
    'archive/new/',
    'archive/new/c',
    'b',
  ]);
});

test('a file copied over another keeps its mode and its link, and none is moved onto itself', async () => {
  const box = new Sandbox({ a: 'new', private: 'old', link: { link: 'private' } });
  fs.chmodSync(box.path('private'), 0o600);
  fs.linkSync(box.path('a'), box.path('twin'));
  const client = await connect(box);
  await client.ok('copy', { source: 'a', destination: 'link', overwrite: true });
  await client.fails('invalid_request', 'move', { source: 'a', destination: 'twin', overwrite: true });
  await client.fails('invalid_request', 'move', { source: 'link', destination: 'private', overwrite: true });
  expect(box.snapshot()).toMatchObject({ private: `${modeOf('600')} new`, link: '-> private' });
});

test('a move that overwrote can be undone and redone, again and again', async () => {
  const box = new Sandbox({ a: 'A', b: 'B' });
  const client = await connect(box);
  const states = [box.snapshot()];
  let { undo_id } = (await client.ok('move', { source: 'a', destination: 'b', overwrite: true })).data;
  states.push(box.snapshot());
  for (let round = 0; round < 4; round++) {
    ({ undo_id } = (await client.ok('undo', { undo_id })).data);
    expect(box.snapshot()).toEqual(states[round % 2]);
  }
});

test('deleting or moving a link leaves what it leads to', async () => {
  const box = new Sandbox({
    '../outside/file': 'kept',
    out: { link: '../outside' },
    'folder/out': { link: '../../outside' },
  });
  const client = await connect(box);
  await client.ok('move', { source: 'out', destination: 'renamed' });
  await client.ok('delete', { path: 'renamed', recursive: true });
  await client.ok('delete', { path: 'folder', recursive: true });
  expect([box.snapshot(), box.read('../outside/file')]).toEqual([{}, 'kept']);
});

const otherDevice = '/dev/shm';
test('moves a tree to a root on another device, and back', async () => {
  needs('a second disk');
  const box = withTree();
  const second = fs.mkdtempSync(path.join(otherDevice, 'scopefs-'));
  onTestFinished(() => fs.rmSync(second, { recursive: true }));
  const client = await connect(box, { args: [box.root, second] });
  const [start, tree] = [box.snapshot(), box.snapshot('tree')];
  const { data } = await client.ok('move', { source: 'tree', destination: `${second}/tree` });
  expect([box.snapshot(`${second}/tree`), box.exists('tree')]).toEqual([
    renamed(tree, 'tree', `${second}/tree`),
    false,
  ]);
  await client.ok('undo', { undo_id: data.undo_id });
  expect([box.snapshot(), fs.readdirSync(second)]).toEqual([start, []]);
});

test('a tree that holds anything out of reach is refused whole, without naming it', async () => {
  const bare = { 'bare/store/HEAD': 'ref: refs/heads/main\n', 'bare/store/objects/': '', 'bare/store/refs/': '' };
  const box = new Sandbox({
    'a/ok': '',
    'a/deep/hidden-name.secret': '',
    'repo/.git/config': '',
    'free/notes/x': '',
    ...bare,
  });
  const client = await connect(box, { args: ['--deny', '*.secret', '--deny', 'locked/notes'], answer: () => 'accept' });
  const start = box.snapshot();
  const texts = [
    await client.fails('permission_denied', 'move', { source: 'a', destination: 'b' }),
    await client.fails('permission_denied', 'delete', { path: 'a', recursive: true }),
  ];
  for (const source of ['a', 'repo', 'bare'])
    texts.push(await client.fails('permission_denied', 'copy', { source, destination: 'b' }));
  expect(texts.join()).not.toMatch(/hidden-name|store/);
  await client.fails('permission_denied', 'move', { source: 'free', destination: 'locked' });
  expect([box.snapshot(), client.questions]).toEqual([start, []]);
});

test('a protected file moves with its folder only if it stays protected, and is deleted only after a confirmation', async () => {
  const box = new Sandbox({
    'app/.env': 'SECRET',
    'app/.claude/settings.json': '{}',
    'mine/settings.json': 'evil',
    shortcut: { link: 'mine' },
  });
  const client = await connect(box, { answer: () => 'accept' });
  const moved = await client.ok('move', { source: 'app', destination: 'away' });
  await client.ok('undo', { undo_id: moved.data.undo_id });
  await client.ok('move', { source: 'app', destination: 'site' });
  await client.fails('permission_denied', 'move', { source: 'site/.env', destination: 'site/env.txt' });
  await client.fails('permission_denied', 'copy', { source: 'site', destination: 'twin' });
  const unasked = await connect(box);
  await unasked.fails('confirmation_required', 'move', { source: 'site/.claude', destination: 'site/plain' });
  await unasked.fails('confirmation_required', 'move', { source: 'mine', destination: '.claude' });
  await client.fails('permission_denied', 'move', { source: 'shortcut', destination: '.claude' });
  await client.fails('permission_denied', 'delete', { path: 'site/.env' });
  expect(client.questions).toEqual([]);

  const { data } = await client.ok('delete', { path: 'site', recursive: true });
  expect([box.exists('site'), client.questions.length]).toEqual([false, 1]);
  const undone = await client.ok('undo', { undo_id: data.undo_id });
  expect([box.read('site/.env'), client.questions.length]).toEqual(['SECRET', 2]);
  expect(undone.text).not.toMatch(/\.env|SECRET/);
});

test('no tool can make a git directory, in one step or several', async () => {
  const box = new Sandbox({ 'x/objects/': '', 'x/refs/': '', 'y/HEAD': '', 'y/refs/': '', spare: '' });
  const client = await connect(box);
  await client.fails('permission_denied', 'write', { path: 'x/HEAD', content: 'ref: refs/heads/main\n' });
  await client.fails('permission_denied', 'move', { source: 'spare', destination: 'x/HEAD' });
  await client.fails('permission_denied', 'write', { path: 'y/objects/pack/a', content: '' });
  await client.fails('permission_denied', 'mkdir', { path: 'z/.git' });
  await client.fails('permission_denied', 'write', { path: 'z/.GIT', content: 'gitdir: ../x' });
  const patch = ['HEAD', 'objects/a', 'refs/a']
    .map((name) => `--- /dev/null\n+++ b/w/${name}\n@@ -0,0 +1 @@\n+x\n`)
    .join('');
  await client.fails('permission_denied', 'edit', { patch });
  await client.ok('write', { path: 'src/objects/HEAD', content: 'an ordinary file' });
});

import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { commit, git, refused, words } from './support.ts';

function addSubmodule(sandbox: Sandbox, folder: string) {
  sandbox.write({ [`${folder}/l.txt`]: 'l' });
  for (const line of ['init', 'add .', 'commit -m One']) sandbox.git('-C', folder, ...words(line));
  sandbox.git('-C', `${folder}/..`, 'add', '.');
  sandbox.git('-C', `${folder}/..`, 'commit', '-m', 'Submodule');
  sandbox.write({ [`${folder}/new.txt`]: 'work' });
}

test('undo does not overwrite what has been staged since', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'a' }).commitAll();
  const stage = (content: string) => (sandbox.write({ 'a.txt': content }), sandbox.git('add', '.'));
  const client = await connect(sandbox);
  stage('one');
  const { undo_id } = (await git(client, 'reset')).data;
  stage('only staged');
  sandbox.write({ 'a.txt': 'three' });
  expect(await client.fails('conflict', 'undo', { undo_id })).toContain('a.txt has been staged');
  expect(sandbox.git('show', ':a.txt')).toBe('only staged');

  // This command leaves the index alone, and so does its undo.
  const restored = (await git(client, 'restore .')).data;
  sandbox.git('reset');
  await client.ok('undo', { undo_id: restored.undo_id });
  expect([sandbox.read('a.txt'), sandbox.git('show', ':a.txt')]).toEqual(['three', 'a']);
});

test('a checkout does not put a link in the place of a submodule that is checked out', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'a' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  commit(sandbox, 'Link', { lib: { link: 'a.txt' } });
  sandbox.git('switch', 'main');
  addSubmodule(sandbox, 'lib');
  const client = await connect(sandbox);
  for (const line of ['switch side', 'reset --hard side', 'restore -s side lib'])
    await refused(client, 'permission_denied', line);
  await git(client, 'switch --detach HEAD~');
  expect(sandbox.read('lib/new.txt')).toBe('work');
});

test('worktree remove loses nothing that status is blind to', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'a' }).commitAll();
  for (const name of ['skipped', 'staged', 'nested']) sandbox.git('worktree', 'add', name);
  sandbox.git('-C', 'skipped', 'update-index', '--skip-worktree', 'a.txt');
  sandbox.write({ 'skipped/a.txt': 'local', 'staged/a.txt': 'only staged' });
  sandbox.git('-C', 'staged', 'add', '.');
  sandbox.write({ 'staged/a.txt': 'a' });
  addSubmodule(sandbox, 'nested/lib');
  const client = await connect(sandbox);
  await client.ok('undo', { undo_id: (await git(client, 'worktree remove skipped')).data.undo_id });
  expect(sandbox.read('skipped/a.txt')).toBe('local');
  const { undo_id } = (await git(client, 'worktree remove -f staged')).data;
  sandbox.git('prune');
  await client.ok('undo', { undo_id });
  expect(sandbox.git('-C', 'staged', 'show', ':a.txt')).toBe('only staged');
  await refused(await connect(sandbox, { args: ['.', 'staged'] }), 'permission_denied', 'worktree remove -f staged');
  await refused(client, 'permission_denied', 'worktree remove -f nested');
});

test('a protected file that is only intended to be added is not discarded', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'a' }).commitAll();
  sandbox.write({ '.env': 'token' });
  sandbox.git('add', '-N', '.');
  const client = await connect(sandbox);
  for (const line of ['restore .', 'reset --hard']) await refused(client, 'permission_denied', line);
  expect(sandbox.read('.env')).toBe('token');
});

test('add succeeds when it skips a tracked file in an ignored folder', async () => {
  const skipped = { 'dist/k.pem': 'a', 'é[1]/.env': 'a', '.env': 'a' };
  const sandbox = new Sandbox({ ...skipped, 'src/a.txt': 'a' }).commitAll();
  sandbox.write({ ...Object.fromEntries(Object.keys(skipped).map((name) => [name, 'b'])), 'src/a.txt': 'b' });
  sandbox.write({ '.git/info/exclude': 'dist\n' });
  await git(await connect(sandbox), 'add -A :/');
  expect(sandbox.git('diff', '--cached', '--name-only')).toBe('src/a.txt\n');
});

test('undoing an undo puts the index back too', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'a' }).commitAll();
  sandbox.write({ 'a.txt': 'staged' });
  sandbox.git('add', '.');
  const client = await connect(sandbox);
  let { undo_id } = (await git(client, 'reset --hard')).data;
  for (const status of ['M  a.txt\n', '', 'M  a.txt\n']) {
    ({ undo_id } = (await client.ok('undo', { undo_id })).data);
    expect(sandbox.git('status', '-s')).toBe(status);
  }
});

test('giving up a rebase journals an edit that git was told not to watch', async () => {
  const sandbox = new Sandbox({ a: 'a', local: 'committed' }).commitAll();
  sandbox.git('branch', 'side');
  commit(sandbox, 'Main', { a: 'main' });
  sandbox.git('switch', 'side');
  commit(sandbox, 'Side', { a: 'side' });
  sandbox.git('update-index', '--assume-unchanged', 'local');
  sandbox.write({ local: 'mine' });
  expect(() => sandbox.git('rebase', 'main')).toThrow();
  const client = await connect(sandbox);
  await client.ok('undo', { undo_id: (await git(client, 'rebase --abort')).data.undo_id });
  expect(sandbox.read('local')).toBe('mine');
});

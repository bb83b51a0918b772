import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { commit, git, realGit, refused, words } from './support.ts';

test('git removes no root', async () => {
  const sandbox = new Sandbox({ a: 'a' }).commitAll();
  sandbox.git('worktree', 'add', '../linked');
  sandbox.write({ 'notes/today': 'new' });
  const client = await connect(sandbox, { args: ['.', 'notes', '../linked'] });
  const lines = ['stash -u', 'clean -fd', 'worktree remove ../linked'];
  for (const line of lines) expect(await refused(client, 'permission_denied', line), line).toContain('is a root');
  expect([sandbox.read('notes/today'), sandbox.read('../linked/a')]).toEqual(['new', 'a']);

  sandbox.git('worktree', 'move', '../linked', 'linked');
  const plain = await connect(sandbox);
  for (const line of ['worktree remove linked', 'clean -fd']) await git(plain, line);
  expect([sandbox.exists('notes'), sandbox.exists('linked')]).toEqual([false, false]);
});

test("a diff against the empty tree, and a patch from a branch with no commit, are git's own", async () => {
  const sandbox = new Sandbox({ a: 'a\n' }).commitAll();
  sandbox.git('switch', '--orphan', 'lone');
  const client = await connect(sandbox);
  for (const line of [`diff ${sandbox.git('mktree').trim()} main`, 'format-patch --stdout -1 main'])
    expect((await git(client, line)).data.stdout, line).toBe(sandbox.git(...words(line)));
});

test('with reftable, giving up a cherry-pick is judged and undone', async () => {
  needs('reftable');
  const sandbox = new Sandbox({ a: 'a', 'vault/x': 'old' });
  sandbox.git('init', '--ref-format=reftable');
  sandbox.commitAll().git('switch', '-c', 'side');
  commit(sandbox, 'Side', { a: 'side', 'vault/x': 'new' });
  sandbox.git('switch', 'main');
  commit(sandbox, 'Main', { a: 'main' });
  realGit(sandbox, ['cherry-pick', 'side']);
  const stopped = sandbox.git('status');
  await refused(await connect(sandbox, { args: ['--deny', 'vault'] }), 'permission_denied', 'cherry-pick --abort');
  const client = await connect(sandbox);
  const { data } = await git(client, 'cherry-pick --abort');
  expect(sandbox.read('vault/x')).toBe('old');
  await client.ok('undo', { undo_id: data.undo_id });
  expect([sandbox.git('status'), sandbox.read('vault/x')]).toEqual([stopped, 'new']);
});

test('a branch with no commit can be blamed and committed to by a glob, and add -A refreshes touched files', async () => {
  const sandbox = new Sandbox({ a: 'a\n' }).commitAll();
  const client = await connect(sandbox);
  fs.utimesSync(sandbox.path('a'), 1, 1);
  sandbox.write({ b: 'b\n' });
  await client.ok('execute_git', { args: ['add', '-A'] });
  expect(sandbox.git('diff-files', '--name-only')).toBe('');
  const first = sandbox.git('rev-parse', 'HEAD').trim();
  sandbox.git('checkout', '-q', '--orphan', 'lone');
  const blame = ['blame', '-C', first, '--', 'a'];
  expect((await client.ok('git', { args: blame })).data.stdout).toBe(sandbox.git(...blame));
  await client.ok('execute_git', { args: ['commit', '-i', '-m', 'Lone', 'a*'] });
  expect(sandbox.git('log', '--format=%s')).toBe('Lone\n');
});

test('undo gives back the line endings that a refused merge converted', async () => {
  const sandbox = new Sandbox({ '.gitattributes': 'w text eol=crlf', w: 'w\r\n', a: 'a' }).commitAll();
  sandbox.git('branch', 'other');
  for (const branch of ['other', 'main']) {
    sandbox.git('switch', '-q', branch);
    sandbox.write({ [branch]: branch });
    sandbox.commitAll();
  }
  sandbox.git('rm', '-q', 'w');
  sandbox.write({ w: 'mine\n' });
  const client = await connect(sandbox);
  const { data } = await client.ok('execute_git', { args: ['merge', 'other'] });
  if (data.undo_id) await client.ok('undo', { undo_id: data.undo_id });
  expect([data.exit_code === 0, sandbox.read('w')]).toEqual([false, 'mine\n']);
});

test('a pull that git refuses for local changes refreshes the index, as git does', async () => {
  const sandbox = new Sandbox({ a: 'a', touched: 't' }).commitAll();
  sandbox.write({ a: 'edited' });
  fs.utimesSync(sandbox.path('touched'), 1, 1);
  const { data } = await (await connect(sandbox)).ok('execute_git', { args: ['pull', '--rebase'] });
  expect([data.exit_code, sandbox.git('diff-files', '--name-only')]).toEqual([128, 'a\n']);
});

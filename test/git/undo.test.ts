import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { git, words } from './support.ts';
import { shell, stateOf, untidySandbox } from './untidy.ts';

const collect = `git for-each-ref --format='%(refname)' refs/heads refs/remotes | xargs git reflog expire --expire=now HEAD
rm -f .git/ORIG_HEAD .git/FETCH_HEAD; git -c gc.worktreePruneExpire=never gc -q --prune=now`;

test('each local command is undone after a gc, and made again by undoing that', async () => {
  const sandbox = untidySandbox(() => 1)();
  shell(sandbox, 'git commit -q --allow-empty -m Mine; echo staged > a; git add a; echo edited > a; git add -N loose');
  const client = await connect(sandbox, { args: ['--allow', 'git-network'] });
  const start = stateOf(sandbox);
  for (const line of [
    'commit -am Commit',
    'commit --amend -m Amended',
    'reset --hard v1',
    'branch -D shapes',
    'stash clear',
    'tag -d v1',
    'add -A',
    'fetch --prune',
    'fetch --depth=1 origin main',
    'remote remove origin',
    'worktree remove ../linked',
    'worktree add ../another',
    'worktree prune',
  ]) {
    let { undo_id } = (await git(client, line, 'app')).data;
    const changed = stateOf(sandbox);
    expect(changed, line).not.toEqual(start);
    for (const expected of /commit|reset|worktree/.test(line) ? [start, changed, start] : [start]) {
      shell(sandbox, collect);
      ({ undo_id } = (await client.ok('undo', { undo_id })).data);
      expect(stateOf(sandbox), line).toEqual(expected);
    }
  }
  expect(shell(sandbox, 'git fsck --no-dangling --no-reflogs 2>&1')).toBe('');
}, 180_000);

test('a pull, a rebase and a stop at a conflict are each one undo', async () => {
  const sandbox = untidySandbox(() => 1)();
  shell(sandbox, 'git commit -q --allow-empty -m Mine');
  const client = await connect(sandbox, { args: ['--allow', 'git-network'] });
  const start = stateOf(sandbox);
  for (const line of [
    'pull --rebase',
    'pull --no-rebase',
    'rebase moved',
    'rebase clash',
    'merge clash',
    'cherry-pick clash~1',
  ]) {
    const { data } = await client.ok('execute_git', { args: words(line), cwd: 'app' });
    expect(data.exit_code, line).toBe(Number(line.includes('clash')));
    await client.ok('undo', { undo_id: data.undo_id });
    expect(stateOf(sandbox), line).toEqual(start);
  }
});

test.each([
  ['commit --allow-empty -m One', 'commit --allow-empty -m Later'],
  ['switch -c topic', 'commit --allow-empty -m Later'],
  ['switch --detach', 'commit --allow-empty -m Later'],
  ['commit -am One', 'revert -n HEAD'],
  ['branch topic', 'switch topic'],
  ['branch topic', 'worktree add ../other topic'],
  ['branch -D old', 'branch old'],
  ['stash', 'stash clear'],
  ['config user.name One', 'config user.email later@example.com'],
  ['init fresh', '-C fresh commit --allow-empty -m Later'],
])('undo of %s gives conflict after %s', async (line, later) => {
  const sandbox = new Sandbox({ a: 'a' }).commitAll();
  sandbox.git('branch', 'old');
  sandbox.write({ a: 'edited' });
  const client = await connect(sandbox);
  const { undo_id } = (await git(client, line)).data;
  sandbox.git(...words(later));
  const before = sandbox.snapshot();
  await client.fails('conflict', 'undo', { undo_id });
  expect(sandbox.snapshot()).toEqual(before);
});

test('init is undone, and leaves the files that were there', async () => {
  const sandbox = new Sandbox({ a: 'a' });
  const client = await connect(sandbox);
  const before = sandbox.snapshot();
  const undone = await client.ok('undo', { undo_id: (await git(client, 'init')).data.undo_id });
  expect(sandbox.snapshot()).toEqual(before);
  await client.ok('undo', { undo_id: undone.data.undo_id });
  expect(sandbox.git('status', '-s')).toBe('?? a\n');
});

test('a record of version 1 still gives its files and entries back', async () => {
  const sandbox = new Sandbox({ a: 'committed' }).commitAll();
  const after = sandbox.git('ls-files', '-s').trim();
  sandbox.write({ a: 'staged' });
  sandbox.git('add', 'a');
  const entries = [sandbox.git('ls-files', '-s').trim()];
  const client = await connect(sandbox);
  const { undo_id } = (await git(client, 'reset --hard')).data;
  const attachment = { version: 1, top: sandbox.root, cwd: sandbox.root, paths: ['a'], entries, after: [after] };
  fs.appendFileSync(`${sandbox.state}/journal/history/${undo_id}`, `${JSON.stringify({ attachment })}\n`);
  await client.ok('undo', { undo_id });
  expect([sandbox.read('a'), sandbox.git('status', '-s')]).toEqual(['staged', 'M  a\n']);
});

test('undo names no path that has since been denied', async () => {
  const sandbox = new Sandbox({ 'hr/pay.txt': '1' }).commitAll();
  sandbox.write({ 'hr/pay.txt': '2' });
  const rights = { one: { read: ['.'], write: ['.'], execute: ['.'] } };
  const args = ['--permissions', sandbox.permissions(rights), '--client', 'one'];
  const { undo_id } = (await git(await connect(sandbox, { args }), 'add -A')).data;
  sandbox.permissions(rights, { deny: ['hr'] });
  expect(await (await connect(sandbox, { args })).fails('permission_denied', 'undo', { undo_id })).not.toContain('pay');
  expect(sandbox.run(['undo', undo_id]).status).toBe(0);
  expect(sandbox.git('status', '-s')).toBe(' M hr/pay.txt\n');
});

test.each(['rm -r own', 'switch side'])('undo of %s gives a folder that git emptied its mode back', async (line) => {
  needs('modes');
  const sandbox = new Sandbox({ a: 'a' }).commitAll();
  sandbox.git('branch', 'side');
  sandbox.write({ 'own/deep/x': 'x' });
  sandbox.commitAll();
  fs.chmodSync(sandbox.path('own'), 0o700);
  fs.chmodSync(sandbox.path('own/deep'), 0o2750);
  const modes = () => ['own', 'own/deep'].map((name) => fs.statSync(sandbox.path(name)).mode & 0o7777);
  const client = await connect(sandbox);
  let { undo_id } = (await git(client, line)).data;
  for (const isThere of [true, false, true]) {
    ({ undo_id } = (await client.ok('undo', { undo_id })).data);
    expect(sandbox.exists('own') && modes()).toEqual(isThere && [0o700, 0o2750]);
  }
});

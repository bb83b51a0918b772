import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { commit, git, realGit, words } from './support.ts';
import { shell } from './untidy.ts';

function start() {
  const sandbox = new Sandbox({ a: '1', '.gitignore': 'w\no\n' }).commitAll();
  const run = (...lines: string[]) => lines.map((line) => sandbox.git(...words(line))).at(-1)!;
  const expectWhole = () => expect(realGit(sandbox, ['fsck', '--no-dangling'])).toMatchObject({ exit_code: 0 });
  return { sandbox, run, expectWhole };
}

const online = { args: ['.', '--allow', 'git-network'] };

test('undo of a shallow fetch brings back the history that a gc took', async () => {
  const { sandbox, run, expectWhole } = start();
  commit(sandbox, 'Two', { a: '2' });
  run('clone . o', 'remote add origin o', 'reflog expire --expire=now --all');
  const client = await connect(sandbox, online);
  const { undo_id } = (await git(client, 'fetch --depth=1 origin')).data;
  run('gc --prune=now');
  await client.ok('undo', { undo_id });
  expect(run('rev-list --count HEAD')).toBe('2\n');
  expectWhole();
});

test('undo of a shallow fetch keeps the boundary only if a later branch needs it', async () => {
  const { sandbox, run, expectWhole } = start();
  run('clone . o', 'remote add origin o', '-C o commit --allow-empty -m 2', '-C o commit --allow-empty -m 3');
  const client = await connect(sandbox, online);
  const fetch = async () => (await git(client, 'fetch --depth=1 origin main')).data.undo_id;
  await client.ok('undo', { undo_id: await fetch() });
  expect(run('rev-parse --is-shallow-repository')).toBe('false\n');
  const undo_id = await fetch();
  run('branch mine origin/main');
  await client.ok('undo', { undo_id });
  expect(run('log --format=%s mine')).toBe('3\n');
  expectWhole();
});

test('undo of worktree add refuses staged content, and journals the commits of its reflog', async () => {
  const { sandbox, run } = start();
  const client = await connect(sandbox);
  const { undo_id } = (await git(client, 'worktree add --detach w')).data;
  sandbox.write({ 'w/n': 'only staged' });
  run('-C w add n');
  fs.rmSync(sandbox.path('w/n'));
  expect(await client.fails('conflict', 'undo', { undo_id })).toContain('has been staged');
  run('-C w commit -m Left', '-C w switch --detach HEAD~');
  const undone = await client.ok('undo', { undo_id });
  run('prune');
  await client.ok('undo', { undo_id: undone.data.undo_id });
  expect(run('-C w show HEAD@{1}:n')).toBe('only staged');
});

test.each(['prune', 'remove -f w'])('worktree %s journals what only that work tree holds', async (line) => {
  const { sandbox, run, expectWhole } = start();
  run('worktree add --detach w', '-C w commit --allow-empty -m Logged', '-C w switch --detach HEAD~');
  run(`-C w update-ref refs/worktree/k ${run('commit-tree -m Own HEAD^{tree}').trim()}`);
  sandbox.write({ 'w/a': 'only staged' });
  run('-C w add a');
  if (line === 'prune') fs.rmSync(sandbox.path('w'), { recursive: true });
  const client = await connect(sandbox);
  const { undo_id } = (await git(client, `worktree ${line}`)).data;
  run('prune');
  await client.ok('undo', { undo_id });
  expect(run('--git-dir=.git/worktrees/w show -s --format=%s HEAD@{1} refs/worktree/k')).toBe('Logged\nOwn\n');
  expect(run('--git-dir=.git/worktrees/w show :a')).toBe('only staged');
  expectWhole();
});

test('a dropped stash comes back in its place, below a later one', async () => {
  const { sandbox, run } = start();
  const stash = (a: string) => (sandbox.write({ a }), run(`stash -m ${a}`));
  const listed = () => run('stash list --format=%gs').match(/\w+$/gm);
  for (const name of ['oldest', 'dropped', 'kept']) stash(name);
  const client = await connect(sandbox);
  const { undo_id } = (await git(client, 'stash drop 1')).data;
  stash('later');
  const undone = await client.ok('undo', { undo_id });
  expect([listed(), run('show stash@{2}:a')]).toEqual([['later', 'kept', 'dropped', 'oldest'], 'dropped']);
  await client.ok('undo', { undo_id: undone.data.undo_id });
  expect(listed()).toEqual(['later', 'kept', 'oldest']);
});

test('a rename of a branch that another work tree is on is undone there too', async () => {
  const { sandbox, run } = start();
  run('worktree add -b old ../other');
  const client = await connect(sandbox);
  await client.ok('undo', { undo_id: (await git(client, 'branch -m old new')).data.undo_id });
  expect(run('-C ../other status -sb')).toBe('## old\n');
});

test('worktree add -f does not drop the record of a work tree that is gone', async () => {
  const { sandbox, run } = start();
  run('worktree add --detach gone');
  shell(sandbox, 'cd gone; git commit -q --allow-empty -m Only; cd ..; rm -r gone', '.');
  const client = await connect(sandbox);
  expect(await client.fails('invalid_request', 'execute_git', { args: words('worktree add -f gone') })).toContain(
    'prune',
  );
  expect(run('log --all --format=%s')).toContain('Only');
  for (const line of ['worktree prune', 'worktree add -f gone']) await git(client, line);
});

test('undo does not remove the branch to which a bisection will return', async () => {
  needs("git's shell");
  const { sandbox, run } = start();
  const client = await connect(sandbox);
  const { undo_id } = (await git(client, 'branch x')).data;
  run('switch x', 'bisect start', 'switch --detach');
  expect(await client.fails('conflict', 'undo', { undo_id })).toContain('bisect reset');
  run('bisect reset', 'switch main');
  await client.ok('undo', { undo_id });
});

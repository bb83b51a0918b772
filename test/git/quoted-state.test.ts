import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect, type TestClient } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox, type Tree } from '../support/sandbox.ts';
import { commit, git, realGit, refused, words } from './support.ts';
import { shell } from './untidy.ts';

async function start(...lines: string[]) {
  const sandbox = new Sandbox({
    'open/a': '1',
    'secret/MARK': '[remote "r"]\nurl = https://MARK.invalid/x\n',
  }).commitAll();
  commit(sandbox, 'Two', { 'open/a': '2' });
  for (const line of lines) realGit(sandbox, words(line));
  const [limited, full] = [await connect(sandbox, { args: ['.', '--deny', 'secret'] }), await connect(sandbox)];
  return { sandbox, limited, full };
}

test("bisect log leaves out the denied paths of the user's bisection", async () => {
  needs("git's shell");
  const { limited, full } = await start('bisect start -- secret/MARK open :(glob)secret/MARK*');
  expect((await git(limited, 'bisect log')).text).toContain("git bisect start '--' 'open'\n");
  expect((await git(full, 'bisect log')).text).toContain("'secret/MARK' 'open'");
});

test('status masks the exec steps of a rebase', async () => {
  const { limited } = await start('rebase -x grep␣-q␣nothing␣secret/MARK HEAD~');
  const { text } = await git(limited, 'status');
  expect(text).toContain('exec ***');
  expect(text).not.toContain('MARK');
});

test('status does not count the denied files of a sparse checkout', async () => {
  const { limited, full } = await start('sparse-checkout set open');
  expect((await git(limited, 'status')).text).toContain('You are in a sparse checkout.');
  expect((await git(full, 'status')).text).toContain('50%');
});

test('config and remotes name no denied path, and quote no denied file', async () => {
  const { limited, full } = await start(
    'config include.path ../secret/MARK',
    'clone . secret/MARKrepo',
    'remote add p secret/MARKrepo',
  );
  for (const line of ['config -l', 'remote -v', 'remote get-url r', 'remote get-url p']) {
    expect((await git(limited, line)).text).not.toContain('MARK');
    expect((await git(full, line)).text).toContain('MARK');
  }
  for (const line of ['fetch --all', 'fetch p'])
    expect(await refused(limited, 'permission_denied', line)).not.toContain('MARK');
});

test('a nested repository in the way is named as such', async () => {
  const { full } = await start('clone . lib', 'add lib', 'commit -m Lib');
  expect(await refused(full, 'permission_denied', 'rm lib')).toMatch(/nested repository.*: lib\./);
  expect(await refused(full, 'permission_denied', 'mv lib lib2')).toContain('nested repository');
  await git(full, 'rm --cached lib');
  expect(await refused(full, 'permission_denied', 'clean -ffd')).toContain('nested repository');
});

test('a remote that only a denied file defines is neither listed nor fetched from', async () => {
  const { sandbox, limited, full } = await start('clone . far', 'config include.path ../secret/more');
  sandbox.write({ 'secret/more': '[remote "MARK"]\nurl = far\nfetch = +refs/heads/*:refs/remotes/MARK/*\n' });
  for (const line of ['remote', 'remote -v', 'remote show', 'fetch --all', 'fetch', 'push', 'branch -a'])
    expect((await limited.call('execute_git', { args: words(line) })).text, line).not.toContain('MARK');
  expect((await git(full, 'remote')).text).toContain('MARK');
});

test('a branch that tracks such a remote does not give its name away', async () => {
  const { sandbox, limited, full } = await start('clone . far', 'config include.path ../secret/more');
  sandbox.write({ 'secret/more': '[remote "MARK"]\nurl = far\nfetch = +refs/heads/*:refs/remotes/o/*\n' });
  sandbox.git('fetch', 'MARK');
  for (const line of ['branch one o/main', 'branch -u o/main', 'config -l', 'branch --format=%(upstream:remotename)'])
    expect((await limited.call('execute_git', { args: words(line) })).text, line).not.toContain('MARK');
  expect((await git(full, 'config branch.one.remote')).text).toContain('MARK');
});

test('settings, reflogs and git directories give away no denied path and no password', async () => {
  const { sandbox, limited, full } = await start(
    'worktree add --detach secret/MARKtree',
    'clone . secret/MARK␣repo',
    '-C secret/MARK␣repo worktree add ../../linked',
    'clone secret/MARK␣repo copy',
    'update-ref -m pull␣https://u:TOKEN@example.invalid/r:␣Fast-forward HEAD HEAD~',
    'config branch.main.remote secret/MARK␣repo',
    'config core.hooksPath secret/MARK',
  );
  for (const line of [
    'config -l',
    'reflog --all',
    'log -g --all',
    '-C copy reflog --format=%gsX',
    '-C linked rev-parse --git-dir',
    '-C linked config -l --show-origin',
  ]) {
    expect((await git(limited, line)).text, line).not.toContain('MARK');
    expect((await git(full, line)).text, line).toContain('MARK');
  }
  expect(await refused(limited, 'permission_denied', 'fetch')).not.toContain('MARK');
  sandbox.git('config', 'diff.orderFile', 'secret/MARKless');
  expect((await limited.ok('git', { args: words('show') })).text).toContain("orderfile '***'");
  await git(full, 'branch --format=%(push:remotename)');
  sandbox.git('config', 'branch.main.remote', 'https://u:TOKEN@example.invalid/r');
  for (const line of ['branch --format=%(push:remotename)', 'reflog --format=%<(26,trunc)%gs'])
    await refused(full, 'operation_not_supported', line);
  expect(await limited.fails('invalid_request', 'git', { args: words('config --get a.b c') })).not.toContain('changes');
});

test('commit --dry-run prints what it would without the denied files', async () => {
  const { sandbox, limited, full } = await start();
  for (const change of [{}, { 'open/new': 'n' }, { 'open/a': '3', 'open/secret.txt': '' }] as Tree[]) {
    sandbox.write(change);
    const expected = realGit(sandbox, words('commit --dry-run')).stdout;
    sandbox.write({ 'secret/MARK': 'edited', 'secret/new': '' });
    const run = async (client: TestClient) =>
      (await client.ok('execute_git', { args: words('commit --dry-run') })).data.stdout;
    expect(await run(limited)).toBe(expected);
    expect(await run(full)).toContain('MARK');
    for (const line of ['checkout secret', 'clean -f secret']) sandbox.git(...words(line));
  }
});

test('an error about a denied file that has not changed is left out', async () => {
  const { sandbox, limited, full } = await start();
  sandbox.write({ '.gitattributes': '* working-tree-encoding=UTF-16\n' });
  fs.utimesSync(sandbox.path('secret/MARK'), 1, 1);
  expect((await git(limited, 'status')).text).not.toContain('MARK');
  expect((await git(full, 'status')).text).toContain('MARK');
});

test("a merge's message does not list a denied conflict", async () => {
  const { sandbox, limited } = await start();
  shell(
    sandbox,
    `git switch -qc side; echo s > secret/MARK; git commit -qam Side; git switch -q main; echo m > secret/MARK
     git commit -qam Main; git merge side || git checkout -q --ours secret; git add secret`,
    '.',
  );
  expect(sandbox.read('.git/MERGE_MSG')).toContain('MARK');
  await git(limited, 'commit --no-edit');
  expect(sandbox.git('log', '-1', '--format=%B')).toBe("Merge branch 'side'\n\n");
});

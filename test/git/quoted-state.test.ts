import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { commit, git, realGit, refused, words } from './support.ts';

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

import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox, slashed } from '../support/sandbox.ts';
import { commit, git, refused, script } from './support.ts';

function planted(sandbox: Sandbox) {
  needs("git's shell");
  return `touch ${slashed(sandbox.path('../ran'))}`;
}

test('a rebase takes no steps from the config', async () => {
  const sandbox = new Sandbox({ a: 'a' }).commitAll();
  sandbox.git('branch', 'side');
  commit(sandbox, 'On main', { b: 'b' });
  sandbox.git('switch', 'side');
  commit(sandbox, 'On side', { c: 'c' });
  sandbox.git('config', 'rebase.instructionFormat', `%s%nexec ${planted(sandbox)}`);
  await git(await connect(sandbox), 'rebase main');
  expect([sandbox.exists('../ran'), sandbox.exists('b')]).toEqual([false, true]);
});

test('a repository that a switch makes a submodule runs none of its programs', async () => {
  const sandbox = new Sandbox({ a: 'a' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  sandbox.git('init', 'lib');
  sandbox.git('-C', 'lib', 'commit', '--allow-empty', '-m', 'Start');
  sandbox.commitAll().git('switch', 'main');
  sandbox.git('-C', 'lib', 'config', 'core.fsmonitor', `${planted(sandbox)}; false`);
  await git(await connect(sandbox), 'switch side');
  expect(sandbox.exists('../ran')).toBe(false);
});

test.each(['onbranch:side', 'gitdir:**/worktrees/*'])(
  'a program behind includeIf "%s" needs trust',
  async (condition) => {
    const sandbox = new Sandbox({ a: 'a', '.gitattributes': '* filter=f' }).commitAll();
    sandbox.git('branch', 'side');
    sandbox.git('config', `includeIf.${condition}.path`, 'outer');
    sandbox.write({
      '.git/outer': '[include]\npath = inner\n',
      '.git/inner': `[filter "f"]\nsmudge = "${planted(sandbox)}; cat"\n`,
    });
    await refused(await connect(sandbox), 'confirmation_required', 'worktree add linked side');
    expect(sandbox.exists('../ran')).toBe(false);
  },
);

test('a deny in a linked work tree holds from the main one, but denying all of it closes nothing else', async () => {
  const sandbox = new Sandbox({ a: 'a' }).commitAll();
  sandbox.git('worktree', 'add', 'linked');
  sandbox.write({ 'linked/private/x': 'SECRET' });
  for (const args of [
    ['add', '.'],
    ['commit', '-m', 'Add'],
  ])
    sandbox.git('-C', 'linked', ...args);
  await refused(
    await connect(sandbox, { args: ['--deny', 'linked/private'] }),
    'permission_denied',
    'show linked:private/x',
  );
  await git(await connect(sandbox, { args: ['--deny', 'linked'] }), 'show HEAD:a');
});

test('a git inside a root is not run, even where PATH reaches it through a link', async () => {
  needs('a shell');
  const sandbox = new Sandbox({ '../alias': { link: 'root' } }).commitAll();
  script(sandbox, 'bin/git', planted(sandbox));
  await git(
    await connect(sandbox, { env: { PATH: `${sandbox.path('../alias/bin')}${delimiter}${process.env.PATH}` } }),
    'status',
  );
  expect(sandbox.exists('../ran')).toBe(false);
});

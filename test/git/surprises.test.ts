import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { commit, git, realGit, refused, script } from './support.ts';

test('a switch to a branch that moves after it was judged is taken back whole', async () => {
  const sandbox = new Sandbox({ a: 'a', 'vault/x': 'old' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  commit(sandbox, 'Open', { a: 'side' });
  sandbox.git('switch', '-c', 'closed');
  commit(sandbox, 'Closed', { 'vault/x': 'new', 'vault/y': 'new' });
  sandbox.git('switch', 'main');
  const real = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  script(sandbox, '../bin/git', `[ "$1" = switch ] && '${real}' branch -f side closed; exec '${real}' "$@"`);
  sandbox.env.PATH = `${sandbox.path('../bin')}:${sandbox.env.PATH}`;
  const client = await connect(sandbox, { args: ['--deny', 'vault'] });
  await refused(client, 'permission_denied', 'switch side');
  expect([sandbox.read('a'), sandbox.read('vault/x'), sandbox.exists('vault/y')]).toEqual(['a', 'old', false]);
  expect(sandbox.git('status', '-sb')).toBe('## main\n');
});

test("git's warnings quote no line of a hidden .gitattributes", async () => {
  const sandbox = new Sandbox({ 'docs/.gitattributes': '* $MARKER\n[attr]MARKER x\n', 'docs/a': 'a' }).commitAll();
  sandbox.write({ 'docs/a': 'b' });
  expect(realGit(sandbox, ['diff']).stderr).toContain('MARKER');
  const client = await connect(sandbox, { args: ['--deny', 'docs/.gitattributes'] });
  for (const line of ['diff', 'add docs/a', 'commit -m Two', 'show'])
    expect((await git(client, line)).text, line).not.toContain('MARKER');
});

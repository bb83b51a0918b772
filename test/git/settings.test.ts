import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { addUserConfig, git, refused } from './support.ts';

test('no setting or flag tells of a hidden name', async () => {
  const sandbox = new Sandbox({ 'sub/a': 'a', '.gitignore': 'sub/acme-plan-*\n' }).commitAll();
  sandbox.write({ 'sub/a': 'changed' });
  sandbox.git('stash');
  sandbox.write({ 'acme-merger.txt': '' });
  sandbox.git('config', 'status.short', 'true');
  const client = await connect(sandbox, { args: ['--deny', 'acme*'] });
  expect((await git(client, 'stash pop')).text).not.toContain('acme');
  await refused(client, 'operation_not_supported', 'ls-files -o --error-unmatch ac*');
  const inner = await connect(sandbox, { args: ['sub'] });
  expect((await git(inner, 'check-ignore -v acme-plan-1')).data.stdout).toBe('::\tacme-plan-1\n');
});

test('pull follows pull.rebase onto a branch with no commit, and flattens no merge unasked', async () => {
  const sandbox = new Sandbox({ 'origin/a': 'a' });
  for (const args of [['init'], ['add', 'a'], ['commit', '-m', 'Start']]) sandbox.git('-C', 'origin', ...args);
  sandbox.git('init', 'copy');
  addUserConfig(sandbox, '[pull]\nrebase = merges');
  const client = await connect(sandbox, { args: ['--allow', 'git-network'] });
  await git(client, 'pull ../origin main', 'copy');
  expect(sandbox.read('copy/a')).toBe('a');
  for (const line of ['switch -c side', 'commit --allow-empty -m Side', 'switch main', 'merge --no-ff side -m Merge'])
    sandbox.git('-C', 'copy', ...line.split(' '));
  sandbox.git('-C', 'origin', 'commit', '--allow-empty', '-m', 'Theirs');
  await git(client, 'pull ../origin main', 'copy');
  expect(sandbox.git('-C', 'copy', 'log', '--first-parent', '--format=%s')).toBe('Merge\nTheirs\nStart\n');
});

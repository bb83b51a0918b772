import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { commit, git, realGit } from './support.ts';

/** `out/c` is outside the patterns, yet on the disk and unchanged, as a stash or a conflict leaves such a file. */
function withStrayFile(mode: 'cone' | 'patterns') {
  const sandbox = new Sandbox({ a: 'one', 'in/b': 'b', 'out/c': 'c' }).commitAll();
  sandbox.git('branch', 'old');
  commit(sandbox, 'Two', { a: 'two' });
  sandbox.git('sparse-checkout', 'init', '--cone');
  sandbox.git('sparse-checkout', 'set', 'in');
  if (mode === 'patterns') sandbox.git('config', '--worktree', 'core.sparseCheckoutCone', 'false');
  sandbox.git('update-index', '--no-skip-worktree', 'out/c');
  sandbox.write({ 'out/c': 'c' });
  if (mode === 'cone') fs.chmodSync(sandbox.path('out/c'), 0o600);
  fs.utimesSync(sandbox.path('out/c'), 1e9, 1e9);
  sandbox.git('update-index', '--refresh');
  return sandbox;
}

test.each(['cone', 'patterns'] as const)('undo brings back a file that git removed in passing (%s)', async (kind) => {
  const sandbox = withStrayFile(kind);
  const client = await connect(sandbox);
  const { mode } = fs.statSync(sandbox.path('out/c'));
  for (const line of ['reset --merge', 'switch old']) {
    const { undo_id } = (await git(client, line)).data;
    expect(sandbox.exists('out/c'), line).toBe(false);
    await client.ok('undo', { undo_id });
    expect([sandbox.read('out/c'), fs.statSync(sandbox.path('out/c')).mode], line).toEqual(['c', mode]);
  }
});

test('undo gives back the flag that git dropped for a file written outside the cone', async () => {
  const sandbox = new Sandbox({ a: 'a', 'out/c': 'c' }).commitAll();
  sandbox.git('sparse-checkout', 'init', '--cone');
  const client = await connect(sandbox);
  const written = await client.ok('write', { path: 'out/c', content: 'mine' });
  const removed = await git(client, 'rm a');
  for (const { data } of [removed, written]) await client.ok('undo', { undo_id: data.undo_id });
  expect(sandbox.git('status', '-s')).toBe('');
});

test('add -u skips an edit outside the cone, as git does', async () => {
  const [ours, theirs] = [withStrayFile('cone'), withStrayFile('cone')];
  for (const sandbox of [ours, theirs]) sandbox.write({ a: 'edited', 'out/c': 'edited' });
  const { data } = await (await connect(ours)).ok('execute_git', { args: ['add', '-u'] });
  expect(data.exit_code).toBe(realGit(theirs, ['add', '-u']).exit_code);
  expect(ours.git('status', '-s')).toBe(theirs.git('status', '-s'));
});

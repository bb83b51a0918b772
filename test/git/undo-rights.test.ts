// A client can undo what git did for it, with no more rights than the command took.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect, type TestClient } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { commit, git } from './support.ts';

const undo = (client: TestClient, { data }: { data: { undo_id?: unknown } }) =>
  client.ok('undo', { undo_id: data.undo_id });

function writing(sandbox: Sandbox, pattern: string) {
  const file = sandbox.permissions({ narrow: { read: ['.'], write: [pattern], execute: ['.'] } });
  return connect(sandbox, { args: ['--permissions', file, '--client', 'narrow'] });
}

test.each(['**/*.md', 'docs/old/r.md'])(
  'parents come and go with a file for a client that writes %s',
  async (pattern) => {
    const sandbox = new Sandbox({ a: 'a\n' }).commitAll('First');
    commit(sandbox, 'Page', { 'docs/old/r.md': 'm\n' });
    sandbox.write({ 'docs/old/r.md': 'work\n' });
    const client = await writing(sandbox, pattern);
    const page = () => fs.existsSync(sandbox.path('docs')) && fs.readFileSync(sandbox.path('docs/old/r.md'), 'utf8');
    let last = await git(client, 'rm -f docs/old/r.md');
    for (const expected of ['work\n', false, 'work\n', false]) {
      last = await undo(client, last);
      expect(page()).toBe(expected);
    }
    last = await git(client, 'reset --hard');
    for (const expected of [false, 'm\n', false]) {
      last = await undo(client, last);
      expect(page()).toBe(expected);
    }
    await client.fails('permission_denied', 'write', { path: 'docs/other', content: '' });
  },
);

test.each([
  ['--deny', true],
  ['--read', true],
  ['--deny', false],
])('a file outside the cone under %s (on the disk: %s) does not hinder an undo', async (flag, isThere) => {
  const sandbox = new Sandbox({ 'src/a': 'a\n', 'lib/l': 'l\n' }).commitAll('First');
  sandbox.git('sparse-checkout', 'set', '--cone', 'src');
  sandbox.write({ 'lib/l': 'l\n' });
  sandbox.git('update-index', '--no-skip-worktree', 'lib/l');
  const client = await connect(sandbox, { args: [sandbox.path('.'), flag, sandbox.path('lib')] });
  if (!isThere) fs.rmSync(sandbox.path('lib/l'));
  for (const line of isThere ? ['reset --hard', 'stash push', 'switch -c x HEAD'] : ['switch -c x HEAD']) {
    sandbox.write({ 'src/a': 'work\n' });
    await undo(client, await git(client, line));
    expect(fs.readFileSync(sandbox.path('src/a'), 'utf8'), line).toBe('work\n');
    expect(fs.existsSync(sandbox.path('lib/l')), line).toBe(isThere);
    expect(sandbox.git('ls-files', '-v', 'lib'), line).toContain('H lib/l');
  }
});

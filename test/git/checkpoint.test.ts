import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { addUserConfig, commit, git, gitIsBefore, lines, refused, script, words } from './support.ts';

const work = (sandbox: Sandbox) => [
  Object.entries(sandbox.snapshot('.', /^\.git\//)),
  sandbox.git('ls-files', '-s'),
  sandbox.git('for-each-ref'),
  sandbox.git('status'),
];

test('a file that git moves after a renamed folder, to where the client may not write, is put back', async () => {
  const sandbox = new Sandbox({ 'old/a': lines('a'), '.gitignore': 'pkg/new\n' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  commit(sandbox, 'New', { 'old/new': 'new' });
  sandbox.git('switch', 'main');
  sandbox.git('mv', 'old', 'pkg');
  sandbox.commitAll().write({ 'pkg/new': 'ignored, and in the way' });
  const before = work(sandbox);
  const text = await refused(
    await connect(sandbox, { args: ['--deny', 'pkg/new'] }),
    'permission_denied',
    'merge side',
  );
  expect(text).not.toContain('pkg/new');
  expect(work(sandbox)).toEqual(before);

  const client = await connect(sandbox);
  const { data } = await client.ok('execute_git', { args: ['merge', 'side'] });
  expect([data.stdout, sandbox.read('pkg/new')]).toEqual([expect.stringContaining('CONFLICT (file location)'), 'new']);
  await client.ok('undo', { undo_id: data.undo_id });
  expect(work(sandbox)).toEqual(before);
});

test('a clean file that no plan names comes back with its own bytes', async () => {
  const sandbox = new Sandbox({ 'old/a': lines('a'), '.gitattributes': 'new text eol=crlf\n' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  sandbox.git('mv', 'old', 'pkg');
  sandbox.commitAll().git('switch', 'main');
  commit(sandbox, 'New', { 'old/new': 'one\r\ntwo\r\n' });
  const before = work(sandbox);
  const client = await connect(sandbox);
  const { data } = await client.ok('execute_git', { args: ['merge', 'side'] });
  expect(sandbox.exists('old/new')).toBe(false);
  await client.ok('undo', { undo_id: data.undo_id });
  expect(work(sandbox)).toEqual(before);
});

test.each([
  [[], '644'],
  [['--deny', 'secret'], '600'],
])('a touched file that git rewrites in passing can be undone, and a closed one stays: %j', async (args, mode) => {
  needs('modes');
  const sandbox = new Sandbox({ a: 'a', secret: 's' }).commitAll();
  fs.chmodSync(sandbox.path('secret'), 0o600);
  fs.utimesSync(sandbox.path('secret'), 1e9, 1e9);
  sandbox.write({ a: 'edited' });
  const client = await connect(sandbox, { args });
  const { data } = await git(client, 'reset --hard');
  expect(sandbox.snapshot()).toMatchObject({ a: '644 a', secret: `${mode} s` });
  await client.ok('undo', { undo_id: data.undo_id });
  expect(sandbox.snapshot()).toMatchObject({ a: '644 edited', secret: '600 s' });
});

test('a file that a person saves while git runs is neither put back nor undone', async () => {
  const sandbox = new Sandbox({ a: 'a', secret: 's', open: 'o' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  commit(sandbox, 'Side', { a: 'side' });
  sandbox.git('switch', 'main');
  sandbox.write({ secret: 'draft', open: 'draft' });
  script(sandbox, '../home/hooks/post-merge', 'printf saved > secret; printf saved > open');
  addUserConfig(sandbox, '[core]\nhooksPath = ~/hooks');
  const client = await connect(sandbox, { args: ['--deny', 'secret'] });
  await client.ok('undo', { undo_id: (await git(client, 'merge side')).data.undo_id });
  expect(['a', 'secret', 'open'].map((name) => sandbox.read(name))).toEqual(['a', 'saved', 'saved']);
});

test('a command that is ended half way is journalled', async () => {
  const sandbox = new Sandbox({ a: 'a' }).commitAll();
  script(sandbox, '../home/hooks/post-commit', 'sleep 60');
  addUserConfig(sandbox, '[core]\nhooksPath = ~/hooks');
  const client = await connect(sandbox);
  await client.fails('timeout', 'execute_git', { args: words('commit --allow-empty -m Slow'), timeout_ms: 2000 });
  await client.ok('undo', { undo_id: (await client.ok('undo')).data.changes[0].undo_id });
  expect(sandbox.git('log', '--format=%s')).toBe('Initial commit\n');
});

test.each(['stash push --staged -- a', 'rm module'])(
  '%s is refused for what it writes beside its paths',
  async (line) => {
    const modules = '[submodule "m"]\n\tpath = sub/module\n\turl = ./m\n';
    const sandbox = new Sandbox({
      'sub/a': '1\n',
      other: '1\n',
      '.gitmodules': modules,
      'sub/module/': '',
    }).commitAll();
    sandbox.git('update-index', '--add', '--cacheinfo', `160000,${sandbox.git('rev-parse', 'HEAD').trim()},sub/module`);
    sandbox.commitAll().write({ 'sub/a': '2\n', other: '2\n' });
    sandbox.git('add', '.');
    const before = work(sandbox);
    const file = sandbox.permissions({ narrow: { read: ['.'], write: ['sub'], execute: ['sub'] } });
    await refused(
      await connect(sandbox, { args: ['--permissions', file, '--client', 'narrow'] }),
      'permission_denied',
      line,
      'sub',
    );
    expect(work(sandbox)).toEqual(before);
    if (line.includes('--staged') && gitIsBefore(35)) return;
    await git(await connect(sandbox), line, 'sub');
  },
);

import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { during, savedIn, secret, shell } from './support.ts';

const unconfined = ['--allow', 'unconfined'];

test('the user gets the old files of a run whose undo is blocked', async () => {
  const sandbox = new Sandbox({ a: 'mine\n', 'd/b': 'also mine', log: '1\n' });
  const { client, sh } = await shell(sandbox);
  const id = (await sh('echo z > a; rm -r d; echo 2 >> log')).data.undo_id as string;
  sandbox.write({ log: 'later\n' });
  expect((await client.call('undo', { undo_id: id })).text).toContain(`scopefs undo ${id} --save`);
  const { stdout } = sandbox.run(['undo', id, '--save']);
  expect(['a', 'd/b'].map((name) => savedIn(stdout, sandbox.path(name)))).toEqual(['mine\n', 'also mine']);
  expect(sandbox.read('a')).toBe('z\n');
  const history = sandbox.run(['history', id]).stdout;
  expect(history).toContain('-mine\n+z\n');
  expect(history).toMatch(/only the old lines[^]*\n-1\n/);
  expect(history).not.toContain('later');
});

test.each([
  ['dist/u', 'u', 'echo z > u'],
  ['dist/u', 'src/u', 'rm -r src'],
  ['dist', 'out', 'echo z > out/u'],
])('undo brings back an ignored %s that another client moved to %s', async (source, destination, text) => {
  const sandbox = new Sandbox({ '.gitignore': 'dist', 'src/a': '' }).commitAll();
  sandbox.write({ 'dist/u': 'only here' });
  const other = await connect(sandbox);
  const { data } = await during(sandbox, [], () => other.ok('move', { source, destination }), text);
  expect(sandbox.run(['undo', data.undo_id as string]).status).toBe(0);
  expect(sandbox.read(destination === 'out' ? 'out/u' : destination)).toBe('only here');
});

test('with no sandbox, lost protected files are named, and their archive outlasts the undo', async () => {
  const sandbox = new Sandbox({ 'src/a': '', '.gitignore': '.env' }).commitAll();
  sandbox.write({ 'src/.vscode/settings.json': 'mine', 'src/.env': `KEY=${secret}`, 'src/MARK': '' });
  const { client, sh } = await shell(sandbox, [...unconfined, '--deny', 'MARK']);
  const { text, data } = await sh('tar cf all.tar src; rm -r src');
  expect(text).toMatch(/does not bring back: src\/\.env[^]*does not restore: src\/\.vscode\/settings\.json/);
  expect(text).not.toContain('MARK');
  expect(savedIn(text, 'src/.vscode/settings.json')).toBe('mine');
  expect(savedIn((await client.ok('undo', { undo_id: data.undo_id })).text, 'all.tar')).toContain(secret);
});

test('with no sandbox, a change to the refs or the index is named', async () => {
  const sandbox = new Sandbox({ a: '1' }).commitAll();
  const { sh } = await shell(sandbox, unconfined);
  fs.utimesSync(sandbox.path('a'), 1, 1);
  expect((await sh('git status')).text).not.toContain('Undo');
  for (const text of ['echo 2 > a; git add a', 'git tag t', 'git switch -c side'])
    expect((await sh(text)).text).toContain('Undo does not take that back');
});

test('a granted folder that a program cannot make gets a next step', async () => {
  needs('bubblewrap');
  const sandbox = new Sandbox({ a: '' });
  const file = sandbox.permissions({ c: { read: ['/*'], write: ['inbox/*'] } });
  const { sh } = await shell(sandbox, ['--permissions', file, '--client', 'c']);
  expect((await sh('mkdir inbox')).text).toContain('file tool first');
});

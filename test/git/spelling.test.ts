import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { git } from './support.ts';

function nested(tree = {}) {
  const sandbox = new Sandbox({ 'app/src/a': 'one\n', 'app/src/b': 'b\n', 'app/top': 'top\n', ...tree });
  for (const line of ['init', 'add .', 'commit -m One']) sandbox.git('-C', 'app', ...line.split(' '));
  return sandbox;
}

test('a path is understood as the file tools print it', async () => {
  const sandbox = nested();
  sandbox.write({ 'app/src/a': 'two\n' });
  fs.rmSync(sandbox.path('app/src/b'));
  const client = await connect(sandbox);
  const url = pathToFileURL(sandbox.path('app/src/a')).href;
  for (const cwd of ['app', 'app/src']) {
    for (const line of [
      'diff app/src/a',
      'diff HEAD -- app/src/*',
      `diff ${url}`,
      'blame app/src/a',
      'grep two app/src',
    ])
      expect((await git(client, line, cwd)).data.stdout, line).toContain('two');
    expect((await git(client, 'show HEAD:app/top', cwd)).data.stdout).toBe('top\n');
  }
  expect((await git(client, 'restore app/src/b', 'app')).text).toContain('app/src/b was taken for src/b');
  await git(client, 'mv app/src/b app/moved', 'app/src');
  await git(client, 'add app', 'app');
  expect(sandbox.git('-C', 'app', 'status', '-s')).toBe('R  src/b -> moved\nM  src/a\n');
});

test('a word that has a meaning for git keeps it', async () => {
  const sandbox = nested({ 'app/app/top': 'inner\n' });
  sandbox.write({ 'app/top': 'edited app/src\n' });
  fs.rmSync(sandbox.path('app/app'), { recursive: true });
  sandbox.git('-C', 'app', 'branch', 'app/src');
  const client = await connect(sandbox);
  expect((await git(client, 'grep app/src -- ../top', 'app/src')).data.stdout).toContain('edited');
  expect((await git(client, 'checkout app/src', 'app/src')).text).toContain('On branch app/src');
  await git(client, 'restore app/top', 'app');
  expect([sandbox.read('app/app/top'), sandbox.read('app/top')]).toEqual(['inner\n', 'edited app/src\n']);
});

test('a command in one string is given back as the list to write', async () => {
  const client = await connect(nested());
  const error = (args: unknown) => client.fails('invalid_request', 'execute_git', { args, cwd: 'app' });
  expect(await error(['status -s'])).toContain('["status","-s"]');
  expect(await error('log --oneline -3')).toContain('["log","--oneline","-3"]');
  expect((await client.ok('git', { args: 'status', cwd: 'app' })).data.stdout).toContain('On branch main');
  expect(await error([`git commit -m "It's done"`])).toContain(`["commit","-m","It's done"]`);
  expect(await error(['log | head'])).toContain('no shell');
});

import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { executable, Sandbox } from '../support/sandbox.ts';

test('call prints uncut text or JSON, and a failure reaches the shell', () => {
  const long = 'a line of text\n'.repeat(20_000);
  const box = new Sandbox({ long, 'app/.env': '' });
  expect(box.run(['call', 'read', '{"path": "long"}']).stdout.endsWith(`)\n${long}`)).toBe(true);
  expect(JSON.parse(box.run(['call', 'read', '-', '--json'], '\ufeff{"path": "long"}\r\n').stdout).content).toBe(long);
  expect(box.run(['call', 'read', '{"path": "missing"}'])).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/^file_not_found: /),
  });
  expect(JSON.parse(box.run(['--read-only', 'call', 'delete', '{"path": "long"}', '--json']).stdout).error.code).toBe(
    'permission_denied',
  );
  const deletion = ['call', 'delete', '{"path": "app", "recursive": true}'];
  expect(box.run(deletion)).toMatchObject({ status: 1, stderr: expect.stringContaining('add --yes') });
  expect([box.run([...deletion, '--yes']).status, box.exists('app')]).toEqual([0, false]);
});

test.each([
  [['--permisions', 'x'], 'Did you mean "--permissions"?'],
  [['docter', '--json'], 'Did you mean "doctor"?'],
  [['--daemon', '--open-console'], 'scopefs ui'],
  [['--deny'], 'needs a value'],
  [['--allow', 'everything'], 'git-hooks'],
  [['--client', 'one'], 'Add --permissions'],
  [['--exec', 'no-such-program'], 'no such program'],
  [['--max-reply-bytes', '12'], '2000 or more'],
  [['missing-folder'], 'No root exists'],
  [[''], 'empty string'],
  [['call', 'read', '{path}'], 'not JSON'],
])('%j is refused with its cause', (args, message) => {
  expect(new Sandbox().run(args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('help is --help', () => {
  const box = new Sandbox();
  const { stdout } = box.run(['--help']);
  expect([box.run(['help']), stdout]).toMatchObject([
    { status: 0, stdout },
    expect.stringContaining('scopefs approve'),
  ]);
});

test.each([
  ['16.20.2', ''],
  ['21.7.3', 'delete process.getBuiltinModule'],
  ['20.18.0', ''],
])('Node %s is told which to install', (version, lack) => {
  const box = new Sandbox({
    'old.cjs': `Object.defineProperty(process.versions, 'node', { value: '${version}' }); ${lack}`,
  });
  expect(spawnSync(process.execPath, ['-r', box.path('old.cjs'), executable], { encoding: 'utf8' })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(`This is Node ${version} .* needs 20.19 .* Install one`),
  });
});

test('a search without the package of ripgrep names it, and the cure', () => {
  const box = new Sandbox({ file: 'héllo\n' });
  fs.cpSync(path.dirname(executable), box.path('../copy/dist'), { recursive: true });
  const args = [box.path('../copy/dist/scopefs.cjs'), 'call', 'search', '{"query": "h\\\\pL+o", "mode": "regex"}'];
  expect(spawnSync(process.execPath, args, { cwd: box.root, env: box.env, encoding: 'utf8' })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/@vscode\/ripgrep.* is missing.* install scopefs again/),
  });
});

test('the home folder and / are not served by default', () => {
  const box = new Sandbox();
  for (const cwd of [box.home, '/']) {
    expect(spawnSync(process.execPath, [executable], { cwd, env: box.env, encoding: 'utf8' })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Name the folders'),
    });
  }
});

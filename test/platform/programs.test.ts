// These need no shell, so they run on Windows too.
import path from 'node:path';
import { expect, test } from 'vitest';
import { patiently } from '../programs/support.ts';
import { connect } from '../support/client.ts';
import { given, has, needs } from '../support/needs.ts';
import { isAlive } from '../support/piped.ts';
import { Sandbox } from '../support/sandbox.ts';

const unconfined = ['--allow', 'unconfined'];

test('a batch file is found by its name, and its arguments stay text', async () => {
  needs('batch files');
  const folder = has("Windows' own cmd.exe") ? '../100% (new)' : '../all (new)';
  const box = new Sandbox({
    [`${folder}/show.cmd`]: '@node "%~dp0show.js" %*\r\n',
    [`${folder}/show.js`]: 'console.log(JSON.stringify(process.argv.slice(2))); process.exitCode = 3;',
    ...given("Windows' own cmd.exe", { 'node.cmd': '@echo planted\r\n' }),
  });
  const PATH = [box.path(folder), path.dirname(process.execPath)].join(path.delimiter);
  const client = await connect(box, { args: ['--exec', 'show', ...unconfined], env: { PATH } });
  const args = [
    'plain',
    '',
    'a b',
    'a&b|c>made',
    '" & echo x > made & "',
    ...given("Windows' own cmd.exe", ['%PATH%']),
    '!PATH!',
    '^(',
    'a\\"b',
    'end \\',
    'é',
  ];
  const { data } = await client.ok('execute', { command: 'show', args });
  expect([data.stdout, data.exit_code, box.exists('made')]).toEqual([`${JSON.stringify(args)}\n`, 3, false]);
  await client.fails('invalid_request', 'execute', { command: 'show', args: ['one\ntwo'] });
});

test('a stop ends what a program has started', async () => {
  needs('a way to end descendants');
  const box = new Sandbox();
  const client = await connect(box, { args: ['--exec', process.execPath, ...unconfined] });
  // On Windows, Node's own job would end a child that is not detached.
  const parent = `const options = { detached: process.platform === 'win32' };
    console.log(child_process.spawn(process.execPath, ['-e', 'setTimeout(() => {}, 120000)'], options).pid + '.');`;
  const { process_id } = (await client.ok('execute', { command: 'node', args: ['-e', parent], background: true })).data;
  const pid = Number.parseInt((await client.ok('process', { process_id, wait_for: '.' })).data.stdout, 10);
  expect(isAlive(pid)).toBe(true);
  await client.ok('process', { process_id, stop: true });
  await expect.poll(() => isAlive(pid), patiently).toBe(false);
});

import fs from 'node:fs';
import { expect, test } from 'vitest';
import { unlessFailing } from '../../src/base/errors.ts';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { eventually, isAlive } from '../support/piped.ts';
import { tracingFastPaths } from '../support/preload.ts';
import { Sandbox } from '../support/sandbox.ts';
import { realGit } from './support.ts';

test('a git that was started ahead gets any argument as it is', async () => {
  needs('/proc');
  const folder = `it's $(a) "b" \\ é `;
  const sandbox = new Sandbox({ [`${folder}/a`]: 'a' }).commitAll();
  const { env, taken } = tracingFastPaths(sandbox);
  const client = await connect(sandbox, { env });
  const agrees = async (args: string[], cwd: string, isAhead = true) => {
    const count = () => taken().filter((name) => name === 'standby').length;
    await eventually(async () => {
      const before = count();
      const { stdout, exit_code } = (await client.ok('git', { args, cwd: sandbox.path(cwd) })).data;
      expect({ stdout, exit_code }).toEqual({ ...realGit(sandbox, args, cwd), stderr: undefined });
      expect(count() - before).toBe(Number(isAhead));
    });
  };
  await agrees(['log', '--format= $(touch ran) `touch ran` \\n * " \' é; '], '.');
  await agrees(['log', '--format=a\nb'], '.', false);
  await agrees(['symbolic-ref', '-q', 'missing'], '.');
  fs.renameSync(sandbox.path(folder), sandbox.path(`${folder}x`));
  await agrees(['rev-parse', '--show-prefix'], `${folder}x`);
  expect(sandbox.exists('ran')).toBe(false);

  // Git reads its config only once it has its arguments.
  sandbox.git('config', 'format.pretty', 'format:new %s');
  await agrees(['log'], '.');
});

test('the gits that wait end with a server that is killed', async () => {
  needs('/proc');
  const client = await connect(new Sandbox({ a: 'a' }).commitAll(), { daemon: false });
  for (const name of ['log', 'show']) await client.ok('git', { args: [name] });
  const isChild = (pid: string) =>
    unlessFailing(() => fs.readFileSync(`/proc/${pid}/status`, 'utf8'))?.includes(`PPid:\t${client.pid}\n`);
  const waiting = await eventually(() => {
    const children = fs.readdirSync('/proc').filter(isChild).map(Number);
    expect(children).toHaveLength(4);
    return children;
  });
  process.kill(client.pid, 'SIGKILL');
  await eventually(() => expect(waiting.filter(isAlive)).toEqual([]));
});

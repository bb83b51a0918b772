import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { eventually } from '../support/piped.ts';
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
});

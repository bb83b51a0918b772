import { spawnSync } from 'node:child_process';
import { beforeEach, describe, expect, test } from 'vitest';
import { needs } from '../support/needs.ts';
import { executable, Sandbox } from '../support/sandbox.ts';
import { secret, shell } from './support.ts';

const places = [[[]], [['--allow', 'unconfined']]];

describe('the descriptors of a program', () => {
  beforeEach(() => needs('bubblewrap'));

  test.each(places)('its standard streams can be opened by name, with %j', async (args) => {
    const { sh, start, client } = await shell(new Sandbox(), args);
    const stdin = 'x'.repeat(200_000);
    // More runs than one batch of pipes serves.
    for (let run = 0; run < 5; run++) {
      const { data } = await sh('wc -c < /dev/stdin > /dev/stdout; echo warn > /dev/stderr', { stdin });
      expect(data).toMatchObject({ stdout: '200000\n', stderr: 'warn\n', exit_code: 0 });
    }
    const id = await start('cat /dev/stdin');
    expect((await client.ok('process', { ...id, input: 'hi\n', wait_for: 'hi' })).text).toBe('hi\n[running]');
  });

  test.each(places)('it gets none that the server was started with, with %j', (args) => {
    const sandbox = new Sandbox({ '../outside': secret });
    const look = 'cat <&200; echo ran';
    const call = [executable, 'call', 'execute', JSON.stringify({ command: 'bash', args: ['-c', look] })];
    const launched = (...command: string[]): string =>
      spawnSync('bash', ['-c', 'exec "$@" 200<"$0"', sandbox.path('../outside'), ...command], {
        encoding: 'utf8',
        env: { PATH: process.env.PATH, HOME: sandbox.path('..'), SCOPEFS_STATE_DIR: sandbox.path('../own-state') },
      }).stdout;
    expect(launched(process.execPath, ...call, '--root', sandbox.root, '--exec', 'bash', ...args)).toMatch(/^ran$/m);
    expect(launched('bash', '-c', look)).toBe(`${secret}ran\n`);
  });
});

import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { isAlive } from '../support/piped.ts';
import { Sandbox } from '../support/sandbox.ts';
import { script } from './support.ts';

const patiently = { timeout: 20_000 };

const hasEnded = (pid: string) => !isAlive(Number(pid));

test('only a granted program runs, with its arguments as they are and a chosen environment', async () => {
  const sandbox = new Sandbox({ 'sub/': '' });
  const tool = script(
    sandbox,
    'tools/show',
    'printf "%s|" "$@" "$PWD" "$SSH_AUTH_SOCK" "$API_TOKEN" "$(cat)"; echo oops >&2; exit 3',
  );
  script(sandbox, 'tools/other', 'true');
  const names = async (args: string[]) =>
    (await (await connect(sandbox, { args })).mcp.listTools()).tools.map(({ name }) => name);
  expect(await names([])).not.toContain('execute');
  expect(await names(['--exec', tool])).toContain('execute');

  const client = await connect(sandbox, { args: ['--exec', tool], env: { API_TOKEN: 'host', SSH_AUTH_SOCK: 'agent' } });
  const { data, text } = await client.ok('execute', { command: 'show', args: ['a b', '$HOME;*'], cwd: 'sub' });
  expect(data).toEqual({ stdout: `a b|$HOME;*|${sandbox.path('sub')}|agent|||`, stderr: 'oops\n', exit_code: 3 });
  expect(text).toMatch(/\[stderr\]\noops\n\[exit code 3\]$/);
  await client.ok('execute', { command: 'tools/show' });
  for (const args of [
    { command: 'tools/other' },
    { command: 'sh' },
    { command: 'show x' },
    { command: 'show', cwd: '..' },
  ])
    await client.fails('permission_denied', 'execute', args);
});

test('long output shows its head and tail, reports progress, and pages without running again', async () => {
  const sandbox = new Sandbox();
  const client = await connect(sandbox, { args: ['--exec', script(sandbox, 'count', 'echo run >> runs; seq "$1"')] });
  const progress: unknown[] = [];
  await client.mcp.callTool(
    { name: 'execute', arguments: { command: 'count', args: ['1'] } },
    { onprogress: ({ message }) => progress.push(message) },
  );
  await expect.poll(() => progress).toEqual(['1']);

  let { data } = await client.ok('execute', { command: 'count', args: ['20000'] });
  expect(data.stdout).toMatch(/^1\n2\n[^]*\[…\][^]*\n20000\n$/);
  let all = data.stdout.split('\n[…]')[0];
  while (data.next_cursor) {
    ({ data } = await client.ok('execute', { cursor: data.next_cursor }));
    all += data.stdout;
  }
  expect(all).toBe(Array.from({ length: 20_000 }, (_, n) => `${n + 1}\n`).join(''));
  expect(sandbox.read('runs')).toBe('run\nrun\n');
  const huge = sandbox.run(['call', 'execute', '{"command":"count","args":["2000000"]}', '--exec', './count']).stdout;
  expect([huge.slice(0, 4), /MiB of output were not kept/.test(huge), huge.slice(-8)]).toEqual([
    '1\n2\n',
    true,
    '2000000\n',
  ]);
});

test.each(['timeout', 'cancellation', 'its own exit', "the server's exit"])(
  'the whole process group ends on %s',
  async (cause) => {
    const sandbox = new Sandbox();
    const tool = script(
      sandbox,
      'spawn',
      `trap '' TERM; sleep 300 & echo $! > pid; echo started; ${cause === 'its own exit' ? '' : 'wait'}`,
    );
    const client = await connect(sandbox, { args: ['--exec', tool] });
    const cancel = new AbortController();
    const args = { command: 'spawn', ...(cause === 'timeout' && { timeout_ms: 1500 }) };
    const call = client.mcp
      .callTool({ name: 'execute', arguments: args }, { signal: cancel.signal })
      .catch(() => undefined);
    await expect.poll(() => sandbox.exists('pid') && sandbox.read('pid'), patiently).toMatch(/\n/);
    if (cause === 'cancellation') cancel.abort();
    if (cause === "the server's exit") process.kill(client.pid, 'SIGTERM');
    await expect.poll(() => hasEnded(sandbox.read('pid')), patiently).toBe(true);
    const result = await call;
    if (cause === 'timeout') expect(JSON.stringify(result)).toMatch(/timeout: .*started/);
  },
);

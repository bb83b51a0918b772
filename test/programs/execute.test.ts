import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { anyhow, hasSandbox, patiently, script, shell, uniqueSleep } from './support.ts';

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

  const client = await connect(sandbox, {
    args: ['--exec', tool, '--allow', 'unconfined'],
    env: { API_TOKEN: 'host', SSH_AUTH_SOCK: 'agent' },
  });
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
  const client = await connect(sandbox, {
    args: ['--exec', script(sandbox, 'count', 'echo run >> runs; seq "$1"'), ...anyhow],
  });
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
  const huge = sandbox.run([
    'call',
    'execute',
    '{"command":"count","args":["2000000"]}',
    '--exec',
    './count',
    ...anyhow,
  ]).stdout;
  expect([/^1\n2\n/m.test(huge), /MiB of output were not kept/.test(huge), huge.slice(-8)]).toEqual([
    true,
    true,
    '2000000\n',
  ]);
});

const causes = ['timeout', 'cancellation', 'its own exit', "the server's exit"];
const modes = hasSandbox ? ['confined', 'unconfined'] : ['unconfined'];

test.each(modes.flatMap((mode) => causes.map((cause) => [mode, cause])))(
  'all that a program has started ends with it (%s, %s)',
  async (mode, cause) => {
    const sandbox = new Sandbox();
    const { sleep, count } = uniqueSleep();
    const { client } = await shell(sandbox, mode === 'confined' ? [] : ['--allow', 'unconfined']);
    const leaves = mode === 'confined' ? 'setsid' : '';
    const text = `trap '' TERM; ${leaves} ${sleep} & echo started; echo > made; until [ -e go ]; do sleep 0.02; done`;
    const cancel = new AbortController();
    const args = { command: 'sh', args: ['-c', text], ...(cause === 'timeout' && { timeout_ms: 1500 }) };
    const call = client.mcp.callTool({ name: 'execute', arguments: args }, { signal: cancel.signal }).catch(() => {});
    if (cause !== 'timeout') await expect.poll(count, patiently).toBe(1);
    if (cause === 'its own exit') sandbox.write({ go: '' });
    if (cause === 'cancellation') cancel.abort();
    if (cause === "the server's exit") process.kill(client.pid, 'SIGTERM');
    const result = await call;
    await expect.poll(count, patiently).toBe(0);
    if (cause === 'timeout') expect(JSON.stringify(result)).toMatch(/timeout: .*created: made.*undo_id: .*started/);
  },
);

test('a program gets its variables and its input, and of the server only the variables that are named', async () => {
  const sandbox = new Sandbox();
  const env = { WANTED: 'yes', OTHER: 'no' };
  const text = 'echo "$A|$WANTED|$OTHER|$(cat)"';
  const { sh, client } = await shell(sandbox, ['--env', 'WANTED'], { env });
  expect((await sh(text, { env: ['A=b=c $d'], stdin: 'é in' })).data.stdout).toBe('b=c $d|yes||é in\n');
  expect((await sh(text, { env: { A: 1 } })).data.stdout).toBe('1|yes||\n');
  for (const bad of ['A', '=b', 'A=\0--bind'])
    await client.fails('invalid_request', 'execute', { command: 'sh', env: [bad] });

  const file = sandbox.permissions({ c: { read: ['/*'], env: ['OTHER'] } });
  const fromFile = await shell(sandbox, ['--permissions', file], { env, daemon: true });
  expect((await fromFile.sh(text)).data.stdout).toBe('||no|\n');
});

test.each([
  ['a.ts:\\033[2m11\\033[0m\\n', 'a.ts:11\n'],
  ['10%%\\r50%%\\r100%%\\ndone\\r\\n', '100%\ndone\n'],
  ['kept\\none 1\\ntwo 1\\n\\033[2A\\033[2Kone 2\\n\\033[2Ktwo 2\\n', 'kept\none 2\ntwo 2\n'],
  ['\\033]0;a title\\007\\033]8;;file:///a\\033\\\\a\\033]8;;\\033\\\\\\n', 'a\n'],
  ['|\\033[1G\\033[0K/\\033[1G\\033[0Kadded\\n', 'added\n'],
])('output is what a terminal would be left showing: %s', async (format, plain) => {
  const { sh } = await shell(new Sandbox());
  expect((await sh('printf "$FORMAT"', { env: [`FORMAT=${format}`] })).data.stdout).toBe(plain);
});

test('the reply says when a carriage return has hidden text', async () => {
  const { sh } = await shell(new Sandbox());
  expect((await sh(String.raw`printf 'a,1\rb,2\r'`)).text).toContain('carriage return');
  expect((await sh(String.raw`printf 'a,1\r\nb,2\r\n'`)).text).not.toContain('carriage return');
});

test('a silent program sends progress', async () => {
  const sandbox = new Sandbox();
  const { client } = await shell(sandbox);
  const call = { name: 'execute', arguments: { command: 'sh', args: ['-c', 'until [ -e go ]; do sleep 0.05; done'] } };
  const { isError } = await client.mcp.callTool(call, { onprogress: () => sandbox.write({ go: '' }) });
  expect([isError, sandbox.exists('go')]).toEqual([undefined, true]);
});

test('with no sandbox, a program needs a confirmation or --allow unconfined, and can still be undone', async () => {
  needs('a shell');
  const sandbox = new Sandbox({ a: 'old', '../empty/': '' });
  const env = { PATH: sandbox.path('../empty') };
  const call = { command: 'sh', args: ['-c', 'echo new > a'] };
  const open = (args: string[], answer?: () => 'accept') =>
    connect(sandbox, { args: ['--exec', '/bin/sh', ...args], env, answer });
  if (process.platform === 'linux') {
    const refusal = await (await open([])).fails('confirmation_required', 'execute', call);
    expect(refusal).toMatch(/echo new > a.*Install bubblewrap.*--allow unconfined/);
    script(sandbox, '../empty/bwrap', 'echo "bwrap: No permissions to create a new namespace" >&2; exit 1');
    script(sandbox, '../empty/nsenter', 'exit 1');
    expect(await (await open([])).fails('confirmation_required', 'execute', call)).toMatch(
      /No permissions.*user namespaces/,
    );
    expect(sandbox.read('a')).toBe('old');
  }
  for (const client of [await open([], () => 'accept'), await open(['--allow', 'unconfined'])]) {
    const { data } = await client.ok('execute', call);
    expect(sandbox.read('a')).toBe('new\n');
    await client.ok('undo', { undo_id: data.undo_id });
    expect(sandbox.read('a')).toBe('old');
  }
  const unconfined = await open(['--allow', 'unconfined']);
  await unconfined.fails('confirmation_required', 'execute', { ...call, env: ['LD_PRELOAD=./mine.so'] });
  await unconfined.ok('execute', { ...call, env: ['NODE_ENV=test'] });
});

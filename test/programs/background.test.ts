import { expect, test } from 'vitest';
import { Sandbox } from '../support/sandbox.ts';
import { patiently, shell, uniqueSleep } from './support.ts';

test('a background process takes input, gives each piece of output once, and holds up no other call', async () => {
  const sandbox = new Sandbox();
  const { client, start, sh } = await shell(sandbox);
  const id = await start(
    'echo ready; while read name; do [ "$name" = end ] && exit 3; printf "hi \\033[1m$name\\033[0m\\n"; done',
  );
  expect((await client.ok('process', { ...id, wait_for: 'ready' })).text).toBe('ready\n[running]');

  const waiting = client.ok('process', { ...id, wait_for: 'hi Ann' });
  await client.ok('write', { path: 'a', content: '1' });
  await sh('true');
  expect((await client.ok('process', { ...id, input: 'Ann\n' })).data.running).toBe(true);
  expect((await waiting).data.stdout).toBe('hi Ann\n');
  expect((await client.ok('process', { ...id, wait_for: 'never', wait_ms: 20 })).text).toMatch(
    /did not come[^]*no output/,
  );

  expect((await client.ok('process', { ...id, input: 'end\n', wait_ms: 20_000 })).data).toMatchObject({
    running: false,
    exit_code: 3,
  });
  expect((await client.ok('process')).text).toMatch(new RegExp(`^${id.process_id}  exit code 3  sh -c echo ready`));
  await client.fails('conflict', 'process', { ...id, input: 'more' });
  await (await shell(sandbox)).client.fails('invalid_request', 'process', id);
});

test('processes are bounded in number and in output', async () => {
  const { client, start } = await shell(new Sandbox());
  const ids = [];
  for (let count = 0; count < 8; count++) ids.push(await start('sleep 300'));
  await client.fails('limit_exceeded', 'execute', { command: 'sh', background: true });
  expect((await client.ok('process', { ...ids[0], stop: true })).text).toMatch(/\[stopped\]$/);

  let { data } = await client.ok('process', { ...(await start('seq 1000000')), wait_ms: 20_000 });
  expect(data.stdout).toMatch(/^1\n2\n[^]*\n1000000\n$/);
  let all = '';
  while (data.next_cursor) {
    ({ data } = await client.ok('process', { cursor: data.next_cursor }));
    all += data.stdout;
  }
  expect([all.length < 1_200_000, /MiB of output were not kept/.test(all)]).toEqual([true, true]);
});

test.each(['a stop', 'its client', 'its client of a daemon'])('a process ends with %s', async (cause) => {
  const { sleep, count } = uniqueSleep();
  const sandbox = new Sandbox();
  const { client, start } = await shell(sandbox, [], { daemon: cause.endsWith('daemon') });
  const id = await start(`trap 'echo tidied; exit' TERM; ${sleep} & wait`);
  await expect.poll(count, patiently).toBe(1);
  if (cause === 'a stop') expect((await client.ok('process', { ...id, stop: true })).data.stdout).toBe('tidied\n');
  else await client.mcp.close();
  await expect.poll(count, patiently).toBe(0);
});

test('a process outlives a wider scope, and ends when the scope narrows', async () => {
  const { sleep, count } = uniqueSleep();
  const sandbox = new Sandbox({ 'a/f': 'private', 'b/': '' });
  const save = (rights: object) => sandbox.permissions({ c: { read: ['/*'], ...rights } });
  const { client, start } = await shell(sandbox, ['--permissions', save({})]);
  const id = await start(`cat a/f; ${sleep}`);
  await expect.poll(count, patiently).toBe(1);
  save({ write: ['b'] });
  await client.ok('write', { path: 'b/f', content: '' });
  expect([count(), (await client.ok('process')).data.processes[0].running]).toEqual([1, true]);
  save({ deny: ['a'] });
  await expect.poll(count, patiently).toBe(0);
  const { text } = await client.ok('process', { ...id, wait_ms: 20_000 });
  expect(text).toMatch(/^(?![^]*private)[^]*rights have narrowed/);
});

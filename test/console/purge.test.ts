import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

test('purge forgets one change with its copies, or all with the caches, and touches no file', async () => {
  const large = Object.fromEntries(Array.from({ length: 1001 }, (_, at) => [`large/${at}`, '']));
  const box = new Sandbox({
    ...large,
    a: 'FIRST',
    b: 'SECOND',
    '../state/cache/index/shard': 'CACHED',
    '../state/set-aside/x': 'ONLY COPY',
  });
  const client = await connect(box);
  const remove = async (path: string) => (await client.ok('delete', { path, recursive: true })).data.undo_id;
  const [first, second, third] = [await remove('a'), await remove('b'), await remove('large')];
  const stored = () => JSON.stringify(box.snapshot('../state'));
  const trash = () => fs.readdirSync(`${box.state}/journal/trash`);

  expect(box.run(['purge', first]).status).toBe(0);
  expect(trash()).toHaveLength(1);
  expect(box.run(['purge', third]).status).toBe(0);
  expect(trash()).toEqual([]);
  expect(box.run(['purge', third])).toMatchObject({ status: 2, stderr: expect.stringContaining('no change') });
  expect(stored()).not.toContain('FIRST');
  await client.fails('invalid_request', 'undo', { undo_id: first });
  await client.ok('undo', { undo_id: second });

  expect(box.run(['purge'])).toMatchObject({ status: 2, stderr: expect.stringContaining('add --yes') });
  expect(stored()).toMatch(/CACHED.*SECOND/);
  expect(box.run(['purge', '--yes']).stdout).toMatch(/^Forgot 2 changes .* and 6 B of caches/);
  expect(stored()).not.toMatch(/CACHED|SECOND/);
  expect([box.read('b'), box.read('../state/set-aside/x')]).toEqual(['SECOND', 'ONLY COPY']);
  await client.ok('undo', { undo_id: await remove('b') });
});

import { expect, test } from 'vitest';
import { Sandbox } from '../support/sandbox.ts';
import { savedIn, shell } from './support.ts';

test('undo keeps the copy of an ignored file that the same run or a later one has emptied or removed', async () => {
  const logs = Object.fromEntries(['a.log', 'b.log', 'c.log', 'data/d'].map((name) => [name, `only in ${name}`]));
  const sandbox = new Sandbox({ '.gitignore': '*.log\ndata\n', ...logs }).commitAll();
  const { sh, client } = await shell(sandbox);
  const since = (await sh('cp a.log a; cp b.log b; cp data/d d; echo new > new')).data.undo_id;
  await sh('cp c.log c; : > c.log; echo 1 >> new');
  await sh(': > b.log; rm data/d');
  const { text } = await client.ok('undo', { since });
  expect([sandbox.read('b'), savedIn(text, 'c'), sandbox.read('d')]).toEqual([
    logs['b.log'],
    logs['c.log'],
    logs['data/d'],
  ]);
  expect(['a', 'c', 'new'].filter((name) => sandbox.exists(name))).toEqual([]);
});

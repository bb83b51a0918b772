import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { filler, placesOf, untilIndexed } from './support.ts';

test('denied files move no result, count, score or note', async () => {
  const readable = filler(
    400,
    (at) => `${at % 3 === 0 ? 'secret' : 'public'} rotation ${'key '.repeat(at % 5)}\nfunction rotate${at}() {}\n`,
  );
  const sandbox = new Sandbox(readable);
  const client = await connect(sandbox, { args: ['--deny', '*.private'] });
  const calls = [
    { query: 'secret', mode: 'literal', output: 'count', limit: 500 },
    { query: 's\\w+t rot', mode: 'regex', output: 'files', limit: 500 },
    { query: 'secret key rotation', mode: 'ranked', limit: 200 },
    { query: 'rotate12', mode: 'ranked' },
    { query: 'key', mode: 'ranked', limit: 200 },
    { query: 'hunter2' },
    { query: '12.txt', mode: 'filename' },
    { query: 'privat', mode: 'filename' },
  ];
  const answers = async () => {
    await untilIndexed(client);
    const replies = [];
    for (const call of calls) replies.push({ ...(await client.ok('search', call)).data, next_cursor: undefined });
    return replies;
  };
  const before = await answers();
  expect(before.map(({ results }) => results.length > 0)).toEqual([true, true, true, true, true, false, true, false]);

  const secret = 'secret key rotation hunter2\nfunction rotate12() {}\n';
  sandbox.write(
    Object.fromEntries(
      Object.keys(readable).flatMap((file) => [
        [`${file}.private`, secret],
        [`${file}.2.private`, secret],
      ]),
    ),
  );
  sandbox.write({ '.env.private': secret, 'a.private': 'binary\0' });
  expect(await answers()).toEqual(before);
});

test('a client sees only its own folders, also through links', async () => {
  const sandbox = new Sandbox({
    ...filler(300, () => 'needle\n'),
    'notes/a.txt': 'needle\n',
    'notes/hidden.txt': 'needle\n',
    'notes/out.txt': { link: '../filler/0/0.txt' },
    'notes/out': { link: '../filler' },
    alias: { link: 'notes' },
  });
  const file = sandbox.permissions({ narrow: { read: ['notes', 'alias'], deny: ['alias/hidden.txt'] } });
  const client = await connect(sandbox, { args: ['--permissions', file] });
  for (const mode of ['literal', 'ranked']) {
    const files = (more: object = {}) => placesOf(client, sandbox, { query: 'needle', mode, output: 'files', ...more });
    expect(await files({ path: 'alias' })).toEqual(['alias/a.txt']);
    expect((await files()).filter((found) => !found.startsWith('notes/'))).toEqual([]);
    expect(await files({ include_ignored: true })).toEqual(await files());
    for (const path of ['filler', 'notes/out', 'notes/out.txt', '..'])
      await client.fails('permission_denied', 'search', { query: 'needle', mode, path });
  }
});

test('a folder swapped for a link to the outside shows nothing from there', async () => {
  needs('symbolic links');
  const sandbox = new Sandbox({
    ...filler(300),
    'z/a.txt': 'inside\n',
    '../outside/a.txt': 'outside\n',
  });

  fs.symlinkSync(sandbox.path('../outside'), sandbox.path('../link'));
  const client = await connect(sandbox);
  const swap = (away: string, back: string) => {
    fs.renameSync(sandbox.path('z'), sandbox.path(away));
    fs.renameSync(sandbox.path(back), sandbox.path('z'));
  };

  const swapping = setInterval(
    () => (sandbox.exists('../link') ? swap('../folder', '../link') : swap('../link', '../folder')),
    1,
  );
  try {
    for (let round = 0; round < 25; round++)
      expect(await placesOf(client, sandbox, { query: 'o.t.i.e', mode: 'regex', output: 'count' })).toEqual([]);
  } finally {
    clearInterval(swapping);
  }
});

import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { allResults, placesOf, relative, untilIndexed } from './support.ts';

const files = (folder: string, count: number, lines = 1) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`${folder}${at}.txt`, 'needle\n'.repeat(lines)]));

test('a common word is sampled in each subfolder, alike with and without the index, and its pages lose nothing', async () => {
  const sandbox = new Sandbox({
    ...files('src/a/', 30, 20),
    ...files('src/b/deep/', 20),
    ...files('src/c/', 2, 30),
    'src/d/hay.txt': 'hay\n',
    'src/main.txt': 'needle\n',
  });
  const client = await connect(sandbox);
  const query = { query: 'needle', mode: 'literal' };
  const { data } = await client.ok('search', query);
  const shown = data.results.map(({ path }: any) => relative(sandbox, path));
  expect(shown).toEqual(shown.toSorted());
  expect([...new Set(shown.map((path: string) => path.split('/')[1]))]).toEqual(['a', 'b', 'c', 'main.txt']);
  expect(data.total.at_least).toBe(true);

  await untilIndexed(client);
  const indexed = (await client.ok('search', query)).data;
  expect([indexed.results, indexed.total]).toEqual([data.results, data.total]);
  const places = (await allResults(client, query)).map(({ path, line }) => `${path}:${line}`);
  expect([places.length, new Set(places).size]).toEqual([681, 681]);
  expect(await placesOf(client, sandbox, { ...query, limit: 2 })).toEqual(['src/a/0.txt:1', 'src/a/0.txt:2']);
});

test('counting stops in a folder of very many matching files, unless a count is asked for', async () => {
  const client = await connect(new Sandbox(files('', 600)));
  const { total } = (await client.ok('search', { query: 'needle' })).data;
  expect(total.at_least).toBe(true);
  expect(total.files).toBeLessThan(600);
  expect((await client.ok('search', { query: 'needle', output: 'count' })).data.total).toEqual({
    lines: 600,
    files: 600,
  });
});

test.each([
  { query: 'needle', mode: 'literal' },
  { query: 'nee\\w+le', mode: 'regex' },
  { query: '^\\w{6}$', mode: 'regex' },
])('each top folder gets a share, however late its matches come: %j', async (query) => {
  const hay = (folder: string) =>
    Object.fromEntries(Array.from({ length: 250 }, (_, at) => [`${folder}/hay${at}`, 'need a lie\n']));
  const sandbox = new Sandbox({
    ...files('a/', 30, 20),
    ...hay('b'),
    ...files('b/late', 5),
    ...hay('c'),
    ...files('d/', 1, 2),
    ...files('e/', 40),
    ...hay('f'),
    ...files('f/late', 1),
  });
  const client = await connect(sandbox);
  const note = async () => (await client.ok('search', query)).text.match(/by folder: .*\./)![0];
  const expected = await note();
  expect(expected).toMatch(/: a\/ 5\d\d\+, b\/ [3-5]\+?, d\/ 2, e\/ \d+\+?, f\/ 1\.$/);
  await untilIndexed(client);
  expect(await note()).toBe(expected);
});

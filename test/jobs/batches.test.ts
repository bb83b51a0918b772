import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { aroundCall } from '../support/preload.ts';
import { Sandbox } from '../support/sandbox.ts';

const pairsOf = (...pairs: string[]) =>
  pairs.map((pair) => ({ source: pair.split('>')[0], destination: pair.split('>')[1] }));
const inodeOf = (box: Sandbox, file: string) => fs.statSync(box.path(file)).ino;

test('swaps, cycles and chains are one change, in any order, and one undo', async () => {
  const box = new Sandbox({ a: 'A', b: 'B', c: 'C', 'd/in': 'D', e: 'E', f: 'F', g: 'G' });
  const client = await connect(box);
  const [before, inode] = [box.snapshot(), inodeOf(box, 'a')];
  const { data } = await client.ok('move', {
    pairs: pairsOf('a>b', 'c>d', 'b>a', 'd>e', 'e>c', 'f>g', 'g>new/deep/h'),
  });
  expect(['a', 'b', 'c', 'd', 'e/in', 'g', 'new/deep/h'].map((file) => box.read(file)).join('')).toBe('BAECDFG');
  expect(inodeOf(box, 'b')).toBe(inode);
  const after = box.snapshot();
  expect(Object.keys(after)).toHaveLength(10);
  expect((await client.ok('undo')).text + box.run(['history', '--diff']).stdout).not.toContain('scopefs-tmp');
  const undone = await client.ok('undo', { undo_id: data.undo_id });
  expect([box.snapshot(), inodeOf(box, 'a')]).toEqual([before, inode]);
  await client.ok('undo', { undo_id: undone.data.undo_id });
  expect(box.snapshot()).toEqual(after);
});

test('one bad item stops a batch whole, and overlaps are named', async () => {
  const box = new Sandbox({ a: 'A', b: 'B', 'd/in': 'D', secret: 'S' });
  const client = await connect(box, { args: ['--deny', 'secret'] });
  const before = box.snapshot();
  const cases: [string, string, object, string][] = [
    ['file_not_found', 'move', { pairs: pairsOf('a>x', 'gone>y') }, 'gone'],
    ['already_exists', 'move', { pairs: pairsOf('d>x', 'a>b') }, 'b already exists'],
    ['permission_denied', 'copy', { pairs: pairsOf('a>x', 'secret>y') }, 'secret'],
    ['invalid_request', 'move', { pairs: pairsOf('a>x', 'a>y') }, 'a is named twice as a source'],
    ['invalid_request', 'copy', { pairs: pairsOf('a>x', 'b>x') }, 'x is named twice as a destination'],
    ['invalid_request', 'move', { pairs: pairsOf('d>x', 'd/in>y') }, 'lies inside d'],
    ['invalid_request', 'move', { pairs: pairsOf('d>x', 'a>d/a') }, 'lies inside d'],
    ['invalid_request', 'move', { source: 'a', destination: 'x', pairs: pairsOf('b>y') }, 'not both'],
    ['invalid_request', 'move', { source: 'a' }, '`destination` is required'],
    ['invalid_request', 'delete', { paths: [] }, 'is required'],
    ['invalid_request', 'delete', { paths: ['d/in', 'd'], recursive: true }, 'lies inside d'],
    ['invalid_request', 'delete', { paths: ['a', 'd'] }, 'recursive'],
    ['file_not_found', 'delete', { paths: ['a', 'gone'] }, 'gone'],
  ];
  for (const [code, tool, args, words] of cases) expect(await client.fails(code, tool, args)).toContain(words);
  expect(box.snapshot()).toEqual(before);

  await client.ok('copy', { pairs: pairsOf('a>b', 'b>a', 'd>all/', 'a>all/'), overwrite: true });
  expect(['a', 'b', 'all/d/in', 'all/a'].map((file) => box.read(file)).join('')).toBe('BADA');
});

test('300 files are listed in one call and sorted in another, with a short reply', async () => {
  const names = Array.from({ length: 300 }, (_, index) => `Scan (${index}).${['pdf', 'jpg', 'zip'][index % 3]}`);
  const box = new Sandbox(Object.fromEntries(names.map((name) => [name, name])));
  const client = await connect(box);
  const before = box.snapshot();
  expect((await client.ok('list', { path: '.' })).text.split('\n')).toEqual(names.toSorted());
  const moved = await client.ok('move', {
    pairs: names.map((source) => ({ source, destination: `${source.slice(-3)}/` })),
  });
  expect(fs.readdirSync(box.root).toSorted()).toEqual(['jpg', 'pdf', 'zip']);
  const deleted = await client.ok('delete', { paths: ['jpg', 'zip'], recursive: true });
  expect(deleted.text).toContain('Deleted 2 paths, with 200 entries in them.');
  const undone = await client.ok('undo', { since: moved.data.undo_id });
  expect(box.snapshot()).toEqual(before);
  expect(Math.max(moved.text.length, undone.text.length)).toBeLessThan(1000);
});

test('an entry that waits in a swap gets a visible name if another program takes its place', async () => {
  const box = new Sandbox({ a: 'A', b: 'B' });
  const recreate = `call(); if (args[1].includes('parked')) fs.writeFileSync(${JSON.stringify(box.path('a'))}, 'NEW');`;
  const client = await connect(box, { env: aroundCall(box, 'renameSync', recreate) });
  const text = await client.fails('conflict', 'move', { pairs: pairsOf('a>b', 'b>a') });
  const [kept] = /scopefs-kept-[\w-]+/.exec(text)!;
  expect(fs.readdirSync(box.root).toSorted()).toEqual(['a', 'b', kept]);
  expect(['a', 'b', kept].map((file) => box.read(file))).toEqual(['NEW', 'B', 'A']);
});

test('a large folder goes into the journal whole, comes back as it was, and leaves with its record', async () => {
  const box = new Sandbox(
    Object.fromEntries(Array.from({ length: 1001 }, (_, index) => [`big/${index % 7}/${index}`, 'old'])),
  );
  const client = await connect(box);
  const [before, inode] = [box.snapshot(), inodeOf(box, 'big/0/0')];
  const undo = async (args: object) => (await client.ok('undo', args)).data.undo_id;
  const { undo_id } = (await client.ok('delete', { path: 'big', recursive: true })).data;
  expect(box.snapshot()).toEqual({});
  await undo({ undo_id: await undo({ undo_id }) });
  expect(box.snapshot()).toEqual({});
  const restored = await undo({ undo_id });
  expect([box.snapshot(), inodeOf(box, 'big/0/0')]).toEqual([before, inode]);
  expect(await client.fails('conflict', 'undo', { undo_id })).toContain('undone already');
  box.write({ 'big/0/0': 'NEW' });
  await client.fails('conflict', 'undo', { undo_id: restored });

  await client.ok('delete', { path: 'big', recursive: true });
  const journal = `${box.state}/journal`;
  expect(fs.readdirSync(`${journal}/trash`)).toHaveLength(1);
  for (const name of ['history', 'pruned']) fs.rmSync(`${journal}/${name}`, { recursive: true });
  await client.ok('mkdir', { path: 'later' });
  await expect.poll(() => fs.readdirSync(`${journal}/trash`), { timeout: 20_000 }).toEqual([]);
});

test('executable changes only the mode, can be undone, and asks for a hook', async () => {
  needs('modes');
  const box = new Sandbox({ run: 'echo hi\n', '.githooks/pre-commit': 'echo hook\n' });
  fs.chmodSync(box.path('run'), 0o640);
  const client = await connect(box, { answer: () => 'decline' });
  const { ino } = fs.statSync(box.path('run'));
  const { data } = await client.ok('write', { path: 'run', executable: true });
  expect(fs.statSync(box.path('run')).ino).toBe(ino);
  expect(box.snapshot().run).toBe('750 echo hi\n');
  expect((await client.ok('write', { path: 'run', executable: true })).text).toBe('run is executable already.');
  await client.ok('undo', { undo_id: data.undo_id });
  expect([box.snapshot().run, fs.statSync(box.path('run')).ino]).toEqual(['640 echo hi\n', ino]);
  await client.ok('write', { path: 'run', content: 'more\n', append: true, executable: true });
  expect(box.snapshot().run).toBe('750 echo hi\nmore\n');
  await client.ok('write', { path: 'run', content: '', overwrite: true, executable: false });
  expect(box.snapshot().run).toBe('640 ');
  await client.fails('file_not_found', 'write', { path: 'gone', executable: true });
  await client.fails('invalid_request', 'write', { path: '.', executable: true });

  await client.call('write', { path: '.githooks/pre-commit', executable: true });
  expect(client.questions[0]).toMatch(/becomes executable[^]*\+echo hook/);
  expect(fs.statSync(box.path('.githooks/pre-commit')).mode & 0o111).toBe(0);
});

test('a document that is made of text can be written, and a packed one cannot', async () => {
  const notebook = (source: string) =>
    JSON.stringify({
      cells: [{ cell_type: 'markdown', metadata: {}, source }],
      metadata: {},
      nbformat: 4,
      nbformat_minor: 4,
    });
  const box = new Sandbox({
    'a.ipynb': notebook('old'),
    'a.rtf': '{\\rtf1 old}',
    'a.eml': 'From: a@b.c\nSubject: old\n\nold\n',
  });
  const client = await connect(box);
  const texts = {
    'a.ipynb': notebook('new'),
    'b.ipynb': notebook('new'),
    'a.rtf': '{\\rtf1 new}',
    'a.eml': 'Subject: new\n\nnew\n',
  };
  for (const [path, content] of Object.entries(texts)) {
    await client.ok('write', { path, content, overwrite: true });
    expect(box.read(path)).toBe(content);
  }
  for (const kind of ['ipynb', 'docx', 'xlsx', 'pdf', 'pptx', 'ppsx', 'odt', 'ods', 'epub', 'zip'])
    await client.fails('operation_not_supported', 'write', { path: `a.${kind}`, content: '# Title', overwrite: true });
});

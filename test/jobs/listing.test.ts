import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { aroundCall } from '../support/preload.ts';
import { Sandbox } from '../support/sandbox.ts';
import { shellGlob } from '../support/shell.ts';
import { listAll } from '../watch/support.ts';

const many = (prefix: string, count: number) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const empty = (paths: string[]) => Object.fromEntries(paths.map((path) => [path, '']));

test('several globs, exclusions and ignore_case pick what bash does', async () => {
  needs("bash's globstar");
  const folders = ['src/', 'src/Test/', 'src/Test/deep/', 'lib/', 'lib/dist/', 'dist/'];
  const paths = [
    ...folders,
    ...['', ...folders].flatMap((folder) => ['a.ts', 'B.TS', 'a.test.ts', 'c.md'].map((name) => folder + name)),
  ];
  const box = new Sandbox(empty(paths));
  const client = await connect(box);
  const cases: [object, wanted: string, unwanted: string[]][] = [
    [{ glob: ['*.md', 'src/*.ts'] }, '{**/*.md,src/*.ts}', []],
    [{ glob: ['*.ts', '!*.test.ts'] }, '**/*.ts', ['**/*.test.ts']],
    [{ glob: '*.ts', exclude: 'dist' }, '**/*.ts', ['**/dist/**']],
    [{ glob: '*.ts', exclude: ['dist/', '*.test.ts'] }, '**/*.ts', ['**/dist/**', '**/*.test.ts']],
    [{ glob: '*.Ts', ignore_case: true }, '**/*.[tT][sS]', []],
    [{ glob: 'SRC/**/[a-b].ts', exclude: ['test'], ignore_case: true }, 'src/**/[abAB].[tT][sS]', ['**/Test/**']],
    [{ recursive: true, exclude: ['dist', '*.md'] }, '**', ['**/dist', '**/dist/**', '**/*.md']],
    [{ exclude: ['*.ts', 'lib'] }, '*', ['*.ts', 'lib']],
  ];
  for (const [args, wanted, unwanted] of cases) {
    const [yes, ...no] = [wanted, ...unwanted].map((glob) => shellGlob(box.root, glob));
    const expected = paths.filter((path) =>
      [yes!, ...no].every((set) => set.has(path.replace(/\/$/, '')) === (set === yes)),
    );
    for (const include_ignored of [false, true])
      expect(
        (await listAll(client, box, { ...args, include_ignored, limit: 5 })).toSorted(),
        JSON.stringify(args),
      ).toEqual(expected.toSorted());
  }
  expect((await client.ok('list', { glob: '*.md', exclude: '*.md' })).text).toBe('Nothing matches.');
  expect((await client.ok('list', { depth: 1, exclude: ['*.ts', '*.TS', 'dist', 'src'] })).text).toBe(
    'c.md\nlib/\t1 file',
  );
});

test('a cut tree gives each folder its share and says the totals, and its pages reach each entry once', async () => {
  const files = [
    ...many('docs/page', 300),
    ...['a', 'b'].flatMap((name) => many(`packages/${name}/src/f`, 100)),
    'z/last',
  ];
  const box = new Sandbox(empty([...files, 'private/x']));
  const client = await connect(box, { args: ['--deny', 'private'] });
  const { text } = await client.ok('list', { recursive: true });
  const count = (start: string) => text.split('\n').filter((line) => line.startsWith(start)).length;
  expect(text).toContain('308 more items, of 501 files and 7 folders in all.');
  expect(['docs/', 'packages/', 'packages/a/', 'packages/b/', 'z/'].map(count)).toEqual([99, 99, 49, 49, 2]);
  const all = await listAll(client, box, { recursive: true });
  expect(all.filter((path) => !path.endsWith('/')).toSorted()).toEqual(files.toSorted());
});

test("a folder's size is that of the files that the client may read in it", async () => {
  const box = new Sandbox({
    '.gitignore': 'out',
    'a/one': '1',
    'a/out/two': '22',
    'a/.env': 'SECRET=1',
    'a/private/x': 'x'.repeat(100),
    'a/link': { link: '../b' },
    'b/deep/big': 'x'.repeat(50),
    file: 'x'.repeat(20),
  });
  box.git('init', 'b');
  const client = await connect(box, { args: ['--deny', 'a/private'] });
  const sizes = async (args: object) =>
    (await client.ok('list', args)).data.items.map(({ name, size }: any) => `${name} ${size}`);
  expect(await sizes({ sort: 'size' })).toEqual(['b 50', 'file 20', '.gitignore 3', 'a 3']);
  expect(await sizes({ path: 'b', recursive: true, details: true })).toEqual(['deep 50', 'big 50']);

  const refuse = `if (String(args[0]).endsWith('out')) throw Object.assign(new Error('no'), { code: 'EACCES' }); return call();`;
  const refused = await connect(box, { args: ['--deny', 'a/private'], env: aroundCall(box, 'openSync', refuse) });
  expect((await refused.ok('list', { details: true })).text).toMatch(/^a\/\tat least 1 B, .*\nb\/\t50 B, /m);
});

test('duplicates are the readable files with equal content, and the others are hardly read', async () => {
  const large = 'x'.repeat(300_000);
  const box = new Sandbox({
    'a/big': large,
    'b/big (1)': large,
    'end differs': `${large.slice(1)}y`,
    'start differs': `y${large.slice(1)}`,
    alone: large + large,
    ...Object.fromEntries(['s1', 's2', 's3', '.env', 'private/s'].map((name) => [name, 'same'])),
    'not same': 'SAME',
    ...empty(['e1', 'e2']),
    link: { link: 's1' },
  });
  const log = JSON.stringify(box.path('../reads'));
  const note = `const n = call(); fs.appendFileSync(${log}, fs.fstatSync(args[0]).ino + ' ' + n + '\\n'); return n;`;
  const client = await connect(box, { args: ['--deny', 'private'], env: aroundCall(box, 'readSync', note) });
  const { data, text } = await client.ok('list', { duplicates: true });
  expect(data.groups).toEqual([
    { size: 300_000, files: 2, paths: ['a/big', 'b/big (1)'].map((name) => box.path(name)) },
    { size: 4, files: 3, paths: ['s1', 's2', 's3'].map((name) => box.path(name)) },
  ]);
  expect(text).toMatch(/\n\n3 equal files of 4 B:\ns1\ns2\ns3$/);
  const readOf = (name: string) =>
    box.read('../reads').match(new RegExp(`(?<=^${fs.statSync(box.path(name)).ino} )\\d+`, 'gm'));
  expect([readOf('alone'), readOf('start differs')]).toEqual([null, ['4096']]);

  const first = await client.ok('list', { duplicates: true, limit: 3 });
  expect(first.text).toMatch(/3 equal files of 4 B, 1 on this page:\ns1$/);
  expect((await client.ok('list', { cursor: first.data.next_cursor })).text).toMatch(/:\ns2\ns3$/);
  expect((await client.ok('list', { duplicates: true, exclude: ['b', 's*'] })).text).toContain('Found no files');
});

test('duplicates leaves cloud placeholders alone, and says so', async ({ skip }) => {
  const box = new Sandbox(empty(['a', 'b']));
  for (const name of ['a', 'b']) fs.truncateSync(box.path(name), 100_000);
  skip(fs.statSync(box.path('a')).blocks > 0, 'this disk has given a sparse file a block');
  const client = await connect(box, { env: process.platform === 'linux' ? { SCOPEFS_PLATFORM: 'darwin' } : {} });
  expect((await client.ok('list', { duplicates: true })).text).toMatch(
    /Not compared: cloud placeholders: a and 1 more.*\nFound no/,
  );
});

import { rgPath } from '@vscode/ripgrep';
import iconv from 'iconv-lite';
import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { allResults, filler, placesOf, relative, untilIndexed } from './support.ts';

test('`paths` and `exclude` pick the files, and each match comes once', async () => {
  const names = ['a/x.ts', 'a/x.test.ts', 'a/gen/y.ts', 'b/x.md', 'b/skip.log', 'c/x.ts', 'top.ts'];
  const sandbox = new Sandbox({ ...Object.fromEntries(names.map((name) => [name, 'hit\n'])), '.gitignore': '*.log\n' });
  const client = await connect(sandbox);
  const files = async (args: object) =>
    (await placesOf(client, sandbox, { query: 'hit', output: 'files', ...args })).toSorted();
  expect(await files({ paths: ['a/gen', 'top.ts', 'a', 'a/x.ts', 'top.ts'] })).toEqual([
    'a/gen/y.ts',
    'a/x.test.ts',
    'a/x.ts',
    'top.ts',
  ]);
  expect(await files({ paths: ['b', 'b/skip.log'] })).toEqual(['b/skip.log', 'b/x.md']);
  expect(await files({ paths: 'c' })).toEqual(['c/x.ts']);
  expect(await files({ glob: '*.ts', exclude: ['gen', '*.test.ts', 'c/**'] })).toEqual(['a/x.ts', 'top.ts']);
  expect(await files({ glob: ['*.md', 'a/**', '!*.test.ts'] })).toEqual(['a/gen/y.ts', 'a/x.ts', 'b/x.md']);
  await client.fails('file_not_found', 'search', { query: 'hit', paths: ['a', 'absent'] });
});

describe('multiline', () => {
  const texts = [
    'open(\n  first,\n  second\n)\n',
    'no\nopen(',
    'first,\nopen(x)\nopen(\n\n)',
    '\nfirst é\nsecond',
    'second\n',
  ];

  test('finds the lines that ripgrep finds, with and without the index', async () => {
    const sandbox = new Sandbox({
      ...Object.fromEntries(texts.map((text, at) => [`${at}.txt`, text])),
      ...filler(250),
    });
    const client = await connect(sandbox);
    const queries = [
      'open\\(\\n\\s+first',
      'open\\([^)]*\\)',
      '(?s)first.*second',
      '\\nfirst',
      '\\Afirst',
      'second\\n',
      'open\\(\\s*',
      '\\w\\n\\w+\\(',
      'second\\z',
    ];
    for (const isIndexed of [false, true]) {
      if (isIndexed) await untilIndexed(client);
      for (const query of queries) {
        const { stdout } = spawnSync(rgPath, ['--no-config', '-Un', '--path-separator=/', '-e', query, '.'], {
          cwd: sandbox.root,
          encoding: 'utf8',
        });
        const results = await allResults(client, { query, mode: 'regex', multiline: true });
        const ours: string[] = results.flatMap(({ path, line, snippet }) =>
          snippet.split('\n').map((text: string, at: number) => `./${relative(sandbox, path)}:${line + at}:${text}`),
        );
        expect(stdout).not.toBe('');
        expect(ours.toSorted(), query).toEqual(stdout.trimEnd().split('\n').toSorted());
      }
    }
  });

  test('a line break in the query is enough, and matches CRLF too', async () => {
    const sandbox = new Sandbox({
      'a.txt': 'x\r\nopen(\r\n  first,\r\ny\r\n',
      'b.txt': `start\n${'line\n'.repeat(50)}stop\n`,
    });
    const client = await connect(sandbox);
    expect((await client.ok('search', { query: 'open(\n  first', context: 1 })).text).toBe(
      'a.txt\n1- x\n2: open(\n3:   first,\n4- y',
    );
    expect(await placesOf(client, sandbox, { query: 'open\\(\\n +first' })).toEqual(['a.txt:2']);
    expect(await placesOf(client, sandbox, { query: '^x\\r\\n', mode: 'regex' })).toEqual(['a.txt:1']);
    const { text } = await client.ok('search', { query: '(?s)start.*stop', mode: 'regex', multiline: true });
    expect(text).toMatch(/20: line\n21: …$/);
  });
});

test('`encoding` finds text in files that are not UTF-8, beside those that are', async () => {
  const sandbox = new Sandbox({
    ...filler(250),
    'latin.txt': iconv.encode('x\nHerr Müller\n', 'windows-1252'),
    'utf8.txt': 'Herr Müller\n',
    'wide.txt': iconv.encode('Herr Müller\n', 'utf-16le'),
    'japanese.txt': iconv.encode('請求書の表示\n', 'shift_jis'),
  });
  const client = await connect(sandbox);
  for (const isIndexed of [false, true]) {
    if (isIndexed) await untilIndexed(client);
    const places = (query: string, encoding: string) => placesOf(client, sandbox, { query, encoding, mode: 'literal' });
    expect(await places('Herr Müller', 'windows-1252')).toEqual(['latin.txt:2', 'utf8.txt:1']);
    expect(await places('Müller', 'utf-16le')).toEqual(['utf8.txt:1', 'wide.txt:1']);
    expect(await places('表示', 'shift_jis')).toEqual(['japanese.txt:1']);
    expect((await client.ok('search', { query: 'Müller', mode: 'literal' })).text).toContain('name their `encoding`');
  }
  await client.fails('invalid_request', 'search', { query: 'a', encoding: 'klingon' });
});

describe('a cut reply', () => {
  const tree = (folder: string, files: number, lines: number) =>
    Object.fromEntries(Array.from({ length: files }, (_, at) => [`${folder}/${at}.txt`, 'needle\n'.repeat(lines)]));

  test('shares its room among the folders, gives totals, and its pages hold each match once', async () => {
    const sandbox = new Sandbox({
      ...tree('docs', 120, 2),
      ...tree('packages/a', 3, 40),
      ...tree('packages/b', 1, 1),
      ...tree('z', 2, 1),
    });
    const client = await connect(sandbox);
    const { text, data } = await client.ok('search', { query: 'needle' });
    const count = (folder: string) =>
      data.results.filter(({ path }: any) => relative(sandbox, path).startsWith(folder)).length;
    expect([count('docs'), count('packages/a'), count('packages/b'), count('z')]).toEqual([49, 48, 1, 2]);
    expect(data.total).toEqual({ lines: 363, files: 126 });
    expect(text).toContain('docs/ 240, packages/ 121, z/ 2.');
    for (const [output, total] of [
      ['lines', 363],
      ['files', 126],
      ['count', 126],
    ] as const) {
      const places = (await allResults(client, { query: 'needle', output })).map(({ path, line }) => `${path}:${line}`);
      expect([places.length, new Set(places).size]).toEqual([total, total]);
    }
    expect(await placesOf(client, sandbox, { query: 'needle', limit: 3 })).toEqual([
      'docs/0.txt:1',
      'docs/0.txt:2',
      'docs/1.txt:1',
    ]);
  });

  test('of very many matches still reaches the last folder, and says that its totals are too low', async () => {
    const sandbox = new Sandbox({ ...tree('a', 3, 6000), ...tree('b', 2, 20), ...tree('c', 1, 1) });
    const { text, data } = await (await connect(sandbox)).ok('search', { query: 'needle' });
    expect(new Set(data.results.map(({ path }: any) => relative(sandbox, path)[0]))).toEqual(new Set('abc'));
    expect(data.total.at_least).toBe(true);
    expect(text).toMatch(/a\/ \d+\+, b\/ \d+\+, c\/ 1\.[^]*At least/);
  });
});

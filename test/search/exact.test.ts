import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isPlaceholder } from '../../src/content/chunks.ts';
import { linux } from '../../src/system/platforms/linux.ts';
import { macos } from '../../src/system/platforms/macos.ts';
import { windows } from '../../src/system/platforms/windows.ts';
import { connect, eras } from '../support/client.ts';
import { docxOf, pdfOf } from '../support/documents.ts';
import { given, has, needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { allResults, filler, placesOf, relative, untilIndexed, utf16 } from './support.ts';

const literal = (query: string, more: object = {}) => ({ query, mode: 'literal', ...more });

test.each(eras)('shows matches under their files, with context (%s)', async (era) => {
  const sandbox = new Sandbox({ 'a.txt': '1\nhit\n3\nhit\n5\n6\n7\nhit\r\n', 'b/c.txt': 'hit a.b\n' });
  const client = await connect(sandbox, { era });
  const { text, data } = await client.ok('search', literal('hit', { context: 1, glob: '*.txt' }));
  expect(text.replaceAll('\\', '/')).toBe(
    'a.txt\n1- 1\n2: hit\n3- 3\n4: hit\n5- 5\n--\n7- 7\n8: hit\nb/c.txt\n1: hit a.b',
  );
  expect(data.results[0]).toEqual({
    path: sandbox.path('a.txt'),
    line: 2,
    snippet: 'hit',
    before: ['1'],
    after: ['3'],
  });
  expect((await client.ok('search', literal('a.*b'))).text).toBe('No matches.');
});

test('lists files and counts lines, within a path and a glob', async () => {
  const sandbox = new Sandbox({
    'src/a.ts': 'x x\nx\n',
    'src/lib/b.ts': 'x\n',
    'src/c.md': 'x\n',
    'src2/d.ts': 'x\n',
    '-': 'x\n',
  });
  const client = await connect(sandbox);
  const files = (more: object) => placesOf(client, sandbox, literal('x', { output: 'files', ...more }));
  expect(await files({ path: 'src' })).toEqual(['src/a.ts', 'src/c.md', 'src/lib/b.ts']);
  expect(await files({ path: 'src', glob: 'lib/*' })).toEqual(['src/lib/b.ts']);
  expect(await files({ glob: '!*.ts' })).toEqual(['-', 'src/c.md']);
  expect(await files({ path: 'src/c.md' })).toEqual(['src/c.md']);

  const { text, data } = await client.ok('search', literal('x', { output: 'count', glob: '*.ts', limit: 1 }));
  expect(data).toMatchObject({ total: { lines: 4, files: 3 }, results: [{ count: 2 }] });
  expect(text).toContain('4 matching lines in 3 files');
  const rest = await allResults(client, literal('x', { output: 'count', glob: '*.ts', limit: 1 }));
  expect(rest.map((result) => result.count)).toEqual([2, 1, 1]);
});

test.each([literal('needle'), { query: '\\w{6}', mode: 'regex' }])(
  'shows a window of a long line for %j',
  async (args) => {
    const client = await connect(new Sandbox({ 'a.js': `${'😀'.repeat(50_001)}needle${'€'.repeat(50_000)}\n` }));
    const { data } = await client.ok('search', args);
    expect(data.results[0].snippet).toMatch(/^…😀{10,40}needle€{10,100}…$/u);
  },
);

test('reads UTF-16 and a BOM as text', async () => {
  const sandbox = new Sandbox({
    'be.txt': utf16('a\n검색 found', 'be'),
    'bom.txt': '\ufeff검색 found\n',
    'le.txt': utf16('a\r\n검색 found\r\n'),
  });
  const client = await connect(sandbox);
  for (const _ of ['scanned', 'indexed']) {
    const { text } = await client.ok('search', { query: '^검색 found$', mode: 'regex' });
    expect(text).toBe('be.txt\n2: 검색 found\nbom.txt\n1: 검색 found\nle.txt\n2: 검색 found');
    await untilIndexed(client);
  }
});

test('names what is wrong with a query', async () => {
  const client = await connect(new Sandbox({ 'a.txt': 'a\n' }));
  await untilIndexed(client);
  const fault = (query: string) => client.fails('invalid_request', 'search', { query, mode: 'regex' });
  expect(await fault('absent(bar')).toContain('unclosed group, at character 7, "(bar"');
  expect(await fault('é[z-a]')).toContain('at character 3, "z-a]"');
  expect(await fault('absent\\p{Nope}')).toContain('Unicode property not found');
  for (const query of ['a\nb', 'a\\nb'])
    expect(await client.fails('invalid_request', 'search', { query, mode: 'regex', multiline: false })).toContain(
      '`multiline`',
    );
  await client.fails('invalid_request', 'search', literal('a'.repeat(2001)));
  await client.fails('invalid_request', 'search', literal('a', { glob: '../*' }));
  expect(await client.fails('file_not_found', 'search', literal('a', { path: 'b.txt' }))).toContain('a.txt');
});

test('a query is never a flag', async () => {
  const sandbox = new Sandbox({ ...filler(), 'z/--pre=x': 'é --version\n' });
  const client = await connect(sandbox);
  expect(await placesOf(client, sandbox, literal('--version', { whole_word: true }))).toEqual(['z/--pre=x:1']);
});

describe('which files are searched', () => {
  const tree = {
    '.gitignore': 'build/\n*.log\n',
    '.ignore': 'kept.txt\n',
    '.hidden/a.txt': 'needle\n',
    'kept.txt': 'needle\n',
    'build/out.txt': 'needle\n',
    'tracked.log': 'needle\n',
    'untracked.log': 'needle\n',
    ...given('symbolic links', { 'link.txt': { link: 'kept.txt' } }),
  };

  test('dotfiles and tracked files, never .git, and ignored ones on request', async () => {
    const sandbox = new Sandbox(tree).commitAll('needle');
    sandbox.git('add', '--force', 'tracked.log');
    const client = await connect(sandbox);
    const files = (more: object = {}) => placesOf(client, sandbox, literal('needle', { output: 'files', ...more }));
    expect(await files()).toEqual(['.hidden/a.txt', 'kept.txt', 'tracked.log']);
    expect(await files({ path: 'build' })).toEqual(['build/out.txt']);
    expect(await files({ path: 'untracked.log' })).toEqual(['untracked.log']);
    if (has('symbolic links')) expect(await files({ path: 'link.txt' })).toEqual(['link.txt']);
    expect(await files({ include_ignored: true })).toEqual([
      '.hidden/a.txt',
      'build/out.txt',
      'kept.txt',
      'tracked.log',
      'untracked.log',
    ]);
    expect(await files({ path: 'build', mode: 'ranked' })).toEqual(['build/out.txt']);
    await client.fails('permission_denied', 'search', literal('needle', { path: '.git' }));

    await untilIndexed(client);
    sandbox.write({ '.gitignore': '' });
    expect(await files()).toContain('untracked.log');
  });

  test('each file once, when roots nest, and a root that the outer one ignores', async () => {
    const sandbox = new Sandbox({ ...tree, '../other/b.txt': 'needle\n' }).commitAll();
    const client = await connect(sandbox, { args: ['.hidden', '.', 'build', '../other', '../unplugged'] });
    const results = await allResults(client, literal('needle', { output: 'files', limit: 1 }));
    expect(results.map(({ path }) => relative(sandbox, path))).toEqual([
      '.hidden/a.txt',
      'kept.txt',
      '../other/b.txt',
      'build/out.txt',
    ]);
  });

  test('the reply says that binary files were skipped', async () => {
    const client = await connect(new Sandbox({ ...filler(), 'z.bin': 'needle\0' }));
    for (const query of ['absent', 'needle'])
      expect((await client.ok('search', literal(query))).text).toMatch(
        /^\[Not searched: .*binary files.*\]\nNo matches/,
      );
    await untilIndexed(client);
    expect((await client.ok('search', literal('absent'))).text).toContain('[Not searched: binary files.]');
    expect((await client.ok('search', literal('absent', { glob: '*.txt' }))).text).toBe('No matches.');
  });

  test('and that a file was unreadable', async () => {
    needs('unreadable files');
    const sandbox = new Sandbox({ ...filler(), 'z.txt': 'needle\n' });
    fs.chmodSync(sandbox.path('z.txt'), 0);
    const client = await connect(sandbox);
    for (const _ of ['scanned', 'indexed']) {
      expect((await client.ok('search', literal('needle'))).text).toContain(
        'would not let scopefs read, such as z.txt',
      );
      await untilIndexed(client);
    }
  });

  test('a cloud placeholder has a size and no blocks, on the systems that have them', () => {
    expect(isPlaceholder({ size: 50_000, blocks: 0 }, macos)).toBe(true);
    expect(isPlaceholder({ size: 50_000, blocks: 104 }, macos)).toBe(false);
    expect(isPlaceholder({ size: 300, blocks: 0 }, windows)).toBe(false);
    expect(isPlaceholder({ size: 50_000, blocks: 0 }, linux)).toBe(false);
  });
});

describe('paging', () => {
  test('every page fits the reply, and together they hold each match once', async () => {
    const sandbox = new Sandbox(filler(20, () => `needle ${'é'.repeat(100)}\n`.repeat(5)));
    const client = await connect(sandbox, { args: ['--max-reply-bytes', '2000'] });
    const { text } = await client.ok('search', literal('needle', { context: 50 }));
    expect(text).toMatch(/^\[cut: more matches follow.* next_cursor: \w+\]\n/);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(2000);
    const results = await allResults(client, literal('needle'));
    expect(new Set(results.map(({ path, line }) => `${path}:${line}`)).size).toBe(100);
    expect(results).toHaveLength(100);
  });

  test('a cursor resumes after the last match, whatever has changed before it', async () => {
    const sandbox = new Sandbox({ 'b.txt': 'x\n', 'c.txt': 'x\nx\n', 'd.txt': 'x\n' });
    const client = await connect(sandbox);
    const { data } = await client.ok('search', literal('x', { limit: 2 }));
    fs.rmSync(sandbox.path('b.txt'));
    sandbox.write({ 'a.txt': 'x\nx\nx\n' });
    const rest = await client.ok('search', { cursor: data.next_cursor });
    expect(rest.text).toBe('c.txt\n2: x\nd.txt\n1: x');
  });
});

test('sees each outside write at once', async () => {
  const sandbox = new Sandbox(filler(50));
  const client = await connect(sandbox);
  await untilIndexed(client);
  for (let round = 10; round < 40; round++) {
    const file = round % 2 === 0 ? 'filler/0/0.txt' : `new/${round}/a.txt`;
    sandbox.write({ [file]: `token${round}\n` });
    expect(await placesOf(client, sandbox, literal(`token${round}`))).toEqual([`${file}:1`]);
  }
  expect(await placesOf(client, sandbox, literal('token10'))).toEqual([]);
});

test('a regex that would backtrack for years gets its answer', async () => {
  const sandbox = new Sandbox({ 'a.txt': `start${'a'.repeat(60)}\nstartaab\n` });
  const client = await connect(sandbox);
  expect(await placesOf(client, sandbox, { query: 'start(a+)+(b|c*d?[xy])', mode: 'regex' })).toEqual(['a.txt:2']);
});

test('a cancelled search leaves the server answering', async () => {
  const sandbox = new Sandbox(filler(700, () => 'abcdefghij klmnopqrst\n'.repeat(200)));
  const client = await connect(sandbox);
  const cancel = new AbortController();
  const args = { query: '\\w{10}\\s+\\w{10}', mode: 'regex', output: 'count' };
  const cancelled = client.mcp.callTool({ name: 'search', arguments: args }, { signal: cancel.signal });
  cancel.abort();
  await expect(cancelled).rejects.toThrow();
  expect((await client.ok('search', args)).data.total).toEqual({ lines: 140_000, files: 700 });
});

test('searches the text of documents, with page numbers', async () => {
  const sandbox = new Sandbox({
    ...filler(300),
    'report.pdf': pdfOf(['Introduction', 'Quarterly revenue rose', 'Quarterly costs fell']),
    'memo.docx': await docxOf('<w:p><w:r><w:t>Quarterly memo</w:t></w:r></w:p>'),
    'named.pdf': 'Quarterly, in plain text\n',
    'torn.pdf': '%PDF-1.7 Quarterly',
  });
  const client = await connect(sandbox);
  for (const _ of ['scanned', 'indexed']) {
    const results = await allResults(client, { query: 'Quart\\w+', mode: 'regex', limit: 1 });
    expect(results.map(({ path, page }) => [relative(sandbox, path), page])).toEqual([
      ['memo.docx', undefined],
      ['named.pdf', undefined],
      ['report.pdf', 2],
      ['report.pdf', 3],
    ]);
    const { text } = await client.ok('search', { query: 'falling costs', mode: 'ranked' });
    expect(text).toContain('report.pdf (page 3)\n1: Quarterly costs fell');
    expect(text).toContain('damaged or encrypted documents, such as torn.pdf');
  }
});

test('says why nothing may have been found', async () => {
  const sandbox = new Sandbox({
    'lib/a.go': 'x\n',
    'old.txt': Buffer.from('crème\n', 'latin1'),
    'a.pdf': pdfOf(['one']),
  });
  const client = await connect(sandbox);
  const textOf = async (args: object) => (await client.ok('search', args)).text;
  expect(await textOf(literal('x', { path: 'lib', glob: 'lib/*' }))).toContain('matches no file');
  expect(await textOf(literal('y', { path: 'lib', glob: '*.go' }))).toBe('No matches.');
  expect(await textOf(literal('crème', { path: 'old.txt' }))).toContain('not UTF-8, such as old.txt');
  expect(await textOf(literal('one two'))).toContain('within one line');
});

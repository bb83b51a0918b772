import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { docxOf, pdfOf } from '../support/documents.ts';
import { aroundCall } from '../support/preload.ts';
import { Sandbox, type Tree } from '../support/sandbox.ts';
import { allResults, filler, placesOf, relative, untilIndexed, utf16 } from './support.ts';

async function serve(tree: Tree, options: Parameters<typeof connect>[1] = {}) {
  const sandbox = new Sandbox(tree);
  const client = await connect(sandbox, options);
  return {
    sandbox,
    client,
    text: async (tool: string, args: object) => (await client.ok(tool, args)).text,
    found: (args: object) => placesOf(client, sandbox, { query: 'needle', ...args }),
    listed: async (args: object): Promise<string[]> =>
      (await client.ok('list', args)).data.items.map((item: any) => relative(sandbox, item.path)),
  };
}

function files(count: number, name: (at: number) => string, content = '') {
  return Object.fromEntries(Array.from({ length: count }, (_, at) => [name(at), content]));
}

describe('a reply says what it left out', () => {
  test('a root that is missing', async () => {
    const { sandbox, text } = await serve({ a: 'needle', '../drive/b': 'needle' }, { args: ['.', '../drive'] });
    const calls = [
      ['search', { query: 'needle' }],
      ['list', { glob: '*' }],
    ] as const;
    for (const [tool, args] of calls) expect(await text(tool, args)).not.toContain('missing');
    fs.renameSync(sandbox.path('../drive'), sandbox.path('../gone'));
    for (const [tool, args] of calls) {
      expect(await text(tool, args)).toMatch(/roots that are missing or closed, such as \S*drive/);
      expect(await text(tool, { ...args, path: '.' })).not.toContain('missing');
    }
  });

  test('protected files are counted, and what the client is denied is not', async () => {
    const key = '-----BEGIN PRIVATE KEY-----\nneedle\n';
    const certificate = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
    const tree = { '.env': 'needle', 'app/.npmrc': 'needle', 'app/a.pem': certificate, '.ssh/config': 'needle' };
    const denied = { 'private/.env': 'needle', 'private/b': 'needle', '.netrc': 'needle' };
    const deny = ['--deny', 'private', '--deny', '.netrc'];
    const { sandbox, text } = await serve({ ...tree, ...denied }, { args: deny });
    for (const more of [{}, { mode: 'ranked' }, { mode: 'filename' }, { include_ignored: true }]) {
      const reply = await text('search', { query: 'needle', ...more });
      expect(reply).toMatch(/Not searched: 2 files and 1 folder under built-in protection.*`--unprotect`/);
      expect(reply).not.toMatch(/private|netrc/);
    }
    expect(await text('search', { query: 'needle', path: 'app' })).toContain('1 file under built-in protection');
    sandbox.write({ 'app/a.pem': key });
    expect(await text('search', { query: 'needle', path: 'app' })).toContain('2 files under built-in protection');
    expect(await text('search', { query: 'needle', glob: 'app/*.ts' })).not.toContain('protection');
    expect(await text('list', { glob: 'config' })).toContain('1 folder under built-in protection, such as .ssh/');

    const lifted = await connect(sandbox, { args: [...deny, '--unprotect', '.env'] });
    expect(await placesOf(lifted, sandbox, { query: 'needle' })).toEqual(['.env:1']);
  });

  test('ignored files, when nothing was found', async () => {
    const tree = { '.gitignore': 'dist\n.env\nprivate\n', 'dist/a': 'needle', 'private/a': '', '.env': '', b: 'hay' };
    const { text, found } = await serve(tree, { args: ['--deny', 'private'] });
    for (const mode of ['auto', 'literal', 'ranked', 'filename'])
      expect(await text('search', { query: 'needle', mode })).toMatch(
        /what git ignores, such as dist\/ \(`include_ignored`.*1 file under built-in/,
      );
    expect(await text('search', { query: 'hay' })).toBe('b\n1: hay');
    expect(await found({ include_ignored: true })).toEqual(['dist/a:1']);
  });

  test('text that is not UTF-8, before and after it is indexed', async () => {
    const { client, text } = await serve({ ...filler(), 'z.txt': Buffer.from('bfe2b4e6b1a8b8e60a', 'hex') });
    expect(await text('search', { query: '库存', mode: 'literal' })).toContain('files that are not UTF-8');
    await untilIndexed(client);
    for (const mode of ['literal', 'ranked'])
      expect(await text('search', { query: '库存', mode })).toContain('not UTF-8, such as z.txt');
    expect(await text('search', { query: "isn't there" })).not.toContain('UTF-8');
  });

  test('notes take no room from a page of results', async () => {
    const long = 'n'.repeat(70);
    const tree = { ...files(60, (at) => `f${at}`, `needle ${long}`), [`${long}.p12`]: '', [long]: { link: '..' } };
    const { client } = await serve(tree, { args: ['.', `../${long}`, '--max-reply-bytes', '2000'] });
    const { text, data } = await client.ok('search', { query: 'needle', mode: 'literal' });
    expect(text.match(/^1: needle n{70}$/gm)).toHaveLength(data.results.length);
  });
});

describe('links', () => {
  const tree = {
    '.gitignore': 'node_modules\n',
    'store/pkg/lib/index.js': 'needle\nneedle\n',
    'store/pkg/lib/more': { link: '../../other' },
    'store/other/more.js': 'needle\n',
    'store/one.js': 'needle\n',
    'app/node_modules/pkg': { link: '../../store/pkg' },
    'app/node_modules/one.js': { link: '../../store/one.js' },
    'app/node_modules/up': { link: '..' },
    'app/node_modules/out': { link: '../../../outside' },
    'app/node_modules/denied': { link: '../../private' },
    'app/node_modules/dangling': { link: 'nowhere' },
    'app/src/shared': { link: '../../store/pkg' },
    'private/a.js': 'needle\n',
    '../outside/a.js': 'needle\n',
  };
  const options = { args: ['--deny', 'private'] };

  test('in the named folder are followed, where the client may read their targets', async () => {
    const { sandbox, client, text, found, listed } = await serve(tree, options);
    const path = 'app/node_modules';
    const both = [`${path}/one.js`, `${path}/pkg/lib/index.js`];
    for (const mode of ['literal', 'ranked'])
      expect((await found({ path, mode, output: 'files' })).toSorted()).toEqual(both);
    const paged = await allResults(client, { query: 'needle', path, limit: 1 });
    expect(paged.map((result) => relative(sandbox, result.path))).toEqual([...both, both[1]]);
    expect(await found({ path, glob: 'pkg/lib/*.js', output: 'files' })).toEqual([both[1]]);
    expect(await found({ path, query: 'index', mode: 'filename' })).toEqual([both[1]]);
    const reply = await text('search', { query: 'needle', path });
    expect(reply).toContain(`what links lead to, such as ${path}/up`);
    expect(reply).toContain(`links to what you may not read, such as ${path}/denied`);
    expect(await listed({ path, glob: '*.js' })).toEqual(both);
    expect(await listed({ path, glob: '*/lib/index.js' })).toEqual([both[1]]);
  });

  test('at the start of a glob are followed, and deeper ones are named', async () => {
    const { text, found, listed } = await serve(tree, options);
    expect(await found({ glob: 'app/src/shared/**', output: 'files' })).toEqual(['app/src/shared/lib/index.js']);
    expect(await listed({ glob: 'app/src/shared/lib/more/*.js' })).toEqual(['app/src/shared/lib/more/more.js']);
    expect(await listed({ glob: 'app/node_modules/pkg/*/*.js', include_ignored: true })).toEqual([
      'app/node_modules/pkg/lib/index.js',
    ]);
    expect(await listed({ glob: 'app/node_modules/{out,denied}/*', include_ignored: true })).toEqual([]);
    expect(await found({ glob: 'app/node_modules/out/*', include_ignored: true })).toEqual([]);
    const said = 'what links lead to, such as app/src/shared (name one in `path`)';
    expect(await text('search', { query: 'needle', path: 'app' })).toContain(said);
    expect(await text('list', { path: 'app', glob: '*.js' })).toContain(said);
  });

  test('to what is searched anyway give no second result and no note', async () => {
    const { text } = await serve({
      'a/b.md': 'needle',
      'c.md': { link: 'a/b.md' },
      d: { link: 'a' },
      e: { link: '.' },
    });
    for (const path of [undefined, '.'])
      expect(await text('search', { query: 'needle', path })).toBe('a/b.md\n1: needle');
  });

  test('hard links are looked at again only below the folder of a query', async () => {
    const sandbox = new Sandbox({ 'src/a': 'hay', 'store/b': 'hay', '../looks': '' });
    for (const [name, other] of [
      ['src/a', '../a'],
      ['store/b', '../b'],
    ] as const)
      fs.linkSync(sandbox.path(name), sandbox.path(other));
    const log = `fs.appendFileSync(${JSON.stringify(sandbox.path('../looks'))}, args[0] + '\\n'); return call();`;
    const client = await connect(sandbox, { env: aroundCall(sandbox, 'lstatSync', log) });
    const found = (args: object) => placesOf(client, sandbox, { query: 'needle', mode: 'literal', ...args });
    await untilIndexed(client);
    sandbox.write({ '../a': 'needle', '../b': 'needle', '../looks': '' });
    for (const args of [{ glob: 'src/a' }, { glob: 'src/**' }, { path: 'src' }])
      expect(await found(args)).toEqual(['src/a:1']);
    // Without inotify, every query reads the whole tree.
    if (process.platform === 'linux') expect(sandbox.read('../looks')).not.toContain('store/b');
    expect(await found({})).toEqual(['src/a:1', 'store/b:1']);
    expect(sandbox.read('../looks')).toMatch(/store.b/);
  });
});

test.each([
  ['.cache', (at: number) => `.cache/${at % 40}/${at}`],
  ['node_modules', (at: number) => `node_modules/${at % 40}/${at}`],
  ['data', (at: number) => `data/${at % 40}/${at}`],
  ['work/data', (at: number) => `work/data/${at % 40}/${at}`],
  [undefined, (at: number) => `.cache/${at}`],
  [undefined, (at: number) => `data/${at}`],
])('a huge folder does not crowd a project out of the catalog (%#)', async (cut, name) => {
  const project = files(20, (at) => `work/project/src/deep/${at % 4}/${at}.ts`, 'needle');
  const { sandbox, text, found } = await serve(
    { ...files(600, name), ...project },
    { env: { SCOPEFS_MAX_FILES: '200' } },
  );
  expect(await found({})).toHaveLength(20);
  const reply = await text('search', { query: 'needle' });
  expect(/past the limit on entries, such as (\S+)\/\d+\//.exec(reply)?.[1]).toBe(cut);
  if (cut?.endsWith('data')) return;
  sandbox.write({ 'later/src/a.ts': 'needle' });
  expect(await found({})).toHaveLength(21);
});

describe('read and search agree on what a file is', () => {
  test('lines that end in CR', async () => {
    const content = 'one\rneedle\rthree\r';
    const { client, text, found } = await serve({ ...filler(), 'y.csv': content, 'z.csv': utf16(content) });
    for (const _ of ['scanned', 'indexed']) {
      expect(await found({ query: '^needle$', mode: 'regex' })).toEqual(['y.csv:2', 'z.csv:2']);
      expect(await text('search', { query: 'needle', path: 'y.csv', context: 1 })).toBe(
        'y.csv\n1- one\n2: needle\n3- three',
      );
      await untilIndexed(client);
    }
    for (const path of ['y.csv', 'z.csv']) {
      const read = async (args: object) => (await client.ok('read', { path, ...args })).data.content;
      expect([await read({}), await read({ offset: 2, limit: 1 }), await read({ offset: -1 })]).toEqual([
        content,
        'needle\r',
        'three\r',
      ]);
    }
  });

  test('source with a stray NUL is text, and a video of the same name is not', async () => {
    const source = 'const needle = `${a}\0${b}`;\n';
    const video = Buffer.concat([Buffer.from('G@\0\x10\0\0\xb0\r\0\x01needle', 'latin1'), Buffer.alloc(170, 0xff)]);
    const { client, found } = await serve({ 'key.ts': source, 'key.csv': source, 'clip.ts': video, 'key.bin': source });
    for (const _ of ['scanned', 'indexed']) {
      expect(await found({})).toEqual(['key.csv:1', 'key.ts:1']);
      await untilIndexed(client);
    }
    const read = async (path: string) => (await client.ok('read', { path })).data.content;
    expect([await read('key.ts'), await read('clip.ts'), await read('key.bin')]).toEqual([source, '', '']);
  });

  test('either name of a link says that it is a document', async () => {
    const { text } = await serve({
      'store/report.pdf': pdfOf(['a needle']),
      'store/0a1b': pdfOf(['a needle']),
      'docs/latest': { link: '../store/report.pdf' },
      'docs/named.pdf': { link: '../store/0a1b' },
    });
    for (const path of ['docs/latest', 'docs/named.pdf']) {
      expect(await text('read', { path })).toMatch(/^a needle$/m);
      for (const searched of [path, 'docs'])
        expect(await text('search', { query: 'needle', path: searched })).toContain(`${path} (page 1)\n1: a needle`);
    }
  });
});

describe('what looks the same', () => {
  test('is found in auto, and not by a literal search', async () => {
    const { client, found } = await serve({
      ...filler(),
      'x.docx': await docxOf('<w:p><w:r><w:t>The tenant’s “deposit”\u00a0(due) 1–3</w:t></w:r></w:p>'),
      'y.txt': `The tenant's "deposit" (due) 1-3\ncaf\u00e9 회의록\n`,
      'z.txt': 'café 회의록\n'.normalize('NFD'),
    });
    for (const _ of ['scanned', 'indexed']) {
      for (const more of [{}, { ignore_case: true }, { whole_word: true }]) {
        for (const query of [`tenant's "deposit" (due)`, 'tenant’s', '1-3'])
          expect(await found({ query, ...more })).toEqual(['x.docx:1', 'y.txt:1']);
        for (const query of ['caf\u00e9', 'cafe\u0301', '회의록'])
          expect(await found({ query, ...more })).toEqual(['y.txt:2', 'z.txt:1']);
      }
      await untilIndexed(client);
    }
    expect(await found({ query: "tenant's", mode: 'literal' })).toEqual(['y.txt:1']);
    expect((await found({ query: '회의록', mode: 'ranked', output: 'files' })).toSorted()).toEqual(['y.txt', 'z.txt']);
  });

  test('a glob that fails only by case is spelled out', async () => {
    const tree = { 'heic/IMG_1.HEIC': 'needle', 'private/a.MOV': '' };
    const { text, listed } = await serve(tree, { args: ['--deny', 'private'] });
    for (const more of [{}, {}, { include_ignored: true }])
      expect(await text('list', { glob: '*.heic', ...more })).toContain('Try "*.HEIC"');
    expect(await text('search', { query: 'needle', glob: '*.heic' })).toContain('Try "*.HEIC"');
    expect(await listed({ glob: '*.HEIC' })).toEqual(['heic/IMG_1.HEIC']);
    expect(await text('list', { glob: '*.mov' })).toBe('Nothing matches.');
  });
});

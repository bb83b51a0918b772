import fc from 'fast-check';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect, eras } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { runsOf } from '../support/runs.ts';
import { Sandbox, slashed, type Tree } from '../support/sandbox.ts';
import { shellGlob } from '../support/shell.ts';
import { listAll, shorten } from '../watch/support.ts';

const empty = (...paths: string[]): Tree => Object.fromEntries(paths.map((path) => [path, '']));
const numbered = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}${String(index).padStart(3, '0')}`);

test.each(eras)('with no arguments it gives the roots, the rights and the first root, in the %s era', async (era) => {
  const sandbox = new Sandbox({ 'a.txt': '', 'src/b': '', link: { link: 'a.txt' }, '.env': '', '../docs/': '' });
  const docs = sandbox.path('../docs');
  const { text, data } = await (await connect(sandbox, { era, args: ['.', '--read', docs] })).ok('list');
  expect(data.roots).toEqual([sandbox.root, docs]);
  expect(data.rights).toEqual({
    read: [sandbox.root, docs],
    write: [sandbox.root],
    execute: [sandbox.root],
    allow: [],
  });
  expect(data.items).toEqual([
    { name: '.env', type: 'file', path: sandbox.path('.env'), protected: true },
    { name: 'a.txt', type: 'file', path: sandbox.path('a.txt') },
    { name: 'link', type: 'symlink', path: sandbox.path('link') },
    { name: 'src', type: 'directory', path: sandbox.path('src') },
  ]);
  expect(text).toContain(`write: ${slashed(sandbox.root)}\n`);
  expect(text).toMatch(/\na\.txt\nlink\tlink\nsrc\/$/);
});

test('a missing first root does not hide the others', async () => {
  const sandbox = new Sandbox(empty('a'));
  const client = await connect(sandbox, { args: ['../unplugged', '.'] });
  expect((await client.ok('list')).text).toMatch(/first root is missing[^]*roots: /);
  expect(await listAll(client, sandbox, { glob: '*' })).toEqual(['a']);
});

test('a file is its one item, and mistakes are named', async () => {
  const sandbox = new Sandbox({ 'notes.txt': 'four', 'empty/': '' });
  fs.utimesSync(sandbox.path('notes.txt'), 1e9, 1e9);
  const client = await connect(sandbox);
  const { text, data } = await client.ok('list', { path: 'notes.txt' });
  expect(data.items).toEqual([
    {
      name: 'notes.txt',
      type: 'file',
      path: sandbox.path('notes.txt'),
      size: 4,
      last_modified: '2001-09-09T01:46:40.000Z',
    },
  ]);
  expect(text).toBe('notes.txt\t4 B, 2001-09-09T01:46:40Z');
  expect((await client.ok('list', { path: 'empty' })).text).toBe('Nothing to list.');
  expect(await client.fails('file_not_found', 'list', { path: 'note.txt' })).toContain('Nearest: notes.txt');
  await client.fails('file_not_found', 'list', { path: 'notes.txt/x', recursive: true });
  await client.fails('permission_denied', 'list', { path: '..' });
  for (const glob of ['../*', '/etc/*', '*a*a*a*a*a*b']) await client.fails('invalid_request', 'list', { glob });
});

test('a cut tree shows the top of each folder, and counts the rest', async () => {
  const sandbox = new Sandbox(empty(...numbered('a/deep/', 30), 'a/one', 'z/two', 'top'));
  const client = await connect(sandbox);
  const { text } = await client.ok('list', { recursive: true, limit: 6 });
  expect(text.split('\n')).toEqual([
    expect.stringMatching(/^\[cut: 30 more items, of 33 files and 3 folders in all\..* next_cursor: \w+\]$/),
    'a/\t31 files',
    'a/deep/\t30 files',
    'a/one',
    'top',
    'z/\t1 file',
    'z/two',
  ]);
  expect((await client.ok('list', { depth: 1 })).text).toBe('a/\t31 files\ntop\nz/\t1 file');
  expect((await client.ok('list', { path: 'z', recursive: true })).text).toBe('z/two');
});

test.each([
  [{ path: 'a' }, 41],
  [{ recursive: true }, 84],
  [{ recursive: true, include_ignored: true }, 84],
  [{ glob: 'f*' }, 80],
  [{ glob: '*', sort: 'size' }, 84],
  [{ recursive: true, sort: 'modified' }, 84],
])('pages of %j join up, over several roots', async (args, count) => {
  const sandbox = new Sandbox(empty(...numbered('one/a/f', 40), ...numbered('two/b/f', 40), 'one/a/sub/', 'two/b.txt'));
  const client = await connect(sandbox, { args: ['one', 'two'] });
  const paged = await listAll(client, sandbox, { ...args, limit: 7 });
  expect(paged).toHaveLength(count);
  expect(paged.toSorted()).toEqual((await listAll(client, sandbox, args)).toSorted());
});

test('a page keeps to the size of a reply, and the next resumes after its last key', async () => {
  const names = numbered('긴'.repeat(20), 100);
  const sandbox = new Sandbox(empty(...names));
  const client = await connect(sandbox, { args: ['--max-reply-bytes', '2000'] });
  const { text, data } = await client.ok('list', { glob: '*', details: true });
  expect(text.split('\n').slice(1)).toHaveLength(data.items.length);
  expect(text).toMatch(/Z$/);
  for (const item of data.items) fs.rmSync(item.path);
  expect(await listAll(client, sandbox, { cursor: data.next_cursor })).toEqual(names.slice(data.items.length));
});

test('from a shell nothing is cut', () => {
  const names = numbered('f', 300);
  expect(new Sandbox(empty(...names)).run(['call', 'list', '{"recursive":true}']).stdout.trim().split('\n')).toEqual(
    names,
  );
});

test('sorting puts the largest or the newest first', async () => {
  const sandbox = new Sandbox({ a: '22', b: '1', 'c/d': '333' });
  for (const [index, path] of ['c', 'a', 'c/d', 'b'].entries())
    fs.utimesSync(sandbox.path(path), 1e9 + index, 1e9 + index);
  const client = await connect(sandbox);
  expect(await listAll(client, sandbox, { recursive: true, sort: 'size' })).toEqual(['c/d', 'a', 'b', 'c/']);
  expect(await listAll(client, sandbox, { recursive: true, sort: 'modified' })).toEqual(['b', 'c/d', 'a', 'c/']);
});

test('what is ignored is left out and said to be, unless it is asked for', async () => {
  const sandbox = new Sandbox({
    '.gitignore': 'node_modules/\n*.log\nprivate/',
    ...empty('a.js', 'a.log', 'node_modules/p/b.js', 'private/c.js'),
  });
  const client = await connect(sandbox, { args: ['--deny', 'private'] });
  expect((await client.ok('list', { glob: '*.js' })).text).toBe(
    '[Left out as ignored: node_modules/. include_ignored adds them.]\na.js',
  );
  expect((await client.ok('list', { recursive: true })).text).toContain('ignored: node_modules/, a.log.');
  expect(await listAll(client, sandbox, { path: '.' })).toEqual(['.gitignore', 'a.js', 'a.log', 'node_modules/']);
  expect(await listAll(client, sandbox, { glob: '*.js', include_ignored: true })).toEqual([
    'a.js',
    'node_modules/p/b.js',
  ]);
  expect(await listAll(client, sandbox, { glob: '*.js', path: 'node_modules' })).toEqual(['node_modules/p/b.js']);
  expect(await listAll(client, sandbox, { path: 'node_modules', depth: 1 })).toEqual(['node_modules/p/']);
  expect(await listAll(client, sandbox, { glob: '*.js', recursive: false })).toEqual(['a.js']);
});

test('a glob finds what bash does, in the catalog and by a walk', async () => {
  needs("bash's globstar");
  const folders = ['src/', 'src/(shop)/', 'src/[id]/', 'src/a\nb/', '\nc/', '.hid/', '100%/', 'a\\b/'];
  const paths = [
    ...folders,
    ...['', ...folders].flatMap((folder) => ['a.ts', 'ab.tsx', '.x', '한글.md', 'b'].map((name) => folder + name)),
  ];
  const sandbox = new Sandbox(empty(...paths.map((path) => `[r]oot (1)/${path}`)));
  const client = await connect(sandbox, { args: ['[r]oot (1)'] });
  const piece = fc.constantFrom(
    '*',
    '*',
    '?',
    'a',
    'b',
    '.ts',
    '.',
    '{ts,md}',
    '{,a}',
    '{a,src/b}',
    '[ab]',
    '[!a]',
    '@(a|b)',
    '한글',
    'x',
  );
  const name = fc.oneof(
    fc.constantFrom('*', '**', 'src', '(shop)', '[id]', '100%', '.hid'),
    fc.array(piece, { minLength: 1, maxLength: 3 }).map((pieces) => pieces.join('')),
  );
  const globs = fc
    .tuple(
      fc.constantFrom('', '', '', '!'),
      fc.array(name, { minLength: 1, maxLength: 3 }),
      fc.constantFrom('', '', '', '/'),
    )
    // The shell expands braces first, which can leave an empty name, a `.` or a new `**`.
    .filter(([, names]) => !names.some((each) => /^(\.|\{,a\})+$|\.\.|\*\*.|.\*\*|\*(\{,a\})+\*/.test(each)));
  await fc.assert(
    fc.asyncProperty(globs, async ([sign, names, end]) => {
      const glob = sign + names.join('/') + end;
      // As the manual has it: a glob with no slash matches at any depth, and brackets and parentheses match themselves too.
      const inShell = `${glob.includes('/') ? '' : '**/'}${names.join('/')}${end && '/**'}`
        .replaceAll('(shop)', '\\(shop\\)')
        .replaceAll('[id]', '@([id]|\\[id\\])');
      const matched = shellGlob(sandbox.path('[r]oot (1)'), inShell);
      const expected = paths
        .filter((path) => matched.has(path.replace(/\/$/, '')) !== (sign === '!'))
        .map((path) => `[r]oot (1)/${path}`)
        .toSorted();
      for (const include_ignored of [false, true])
        expect(await listAll(client, sandbox, { glob, include_ignored }), glob).toEqual(expected);
    }),
    { seed: 7, numRuns: runsOf(250) },
  );
});

test.each([false, true])(
  'no link, git directory or denied path is entered (include_ignored: %s)',
  async (include_ignored) => {
    const sandbox = new Sandbox({
      ...empty('ok/a', 'private/b', '.ssh/c', '../outside/d'),
      out: { link: '../outside' },
      in: { link: 'ok' },
    });
    sandbox.git('init');
    sandbox.git('init', '--bare', 'mirror');
    const client = await connect(sandbox, { args: ['--deny', 'private'] });
    for (const args of [{ recursive: true }, { glob: '**' }])
      expect(await listAll(client, sandbox, { ...args, include_ignored })).toEqual([
        '.ssh/',
        'in',
        'ok/',
        'ok/a',
        'out',
      ]);
    for (const glob of [
      'out/*',
      'out/d',
      '.{.,}/outside/*',
      '.git/*',
      'mirror/*',
      'mirror/hooks/*',
      'mirror',
      'private/*',
    ])
      expect((await client.ok('list', { glob, include_ignored })).text, glob).toMatch(
        /^(\[Not listed: .*links.*\]\n)?Nothing matches\.[^\n]*$/,
      );
    expect(await listAll(client, sandbox, { path: 'in', recursive: true, include_ignored })).toEqual(['in/a']);
    for (const path of ['out', 'mirror', '.git']) await client.fails('permission_denied', 'list', { path });
  },
);

test('folders above a grant show only the way to it', async () => {
  const sandbox = new Sandbox(empty('a/docs/x.md', 'a/docs/y.txt', 'a/other', 'b/docs/z.txt', 'top'));
  const client = await connect(sandbox, {
    args: ['--permissions', sandbox.permissions({ me: { read: ['*/docs/*.md'] } })],
  });
  expect(await listAll(client, sandbox, { recursive: true })).toEqual(['a/', 'a/docs/', 'a/docs/x.md']);
  expect((await client.ok('list', { depth: 1, details: true })).text).toBe('a/\t1 file, 0 B');
});

test('odd names are printed so that they lead back, or are said to be left out', async () => {
  needs('names that are not UTF-8', 'any name');
  const sandbox = new Sandbox(empty('line\nbreak', '~tilde'));
  fs.writeFileSync(Buffer.concat([Buffer.from(`${sandbox.root}/caf`), Buffer.of(0xe9)]), '');
  const client = await connect(sandbox);
  const [note, ...lines] = (await client.ok('list', { recursive: true })).text.split('\n');
  expect(note).toContain('not named in UTF-8: caf\uFFFD');
  expect(lines).toHaveLength(2);
  for (const path of lines) expect((await client.ok('list', { path })).data.items[0].type).toBe('file');
});

test('the first glob of a process, which does not wait for the catalog, gives the same answer', async () => {
  const sandbox = new Sandbox({
    '.gitignore': 'out/\n*.gen.ts',
    'src/.gitignore': '!b.gen.ts',
    ...empty('a.ts', 'a.gen.ts', 'a.md', 'src/b.gen.ts', 'src/dir.ts/c.ts', 'out/d.ts', 'out/kept.ts', 'private/e.ts'),
    'link.ts': { link: 'src' },
  });
  sandbox.git('init');
  sandbox.git('add', '--force', 'out/kept.ts');
  sandbox.git('init', '--bare', 'mirror.ts');
  const cases: [object, string[]][] = [
    [{ glob: '*.ts' }, ['a.ts', 'link.ts', 'out/kept.ts', 'src/b.gen.ts', 'src/dir.ts/', 'src/dir.ts/c.ts']],
    [{ glob: '{b.gen,c}.ts', path: 'src' }, ['src/b.gen.ts', 'src/dir.ts/c.ts']],
  ];
  for (const [args, expected] of cases) {
    const client = await connect(sandbox, { args: ['--deny', 'private'], daemon: false });
    const { text } = await client.ok('list', args);
    const second = await client.ok('list', args);
    expect(second.data.items.map((item: any) => shorten(sandbox, item))).toEqual(expected);
    expect(text).toBe(second.text);
  }
});

test('a large folder is listed alike from the disk and from the catalog, and is never stale', async () => {
  const names = numbered(`big/${'long'.repeat(50)}`, 400);
  const sandbox = new Sandbox({ '.gitignore': '*.log', ...empty(...names, 'big/a.log', 'big/.env', 'big/sub/x') });
  sandbox.git('init', '--bare', 'big/mirror');
  const client = await connect(sandbox);
  const listed = () => listAll(client, sandbox, { path: 'big' });
  expect(await listed()).toEqual(['big/.env', 'big/a.log', ...names, 'big/sub/']);
  await client.ok('list', { recursive: true });
  expect(await listed()).toEqual(['big/.env', 'big/a.log', ...names, 'big/sub/']);
  fs.renameSync(sandbox.path('big/a.log'), sandbox.path('big/b.log'));
  expect(await listed()).toEqual(['big/.env', 'big/b.log', ...names, 'big/sub/']);
});

test('a glob that matches nothing says how globs are read', async () => {
  const client = await connect(new Sandbox(empty('lib/net/a.go')));
  expect((await client.ok('list', { path: 'lib', glob: 'lib/net/**' })).text).toContain('starts at `path`');
  expect((await client.ok('list', { glob: '*.go,*.md' })).text).toContain('{*.go,*.md}');
  expect((await client.ok('list', { glob: '*.{c,h}' })).text).toBe('Nothing matches.');
});

test('route folders, extglobs and decomposed names match as written, in a glob and in a rule', async () => {
  const routes = ['[...slug]', '[[...all]]', '[user-id]'].map((name) => `app/${name}/page.tsx`);
  const decomposed = '회의록.md'.normalize('NFD');
  const sandbox = new Sandbox(empty(...routes, decomposed, 'a.ts', 'a.test.ts'));
  const client = await connect(sandbox);
  for (const route of routes) {
    const glob = route.replace('page', '*');
    expect(await listAll(client, sandbox, { glob })).toEqual([route]);
    await (await connect(sandbox, { args: ['--deny', glob] })).fails('permission_denied', 'read', { path: route });
  }
  for (const glob of ['*회의록*', decomposed]) expect(await listAll(client, sandbox, { glob })).toEqual([decomposed]);
  expect(await listAll(client, sandbox, { glob: '!(*.test).ts' })).toEqual(['a.ts']);
  expect(await client.fails('invalid_request', 'list', { glob: '+(a|b).ts' })).toContain('{a,b}');
});

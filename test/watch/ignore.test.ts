import fc from 'fast-check';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { catalogued, knownToGit } from './support.ts';

const empty = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, '']));

test('random ignore files leave the same paths as they do for git', async () => {
  const [folders, files] = [
    ['a', 'b.d', 'A'],
    ['x.c', 'y.o', 'a', '#z', 'sp ace', '한글.o', '...', '!w'],
  ];
  const places = ['', ...folders.flatMap((top) => [`${top}/`, ...folders.map((inner) => `${top}/${inner}/`)])];
  const paths = places.flatMap((place) => files.map((name) => place + name));
  const sandbox = new Sandbox(empty(...paths.filter((path) => !places.includes(`${path}/`))));
  sandbox.git('init');
  const client = await connect(sandbox);

  const name = fc.constantFrom(
    ...folders,
    ...files,
    '*',
    '**',
    '*.o',
    '?.c',
    '*.[oc]',
    '[!x].*',
    '\\#z',
    'sp\\ ace',
    '*.*',
    'a*',
    '[a-b]*',
  );
  const pattern = fc
    .tuple(
      fc.constantFrom('', '', '!'),
      fc.constantFrom('', '', '/'),
      fc.array(name, { minLength: 1, maxLength: 3 }),
      fc.constantFrom('', '', '/', ' '),
    )
    .map(([sign, anchor, names, end]) => sign + anchor + names.join('/') + end);
  const text = fc
    .tuple(fc.constantFrom('', '\uFEFF'), fc.array(pattern, { maxLength: 5 }), fc.constantFrom('\n', '\r\n'))
    .map(([bom, lines, ending]) => bom + lines.join(ending));
  await fc.assert(
    fc.asyncProperty(text, text, text, text, async (top, middle, deep, exclude) => {
      sandbox.write({
        '.gitignore': top,
        'a/.gitignore': middle,
        'a/b.d/.gitignore': deep,
        '.git/info/exclude': exclude,
      });
      expect(await catalogued(client, sandbox)).toEqual(knownToGit(sandbox));
    }),
    { seed: 4, numRuns: 150 },
  );
});

test('a deeper file brings back a folder, with all in it', async () => {
  const sandbox = new Sandbox({
    '.gitignore': 'build/\n*.o\nx*\n!x.c',
    'pkg/.gitignore': '!build/',
    ...empty('build/x.c', 'pkg/build/x.c', 'pkg/build/x.o'),
  });
  expect(await catalogued(await connect(sandbox), sandbox)).toEqual(['.gitignore', 'pkg/.gitignore', 'pkg/build/x.c']);
});

test('outside a repository, the global file applies too, and a linked .gitignore does not', async () => {
  const sandbox = new Sandbox({
    '../home/.config/git/ignore': '*.bak',
    '.gitignore': { link: 'rules' },
    rules: '*.c',
    ...empty('a.bak', 'a.c'),
  });
  expect(await catalogued(await connect(sandbox), sandbox)).toEqual(['.gitignore', 'a.c', 'rules']);
});

test('a root inside a repository obeys the files above it, unless they ignore the root itself', async () => {
  const sandbox = new Sandbox({
    '.gitignore': '*.o\n/pkg/lib/gen\nscratch/',
    ...empty('pkg/lib/a.c', 'pkg/lib/a.o', 'pkg/lib/kept.o', 'pkg/lib/gen/x', 'scratch/note'),
  });
  sandbox.git('init');
  sandbox.git('add', '--force', 'pkg/lib/kept.o');
  const client = await connect(sandbox, { args: ['pkg/lib', 'scratch'] });
  expect(await catalogued(client, sandbox)).toEqual(['pkg/lib/a.c', 'pkg/lib/kept.o', 'scratch/note']);
  sandbox.write({ 'pkg/.gitignore': '*.c' });
  expect(await catalogued(client, sandbox)).toEqual(['pkg/lib/kept.o', 'scratch/note']);
});

test('a nested repository has its own rules, from the moment that it is one', async () => {
  const sandbox = new Sandbox({ '.gitignore': '*.o', ...empty('a.o', 'inner/b.o', 'inner/c.tmp') });
  const client = await connect(sandbox);
  expect(await catalogued(client, sandbox)).toEqual(['.gitignore', 'inner/c.tmp']);
  sandbox.git('init', 'inner');
  expect(await catalogued(client, sandbox)).toEqual(['.gitignore', 'inner/b.o', 'inner/c.tmp']);
  sandbox.write({ '../home/.config/git/ignore': '*.tmp' });
  expect(await catalogued(client, sandbox)).toEqual(['.gitignore', 'inner/b.o']);
  fs.rmSync(sandbox.path('inner/.git'), { recursive: true });
  expect(await catalogued(client, sandbox)).toEqual(['.gitignore']);
});

test('core.ignoreCase is obeyed', async () => {
  const sandbox = new Sandbox({ '.gitignore': '*.LOG', ...empty('a.log') });
  sandbox.git('init');
  const client = await connect(sandbox);
  for (const [value, expected] of [
    ['false', ['.gitignore', 'a.log']],
    ['true', ['.gitignore']],
  ] as const) {
    sandbox.git('config', 'core.ignoreCase', value);
    expect(await catalogued(client, sandbox)).toEqual(expected);
  }
});

test('git directories of any name, and staged files, are never catalogued', async () => {
  const sandbox = new Sandbox(empty('a', '.scopefs-tmp-1', 'store/HEAD'));
  const client = await connect(sandbox);
  expect(await catalogued(client, sandbox)).toEqual(['a', 'store/HEAD']);
  sandbox.write(empty('store/objects/', 'store/refs/', 'store/config'));
  sandbox.git('init', '--bare', 'mirror');
  expect((await client.ok('list', { recursive: true })).text).toBe('a');
  fs.rmSync(sandbox.path('store/HEAD'));
  expect(await catalogued(client, sandbox)).toEqual(['a', 'store/config']);
});

test('an ignore file of many thousand lines is applied', async () => {
  const lines = Array.from({ length: 30_000 }, (_, index) => (index % 2 ? `/generated/f${index}.c` : `*.x${index}`));
  const sandbox = new Sandbox({
    '.gitignore': lines.join('\n'),
    ...empty('generated/f7.c', 'generated/f8.c', 'a.x8', 'a.x7'),
  });
  expect(await catalogued(await connect(sandbox), sandbox)).toEqual(['.gitignore', 'a.x7', 'generated/f8.c']);
});

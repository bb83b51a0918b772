import fc from 'fast-check';
import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { given, has, needs } from '../support/needs.ts';
import { aroundCall } from '../support/preload.ts';
import { Sandbox } from '../support/sandbox.ts';

test('a sibling with the same start, or a way out by .., is denied alike whether or not it exists', async () => {
  const box = new Sandbox({ '../root-old/x': 'SECRET', 'a/': '' });
  const client = await connect(box);
  for (const path of [
    box.path('../root-old/x'),
    'a/../../root-old/x',
    pathToFileURL(box.path('../root-old/x')).href,
    '~/.gitconfig',
  ]) {
    await client.fails('permission_denied', 'read', { path });
    await client.fails('permission_denied', 'write', { path, content: '', overwrite: true });
  }
  const [present, absent] = await Promise.all(
    ['x', 'y'].map((name) => client.fails('permission_denied', 'read', { path: `../root-old/${name}` })),
  );
  expect(absent).toBe(present!.replace('root-old/x', 'root-old/y'));
  expect(present).toContain('--read DIR');
});

test('a link is no way out, to a file, a folder, a missing name or a secret', async () => {
  const links = {
    file: '../outside/file',
    folder: '../outside',
    dangling: '../outside/missing',
    secret: '.env',
    chain: 'dangling',
  };
  const box = new Sandbox({
    '../outside/file': 'SECRET',
    '.env': 'SECRET',
    loop: { link: 'loop' },
    ...Object.fromEntries(Object.entries(links).map(([name, link]) => [name, { link }])),
  });
  const client = await connect(box);
  for (const path of ['file', 'folder/file', 'folder/new/deep', 'dangling', 'secret', 'chain']) {
    expect(await client.fails('permission_denied', 'read', { path })).not.toContain('outside/');
    await client.fails('permission_denied', 'write', { path, content: 'x', overwrite: true });
    await client.fails('permission_denied', 'copy', { source: path, destination: 'stolen' });
  }
  expect(await client.fails('conflict', 'read', { path: 'loop' })).toContain('loop of links');
  expect([Object.keys(box.snapshot('../outside')), box.read('../outside/file'), box.read('.env')]).toEqual([
    ['../outside/file'],
    'SECRET',
    'SECRET',
  ]);
});

test('an edit through a link in scope lands in the target, and the link stays', async () => {
  const box = new Sandbox({ 'AGENTS.md': 'old', 'CLAUDE.md': { link: 'AGENTS.md' }, future: { link: 'notes/soon' } });
  const client = await connect(box);
  await client.ok('edit', { path: 'CLAUDE.md', old_text: 'old', new_text: 'new' });
  await client.ok('write', { path: 'future', content: 'here' });
  expect([box.read('AGENTS.md'), box.read('notes/soon'), fs.readlinkSync(box.path('CLAUDE.md'))]).toEqual([
    'new',
    'here',
    'AGENTS.md',
  ]);
});

test.each([
  ['read', { path: 'door/file' }],
  ['search', { path: 'door', query: 'E' }],
  ['list', { path: 'door', details: true }],
  ['edit', { path: 'door/file', old_text: 'E', new_text: 'changed' }],
  ['write', { path: 'door/file', content: 'changed', overwrite: true }],
  ['delete', { path: 'door/file' }],
])('a link swapped in at any moment of a %s leads nowhere', async (tool, args) => {
  needs('/proc');
  const box = new Sandbox({ '../outside/file': 'SECRET', '../outside/SECRET': '', '../countdown': '0' });
  const outside = box.snapshot('../outside');
  const env = aroundCall(
    box,
    'openSync',
    `if (String(args[0]).includes('/door') && !state.busy) {
      state.busy = true;
      const left = Number(fs.readFileSync('../countdown', 'utf8')) - 1;
      fs.writeFileSync('../countdown', String(left));
      if (left === 0) fs.renameSync('door', 'real'), fs.symlinkSync('../outside', 'door');
      state.busy = false;
    }
    return call();`,
  );
  const client = await connect(box, { env });
  let swaps = 0;
  for (; ; swaps++) {
    for (const name of ['door', 'real']) fs.rmSync(box.path(name), { recursive: true, force: true });
    box.write({ 'door/file': 'OPEN', '../countdown': String(swaps + 1) });
    const { text, error } = await client.call(tool, args);
    expect(text).not.toContain('SECRET');
    expect(box.snapshot('../outside')).toEqual(outside);
    if (box.exists('real')) continue;
    expect(error).toBeUndefined();
    break;
  }
  // The first open is the guard's own, so the others came after the check.
  expect(swaps).toBeGreaterThan(1);
});

test('the descriptor itself is verified, so a folder swapped after the check fails to open', async () => {
  const { openVerified, Folder } = await import('../../src/system/descriptor.ts');
  const box = new Sandbox({ '../outside/deep/file': 'SECRET', door: { link: '../outside' } });
  expect(() => openVerified(box.path('door/deep/file'))).toThrow(/changed while/);
  expect(() => new Folder(box.path('door/deep'))).toThrow(/changed while/);
});

test('through any maze of links, only what is really in scope is read or written', async () => {
  needs('symbolic links');
  const box = new Sandbox({ 'a/file': 'public', 'hidden/file': 'SECRET', '../outside/file': 'SECRET' });
  const client = await connect(box, { args: ['--deny', 'hidden'] });
  const names = fc.constantFrom('..', '.', 'a', 'hidden', 'outside', 'root', 'file', 'one', 'two', 'new', 'HIDDEN');
  const route = fc.array(names, { minLength: 1, maxLength: 4 }).map((parts) => parts.join('/'));
  const untouched = () => [
    box.snapshot('hidden'),
    box.snapshot('../outside'),
    fs.readdirSync(box.base).filter((name) => name !== 'state'),
  ];
  const before = untouched();
  await fc.assert(
    fc.asyncProperty(route, route, fc.array(route, { minLength: 4, maxLength: 4 }), async (one, two, paths) => {
      for (const name of ['one', 'a/two']) fs.rmSync(box.path(name), { force: true, recursive: true });
      box.write({ one: { link: one }, 'a/two': { link: two } });
      for (const path of paths.flatMap((each) => [each, `one/${each}`, `a/two/${each}`])) {
        const [read, written] = [
          await client.call('read', { path }),
          await client.call('write', { path, content: 'public', overwrite: true }),
        ];
        expect(read.text).not.toContain('SECRET');
        expect([read.error?.code, written.error?.code], read.text + written.text).not.toContain('server_error');
      }
      expect(untouched()).toEqual(before);
    }),
    { seed: 6, numRuns: 60 },
  );
});

test('a root may be a link, and have any characters in its name', async () => {
  const odd = 'my [id] (group) #1 100% {a,b}' + (has('any name') ? '*' : '');
  const box = new Sandbox({ [`${odd}/a b#c.txt`]: 'found', [`${odd}/private/x`]: 'SECRET', shortcut: { link: odd } });
  for (const root of [box.path(odd), box.path('shortcut')]) {
    const file = box.permissions(
      { one: { read: [`${root}/*`], write: ['*'], deny: [`${root}/private`] } },
      { roots: [root] },
    );
    const client = await connect(box, { args: ['--permissions', file] });
    for (const path of [
      'a b#c.txt',
      `${root}/a b#c.txt`,
      box.path(`${odd}/a b#c.txt`),
      pathToFileURL(`${root}/a b#c.txt`).href,
    ]) {
      expect((await client.ok('read', { path })).data.content).toBe('found');
    }
    for (const path of ['private/x', box.path(`${odd}/private/x`)])
      await client.fails('permission_denied', 'read', { path });
  }
});

test('finds the one name that looks like the one asked for, and prefers the exact one', async () => {
  const [composed, decomposed] = ['caf\u00e9', 'cafe\u0301'];
  const box = new Sandbox({
    [`${decomposed}/menu`]: 'found',
    'Shot 9.41\u202fAM.txt': 'found',
    'it’s': 'curly',
    "it's": 'straight',
    'a\u00a0b': '',
    'a\u2009b': '',
  });
  const client = await connect(box);
  for (const path of [`${composed}/menu`, 'Shot 9.41 AM.txt'])
    expect((await client.ok('read', { path })).data.content).toBe('found');
  expect((await client.ok('read', { path: "it's" })).data.content).toBe('straight');
  await client.fails('file_not_found', 'read', { path: 'a b' });
  await client.ok('write', { path: `${composed}/new`, content: '' });
  const stored = () => fs.readdirSync(box.root).filter((name) => name.startsWith('caf'));
  expect([box.exists(`${decomposed}/new`), stored()]).toEqual([true, [decomposed]]);
  await client.ok('move', { source: decomposed, destination: composed });
  expect([box.exists(`${composed}/new`), stored()]).toEqual([true, [composed]]);
});

test('a mistyped path gets the nearest names that are readable', async () => {
  const client = await connect(new Sandbox({ 'src/index.ts': '', 'src/indox.secret': '' }), {
    args: ['--deny', '*.secret'],
  });
  expect(await client.fails('file_not_found', 'read', { path: 'src/indx.ts' })).toMatch(/Nearest: src\/index.ts$/);
  expect(await client.fails('file_not_found', 'read', { path: 'index.ts' })).toMatch(/Nearest: src\/index.ts$/);
  expect(await client.fails('file_not_found', 'read', { path: 'scr/index.ts' })).toMatch(/Nearest: src\/index.ts$/);
  expect(await client.fails('file_not_found', 'read', { path: 'src/indox.secre' })).not.toContain('indox.secret');
});

test('every printed path leads back to its file, and holds no control character', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  for (const name of [
    '~/x',
    ' first',
    '-rf',
    ...given('any name', ['file:/x', 'two\nlines', '\x1b[31mred', ' padded ']),
  ]) {
    const { text } = await client.ok('write', { path: box.path(name), content: name });
    const printed = /^Created (.*) \(\d+ bytes/.exec(text)![1]!;
    expect(printed).not.toMatch(/\p{Cc}/u);
    expect((await client.ok('read', { path: printed })).data.content).toBe(name);
  }
});

test('a missing root keeps its place and is never created, while the others are served', async () => {
  const box = new Sandbox({ file: 'found' });
  const client = await connect(box, { args: [box.path('../unplugged'), box.root] });
  expect((await client.ok('read', { path: box.path('file') })).data.content).toBe('found');
  expect(await client.fails('file_not_found', 'write', { path: 'a/b', content: '' })).toContain('drive');
  await client.fails('file_not_found', 'mkdir', { path: '.' });
  expect([box.exists('../unplugged'), client.stderr]).toEqual([
    false,
    expect.stringContaining('unplugged does not exist'),
  ]);
});

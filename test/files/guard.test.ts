import fc from 'fast-check';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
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

test('a link swapped in between the check and the use leads nowhere', async () => {
  const box = new Sandbox({ 'real/file': 'public', '../outside/file': 'SECRET', link: { link: '../outside' } });
  const swap =
    "const fs = require('fs'); for (const end = Date.now() + 60000; Date.now() < end; ) for (const name of ['real', 'link']) try { fs.renameSync(name, 'door'); for (let i = 0; i < 2e4; i++); fs.renameSync('door', name); } catch { fs.rmSync('door', { recursive: true, force: true }); }";
  const swapper = spawn(process.execPath, ['-e', swap], { cwd: box.root });
  try {
    const client = await connect(box);
    const seen = new Set<string>();
    for (let round = 0; round < 2500; round++) seen.add((await client.call('read', { path: 'door/file' })).text);
    for (let round = 0; round < 300; round++)
      await client.call('edit', { path: 'door/file', old_text: 'SECRET', new_text: 'changed' });
    for (let round = 0; round < 300; round++) await client.call('delete', { path: 'door/file' });
    expect([...seen].join()).not.toContain('SECRET');
  } finally {
    swapper.kill();
    await once(swapper, 'exit');
  }
  expect(box.snapshot('../outside')).toEqual({ '../outside/file': expect.stringContaining('SECRET') });
});

test('the descriptor itself is verified, so a folder swapped after the check fails to open', async () => {
  const { openVerified, Folder } = await import('../../src/system/descriptor.ts');
  const box = new Sandbox({ '../outside/deep/file': 'SECRET', door: { link: '../outside' } });
  expect(() => openVerified(box.path('door/deep/file'))).toThrow(/changed while/);
  expect(() => new Folder(box.path('door/deep'))).toThrow(/changed while/);
});

test('through any maze of links, only what is really in scope is read or written', async () => {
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
  const odd = 'my [id] (group) #1 100% {a,b}*';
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
  expect([box.exists(`${decomposed}/new`), box.exists(composed)]).toEqual([true, false]);
  await client.ok('move', { source: decomposed, destination: composed });
  expect(box.exists(`${composed}/new`)).toBe(true);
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
  for (const name of ['~/x', 'file:/x', 'two\nlines', '\x1b[31mred', ' padded ', '-rf']) {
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

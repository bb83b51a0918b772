import fc from 'fast-check';
import fs from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { compilePolicy, type WrittenPattern } from '../../src/policy/compile.ts';
import { compileGlob } from '../../src/policy/glob.ts';
import { foldForDenial, isSpecialOnWindows } from '../../src/policy/names.ts';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { executable, Sandbox } from '../support/sandbox.ts';
import { shellGlob } from '../support/shell.ts';

function policyOf(patterns: Partial<Record<WrittenPattern['kind'], string[]>>) {
  const roots = [{ path: resolve('/w/app'), spelled: resolve('/w/app') }];
  return compilePolicy({
    roots,
    anchors: { roots, home: resolve('/w'), realPath: (path) => path, isProgram: () => false },
    patterns: Object.entries(patterns).flatMap(([kind, texts]) =>
      texts.map((text) => ({ kind, text, origin: 'test' }) as WrittenPattern),
    ),
    pathRules: [],
    programs: [],
    capabilities: [],
    readOnly: false,
    fromFile: true,
  });
}

test('for any rules and path, the decision is what bash says of the path or a folder above it', () => {
  needs("bash's globstar", 'names that differ only in case');
  const pieces = ['a', 'b', '*', '**', 'a*', '*.md', '{a,b}', '?', '[ab].md', '*b', 'a?', 'a@(b|.md)', 'a{,b}'];
  const pattern = fc
    .array(fc.constantFrom(...pieces, '[!a]', '[!.]*', '[^b]*'), { minLength: 1, maxLength: 2 })
    .map((parts) => parts.join('/'));
  const rules = fc.array(pattern, { maxLength: 3 });
  const all = ['a', 'b', 'A', 'ab', 'a.md', '.hidden', 'x\ny'];
  const names = fc.array(fc.constantFrom(...all), { minLength: 1, maxLength: 3 });
  const box = new Sandbox(
    Object.fromEntries(all.flatMap((a) => all.flatMap((b) => all.map((c) => [`${a}/${b}/${c}/`, ''])))),
  );
  const expanded = new Map<string, Set<string>>();
  const matches = (glob: string) => expanded.get(glob) ?? expanded.set(glob, shellGlob(box.root, glob)).get(glob)!;
  fc.assert(
    fc.property(rules, rules, rules, names, (read, write, deny, parts) => {
      const upward = parts.map((_, index) => parts.slice(0, index + 1).join('/'));
      const covers = (glob: string, paths = upward) => paths.some((path) => matches(glob).has(path));
      const lowered = upward.map((path) => path.toLowerCase());
      const readable =
        read.some((glob) => covers(glob)) &&
        !deny.some((glob) => covers(glob.includes('/') ? glob : `**/${glob}`, lowered));
      const policy = policyOf({ read, write, deny });
      expect(policy.allows('read', resolve(`/w/app/${parts.join('/')}`))).toBe(readable);
      expect(policy.allows('write', resolve(`/w/app/${parts.join('/')}`))).toBe(
        readable && write.some((glob) => covers(glob)),
      );
      expect(policy.allows('read', `/w/app-old/${parts.join('/')}`)).toBe(false);
    }),
    { seed: 7, numRuns: 1500 },
  );
});

test('a deny holds in any case and Unicode form, and for folders named like globs', () => {
  const policy = policyOf({
    read: ['/*'],
    deny: [
      'Café',
      'ΟΔΟΣ*',
      'app/[id]',
      'app/(admin)',
      '~/app/top/',
      'straße',
      'Tax (2024)*',
      '* (1).csv',
      'scan*(2).png',
      "Bob's\u00a0files",
    ],
  });
  const denied = [
    'x/cafe\u0301/y',
    'CAFÉ',
    'οδος',
    'οδοσα',
    'app/[id]/x',
    'app/(admin)/x',
    'TOP/x',
    'STRASSE',
    'Tax (2024) return.txt',
    'Passwords (1).csv',
    'scan x(2).png',
    'Bob’s files/x',
    '.ENV',
    'a/.Env.local',
    '.g\u200cit/config',
  ];
  expect(denied.filter((path) => policy.allows('read', resolve(`/w/app/${path}`)))).toEqual([]);
  expect(
    ['cafe', 'x/top', '.env.example', '.env.local.sample', 'id_rsa.pub', '.gitignore'].filter(
      (path) => !policy.allows('read', resolve(`/w/app/${path}`)),
    ),
  ).toEqual([]);
});

test('on Windows, spellings of a denied name are the same name, and devices and streams are refused', () => {
  expect(['.env.', '.ENV . '].map((name) => foldForDenial(name, true))).toEqual(['.env', '.env']);
  expect(
    ['.env::$DATA', '.env.', 'NUL', 'con.txt', 'COM1', 'aux .c'].filter((name) => !isSpecialOnWindows(name)),
  ).toEqual([]);
  expect(['console.ts', 'null', 'com10'].filter(isSpecialOnWindows)).toEqual([]);
});

test("a caller's glob matches at any depth without a slash, and cannot be made to backtrack", () => {
  const matches = (glob: string, path: string) => compileGlob(glob).matches(path);
  expect([
    matches('*.{ts,js}', 'a/.b.ts'),
    matches('a/*.ts', 'x/a/b.ts'),
    matches('app/(shop)/**', 'app/(shop)/x'),
    matches('!*.md', 'a.md'),
  ]).toEqual([true, false, true, false]);
  for (const glob of ['*a*a*a*a*a*b', '{a,a}'.repeat(7), '../*', '/etc/*', 'a'.repeat(2000)])
    expect(() => compileGlob(glob)).toThrow(/glob/);
  expect(() => compileGlob('+(a|aa)+(a|aa)b')).toThrow('{a,b}');
  expect(matches('+(a*)+(a*)b', 'a'.repeat(200))).toBe(false);
});

test('each client gets its own scopes, and a denial names the missing grant', async () => {
  const box = new Sandbox({ 'notes/a': 'a', 'notes/private/b': 'b', 'src/c': 'c', 'src/customer-data/d': 'd' });
  const file = box.permissions(
    {
      writer: { read: ['/*'], write: ['notes/*', 'drafts/*'], deny: ['notes/private'] },
      blind: { read: ['src'], write: ['*'] },
    },
    { deny: ['customer-data/'] },
  );
  const [writer, blind] = await Promise.all(
    ['writer', 'blind'].map((id) => connect(box, { args: ['--permissions', file, '--client', id] })),
  );
  await writer!.ok('write', { path: 'drafts/new/x', content: '' });
  expect(await writer!.fails('permission_denied', 'write', { path: 'src/x', content: '' })).toMatch(
    /No write access.*"write" in the permissions file/,
  );
  await writer!.fails('permission_denied', 'delete', { path: 'drafts', recursive: true });
  for (const path of ['notes/private/b', 'src/customer-data/d'])
    await writer!.fails('permission_denied', 'read', { path });
  expect(await blind!.fails('permission_denied', 'write', { path: 'notes/x', content: '' })).toContain('no read grant');
});

test('DIRs narrow the roots of a file, and never move its rules', async () => {
  const box = new Sandbox({ 'repo/notes/': '', 'notes/a': 'a', 'repo/b': 'b' });
  const file = box.permissions({ one: { read: ['*'], write: ['notes'] } });
  const client = await connect(box, { args: ['repo', '--permissions', file] });
  await client.ok('read', { path: 'b' });
  await client.fails('permission_denied', 'read', { path: '../notes/a' });
  await client.fails('permission_denied', 'write', { path: 'notes/x', content: '' });
  expect(box.run([box.home, '--permissions', file])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('only narrow'),
  });
});

test.each(['data/', './data'])('the deny %s covers the target of a link of that name', async (pattern) => {
  const client = await connect(new Sandbox({ 'store/x': 'SECRET', data: { link: 'store' } }), {
    args: ['--deny', pattern],
  });
  await client.fails('permission_denied', 'read', { path: 'store/x' });
});

test('flags stand in for a file', async () => {
  const box = new Sandbox({ '.env': 'lifted', 'sub/.npmrc': '', 'vendor/x': '', '../docs/y': 'y', 'app.log': '' });
  const client = await connect(box, {
    args: ['--read', '../docs', '--read', 'vendor', '--unprotect', '.env', '--unprotect', '*.log', '--deny', '*.log'],
  });
  for (const path of ['.env', '../docs/y', 'vendor/x']) await client.ok('read', { path });
  for (const path of ['sub/.npmrc', 'app.log']) await client.fails('permission_denied', 'read', { path });
  for (const path of ['../docs/z', 'vendor/z'])
    expect(await client.fails('permission_denied', 'write', { path, content: '' })).toContain('--read');
  expect(
    await (
      await connect(box, { args: ['--read-only'] })
    ).fails('permission_denied', 'write', { path: 'z', content: '' }),
  ).toContain('--read-only');
});

test('what makes a host run code is unwritable, existing or not, and behind a link in the home folder too', async () => {
  const box = new Sandbox({
    'dotfiles/zsh/rc': 'old',
    'dotfiles/keys/work': 'SECRET',
    '../home/.zshrc': { link: '../root/dotfiles/zsh/rc' },
    '../home/.ssh': { link: '../root/dotfiles/keys' },
  });
  const client = await connect(box);
  for (const path of [
    '.mcp.json',
    'a/.claude/settings.local.json',
    '.vscode/tasks.json',
    '.pre-commit-config.yaml',
    'lefthook.yml',
    '.devcontainer/devcontainer.json',
    '.husky/pre-commit',
    'dotfiles/zsh/rc',
  ]) {
    expect(await client.fails('confirmation_required', 'write', { path, content: 'x', overwrite: true })).toContain(
      '--unprotect',
    );
  }
  await client.ok('read', { path: 'dotfiles/zsh/rc' });
  await client.fails('permission_denied', 'read', { path: 'dotfiles/keys/work' });
  await client.fails('confirmation_required', 'move', { source: 'dotfiles/zsh', destination: 'elsewhere' });
});

test('nothing lifts the rules on git directories, the state folder, the permissions file, programs and scopefs itself', async () => {
  const box = new Sandbox({
    'tools/test': '#!/bin/sh\n',
    'mine/build': 'evil',
    shortcut: { link: 'mine' },
    '../state/audit': '',
  }).commitAll();
  fs.chmodSync(box.path('tools/test'), 0o755);
  box.git('init', '--bare', 'store');
  const everything = {
    read: ['/*'],
    write: ['/*'],
    unprotect: ['*'],
    execute: [box.path('tools/test'), box.path('later/build')],
  };
  const file = box.permissions({ one: everything }, { roots: [box.root, '/'] });
  const client = await connect(box, { args: ['--permissions', file] });
  for (const path of ['.git/config', 'store/config', 'store/missing', '../state/audit'])
    await client.fails('permission_denied', 'read', { path });
  for (const path of [file, 'tools/test', 'later/build', '.git/hooks/pre-commit', 'store/hooks/update'])
    await client.fails('permission_denied', 'write', { path, content: 'x', overwrite: true });
  await client.fails('permission_denied', 'edit', { path: executable, old_text: 'node', new_text: 'x', dry_run: true });
  await client.fails('permission_denied', 'move', { source: 'tools', destination: 'aside' });
  for (const source of ['mine', 'shortcut'])
    await client.fails('permission_denied', 'move', { source, destination: 'later' });
  await client.ok('mkdir', { path: 'later/build' });
});

test('[!x] leaves x out, in a grant and in a deny', async () => {
  const box = new Sandbox({ 'public.txt': '', '_private.txt': '' });
  const file = box.permissions({ grant: { read: ['[!_]*'] }, deny: { read: ['/*'], deny: ['[!p]*'] } });
  for (const name of ['grant', 'deny']) {
    const client = await connect(box, { args: ['--permissions', file, '--client', name] });
    await client.ok('read', { path: 'public.txt' });
    await client.fails('permission_denied', 'read', { path: '_private.txt' });
  }
});

import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { git } from '../git/support.ts';
import { connect } from '../support/client.ts';
import { has, needs } from '../support/needs.ts';
import { platform, Sandbox, slashed } from '../support/sandbox.ts';

const names = (box: Sandbox) => fs.readdirSync(box.root).filter((name) => name !== '.git');

test('drives and backslashes are read in each usual spelling, and shown in one', async () => {
  needs('the code for Windows');
  vi.resetModules();
  vi.stubEnv('SCOPEFS_PLATFORM', 'win32');
  vi.doMock('node:path', () => ({ default: path.win32 }));
  onTestFinished(() => void (vi.doUnmock('node:path'), vi.unstubAllEnvs(), vi.resetModules()));
  const { parsePath, showPath } = await import('../../src/guard/spelling.ts');
  const parse = (typed: string, root = 'C:\\Work') => parsePath(typed, [{ path: root, spelled: root }], 'C:\\Home');
  const starts = String.raw`. c:/work C:\WORK\x\.. ~\..\Work /c/Work /mnt/c/Work /C:/Work \\?\C:\Work`.split(' ');
  expect(new Set(starts.map((start) => parse(`${start}${start.includes('\\') ? '\\src\\a' : '/src/a'}`)))).toEqual(
    new Set(['C:\\Work\\src\\a']),
  );
  expect(parse('\\\\?\\UNC\\host\\share\\a')).toBe('\\\\host\\share\\a');
  expect(parse('/d/a', 'C:\\d')).toBe('C:\\d\\a');
  expect(() => parse('\\\\.\\C:\\Work\\nul')).toThrow('names a device');
  const roots = [{ path: 'C:\\Work', spelled: 'C:\\Work' }];
  expect(['C:\\Work\\src\\a', 'C:\\Workshop'].map((each) => showPath(each, roots))).toEqual(['src/a', 'C:/Workshop']);
});

test('the tools take each spelling of a drive, and print one separator', async () => {
  needs('drive letters');
  const box = new Sandbox({ 'src/deep/a.ts': 'needle\n' });
  const client = await connect(box);
  const file = box.path('src/deep/a.ts');
  for (const typed of [`\\\\?\\${file}`, `/${slashed(file)}`, `/${slashed(file).replace(':', '').toLowerCase()}`])
    expect((await client.ok('read', { path: typed })).data.content).toBe('needle\n');
  for (const [tool, args] of [
    ['list', {}],
    ['list', { depth: 3 }],
    ['list', { path: 'src\\deep' }],
    ['search', { query: 'needle' }],
    ['edit', { path: file, old_text: 'needle', new_text: 'pin' }],
    ['move', { source: file, destination: 'src\\b.ts' }],
    ['undo', {}],
    ['read', { path: 'src\\deep\\gone' }],
    ['read', { path: '..\\outside' }],
  ] as const)
    expect((await client.call(tool, args)).text, tool).not.toContain('\\');
});

test('on Windows alone, a backslash in a glob parts folders', async () => {
  const client = await connect(new Sandbox({ 'src/deep/a.ts': '', 'src/[id].ts': '' }));
  const found = async (glob: string) => (await client.ok('list', { glob })).data.items.map((item: any) => item.name);
  expect(await found('src\\**\\a.ts')).toEqual(platform === 'win32' ? ['a.ts'] : []);
  expect(await found('src/\\[id\\].ts')).toEqual(['[id].ts']);
});

test('git takes wildcards, and lists its work trees', async () => {
  const box = new Sandbox({ 'src/a.ts': '', 'b.md': '' }).commitAll();
  const client = await connect(box);
  const printed = async (...args: string[]) => (await client.ok('git', { args })).data.stdout;
  for (const pathspec of ['*.ts', 'src/?.ts', 'src/[[:alpha:]].ts', ':!*.md'])
    expect(await printed('ls-files', '--', pathspec)).toBe('src/a.ts\n');
  expect(await printed('worktree', 'list')).toBe(box.git('worktree', 'list'));
  await client.fails('invalid_request', 'git', { args: ['ls-files', '--', '../*'] });
});

test('a grant holds in another case only where the disk ignores case', async () => {
  const box = new Sandbox({ 'Notes/a': '', 'Src/Deep/b': '', 'other/c': '' });
  const client = await connect(box, { args: ['--permissions', box.permissions({ c: { read: ['notes', '*/deep'] } })] });
  const codeOf = async (name: string) => (await client.call('read', { path: name })).error?.code;
  const inOtherCase = platform === 'win32' || has('a disk that ignores case') ? undefined : 'permission_denied';
  expect([await codeOf('Notes/a'), await codeOf('Src/Deep/b')]).toEqual([inOtherCase, inOtherCase]);
  expect(await codeOf('other/c')).toBe('permission_denied');
});

test('a root may be typed in another case, at the launch and in a call', async () => {
  needs('a disk that ignores case');
  const box = new Sandbox({ 'Café/a': 'text' });
  const client = await connect(box, { args: [box.path('cAFÉ')] });
  for (const typed of ['a', box.path('CAFÉ/A'), box.path('../ROOT/café/a')])
    expect((await client.ok('read', { path: typed })).data.content).toBe('text');
});

test.each([
  ['move', { source: 'readme.md', destination: 'README.md' }],
  ['execute_git', { args: ['mv', 'readme.md', 'README.md'] }],
  ['execute', { command: 'node', args: ['-e', "fs.renameSync('readme.md', 'a'); fs.renameSync('a', 'README.md')"] }],
])('a rename by %s that changes only the case is undone', async (tool, args) => {
  if (tool === 'execute_git') needs('a rename to another case by git');
  const box = new Sandbox({ 'readme.md': 'text' }).commitAll();
  const client = await connect(box, { args: ['--exec', process.execPath, '--allow', 'unconfined'] });
  const { undo_id } = (await client.ok(tool, args)).data;
  expect(names(box)).toEqual(['README.md']);
  await client.ok('undo', { undo_id });
  expect([names(box), box.read('readme.md'), box.git('status', '-s')]).toEqual([['readme.md'], 'text', '']);
});

test('git works on a file whose case differs from the index, and that can be undone', async () => {
  needs('a disk that ignores case');
  const box = new Sandbox({ 'src/readme.md': 'committed' }).commitAll();
  fs.renameSync(box.path('src/readme.md'), box.path('src/README.md'));
  fs.renameSync(box.path('src'), box.path('Src'));
  box.write({ 'Src/README.md': 'my work' });
  const client = await connect(box);
  expect((await client.ok('git', { args: ['diff'] })).data.stdout).toBe(box.git('diff'));
  const { undo_id } = (await git(client, 'restore .')).data;
  expect(box.read('src/readme.md')).toBe('committed');
  await client.ok('undo', { undo_id });
  expect([fs.readdirSync(box.path('src')), box.read('Src/README.md')]).toEqual([['README.md'], 'my work']);
});

import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { connect } from '../support/client.ts';
import { daemonStatus } from '../support/daemon.ts';
import { platform, Sandbox } from '../support/sandbox.ts';

test('the state folder is where the system keeps such things', async () => {
  const box = new Sandbox();
  delete box.env.SCOPEFS_STATE_DIR;
  await (await connect(box)).ok('write', { path: 'a', content: '' });
  const folder = { darwin: 'Library/Application Support', win32: 'AppData/Local' }[platform] ?? '.local/state';
  expect(box.exists(`../home/${folder}/scopefs/journal`)).toBe(true);
});

test('changes are found in the way that the system allows', async () => {
  const box = new Sandbox({ a: 'one' }).commitAll();
  const client = await connect(box, { daemon: true });
  const { cursor } = (await client.ok('changes')).data;
  box.write({ a: 'two' });
  expect((await client.ok('changes', { cursor })).text).toMatch(/^modified a/);
  expect((await client.ok('git', { args: ['status', '-s'] })).data.stdout).toBe(' M a\n');
  const [catalog] = (await daemonStatus(box))[0]!.roots[0]!.services;
  expect(catalog!.change_source).toBe(platform === 'linux' ? 'inotify' : 'chokidar');
});

test('Windows alone refuses the names of devices and streams, and takes a grant in any case', async () => {
  const box = new Sandbox({ 'Notes/a': '' });
  const client = await connect(box, { args: ['--permissions', box.permissions({ one: { read: ['notes', 'x/*'] } })] });
  const codeOf = async (name: string) => (await client.call('read', { path: name })).error?.code;
  expect([await codeOf('x/nul.txt'), await codeOf('x/a:stream'), await codeOf('Notes/a')]).toEqual(
    platform === 'win32'
      ? ['invalid_request', 'invalid_request', undefined]
      : ['file_not_found', 'file_not_found', 'permission_denied'],
  );
});

test.runIf(process.platform === 'linux')(
  'a file with no blocks is left alone where it may be a cloud placeholder',
  async () => {
    const box = new Sandbox({ 'cloud.txt': '' });
    fs.truncateSync(box.path('cloud.txt'), 50_000);
    const { text } = await (await connect(box)).ok('search', { query: 'needle', mode: 'literal' });
    expect(text.includes('cloud placeholders')).toBe(platform !== 'linux');
  },
);

test.runIf(platform === 'win32')('paths with drives and backslashes are read and shown', async ({ onTestFinished }) => {
  vi.resetModules();
  vi.stubEnv('SCOPEFS_PLATFORM', 'win32');
  vi.doMock('node:path', () => ({ default: path.win32 }));
  onTestFinished(() => void (vi.doUnmock('node:path'), vi.unstubAllEnvs(), vi.resetModules()));
  const { parsePath, showPath } = await import('../../src/guard/spelling.ts');
  const roots = [{ path: 'C:\\Work', spelled: 'C:\\Work' }];
  for (const typed of ['src/a.ts', 'c:/work/src/a.ts', 'C:\\WORK\\x\\..\\src\\a.ts', '~\\..\\Work\\src\\a.ts'])
    expect(parsePath(typed, roots, 'C:\\Home')).toBe('C:\\Work\\src\\a.ts');
  expect(['C:\\Work\\src\\a.ts', 'C:\\Workshop'].map((each) => showPath(each, roots))).toEqual([
    'src\\a.ts',
    'C:\\Workshop',
  ]);
});

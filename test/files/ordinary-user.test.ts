import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { aroundCall } from '../support/preload.ts';
import { executable, Sandbox } from '../support/sandbox.ts';

const shell = (box: Sandbox, script: string) => execFileSync('sh', ['-ec', script], { cwd: box.root });
const modeOf = (box: Sandbox, name: string) => (fs.statSync(box.path(name)).mode & 0o7777).toString(8);
const undoOf = (reply: string) => ({ undo_id: /undo_id: (\w+)/.exec(reply)?.[1] ?? reply });

/** Without its capabilities, root is as bound as any user. */
function callAsUser(box: Sandbox, tool: string, args: object, env = {}) {
  const line = [process.execPath, executable, 'call', tool, JSON.stringify(args)];
  const [program, ...rest] = process.getuid!() === 0 ? ['setpriv', '--bounding-set=-all', ...line] : line;
  const { stdout, stderr } = spawnSync(program!, rest, {
    cwd: box.root,
    env: { ...box.env, ...env },
    encoding: 'utf8',
  });
  return stdout + stderr;
}

function setIdFile() {
  needs('modes', '/proc');
  if (process.getuid!() === 0) needs("another user's files");
  const box = new Sandbox({ f: 'old' });
  fs.chmodSync(box.path('f'), 0o4644);
  return { box, state: () => `${modeOf(box, 'f')} ${box.read('f')}` };
}

test.each([
  ['edit', { path: 'f', old_text: 'old', new_text: 'older' }],
  ['write', { path: 'f', content: 'er', append: true }],
])('the setuid bit outlasts %s in place, its undo and its redo', (tool, args) => {
  const { box, state } = setIdFile();
  let reply = callAsUser(box, tool, args);
  expect(state()).toBe('4644 older');
  for (const content of ['old', 'older']) {
    reply = callAsUser(box, 'undo', undoOf(reply));
    expect(state(), reply).toBe(`4644 ${content}`);
  }
});

test.each([
  ['a failure', `throw Object.assign(new Error('EIO'), { code: 'EIO' });`],
  ['a crash', `process.kill(process.pid, 'SIGKILL');`],
])('the setuid bit comes back after %s in the middle of a write', (_, end) => {
  const { box, state } = setIdFile();
  const env = aroundCall(box, 'ftruncateSync', `call(); ${end}`);
  callAsUser(box, 'edit', { path: 'f', old_text: 'old', new_text: 'x' }, env);
  callAsUser(box, 'write', { path: 'f', content: '!', append: true });
  expect(state()).toMatch(/^4644 (old|x)!$/);
});

test('a set-id bit that could not be put back stops a write, and one that stays does not', async () => {
  needs("another user's files");
  const box = new Sandbox({ theirs: 'old', foreign: 'old', shared: 'old' });
  shell(box, 'chown 12 theirs shared; chgrp 12 foreign; chmod 4666 theirs; chmod 2664 foreign shared');
  const append = (path: string) => ({ path, content: '!', append: true });
  for (const path of ['theirs', 'foreign']) expect(callAsUser(box, 'write', append(path))).toContain('setgid bit');
  callAsUser(box, 'write', append('shared'));
  const client = await connect(box);
  for (const path of ['theirs', 'foreign']) await client.ok('write', append(path));
  expect(['theirs', 'foreign', 'shared'].map((name) => `${modeOf(box, name)} ${box.read(name)}`)).toEqual([
    '4666 old!',
    '2664 old!',
    '2664 old!',
  ]);
});

test('capabilities pass to no new content or copy, and undo brings them back', async () => {
  needs("another user's files", 'extended attributes');
  const { getAttributeSync, setAttributeSync } = await import('@napi-rs/xattr');
  const box = new Sandbox({ f: 'old' });
  const netRaw = '0000000200200000000000000000000000000000';
  setAttributeSync(box.path('f'), 'security.capability', Buffer.from(netRaw, 'hex'));
  const capabilitiesOf = (name: string) => getAttributeSync(box.path(name), 'security.capability')?.toString('hex');
  const client = await connect(box);
  const { text } = await client.ok('write', { path: 'f', content: '!', append: true });
  expect([text, capabilitiesOf('f')]).toEqual([expect.stringContaining('capabilities'), undefined]);
  await client.ok('undo', undoOf(text));
  await client.ok('undo', undoOf((await client.ok('delete', { path: 'f' })).text));
  await client.ok('copy', { source: 'f', destination: 'g' });
  expect(['f', 'g'].map(capabilitiesOf)).toEqual([netRaw, undefined]);
});

test('a setgid folder hands its group down, and a sticky one is left with no stray link', () => {
  needs("another user's files");
  const box = new Sandbox({ 'foreign/': '', 'team/f': '', 'tmp/theirs': '', 'tmp/mine': '' });
  shell(
    box,
    'chgrp 12 foreign; chown 12 team tmp tmp/theirs; chmod 2775 foreign team; chmod 1777 tmp; chmod 666 tmp/*',
  );
  callAsUser(box, 'mkdir', { path: 'foreign/a/b' });
  expect([modeOf(box, 'foreign/a/b'), fs.statSync(box.path('foreign/a/b')).gid]).toEqual(['2755', 12]);
  const deleted = callAsUser(box, 'delete', { path: 'team', recursive: true });
  expect(callAsUser(box, 'undo', undoOf(deleted))).toContain('an owner');
  expect(modeOf(box, 'team')).toBe('2775');
  const move = { source: 'tmp/mine', destination: 'tmp/theirs', overwrite: true };
  expect(callAsUser(box, 'move', move)).toContain('permission_denied');
  expect(fs.readdirSync(box.path('tmp'))).toEqual(['mine', 'theirs']);
});

test('under a default ACL, what is new gets the rights that the system would give it', async ({ skip }) => {
  needs("Linux's ACLs", '/proc');
  const { getAttributeSync, setAttributeSync } = await import('@napi-rs/xattr');
  const box = new Sandbox({ 'd/': '', source: '' });
  // user::rwx, user:1234:rwx, group::---, mask::rwx, other::---
  const acl = '0200000001000700ffffffff02000700d204000004000000ffffffff10000700ffffffff20000000ffffffff';
  try {
    setAttributeSync(box.path('d'), 'system.posix_acl_default', Buffer.from(acl, 'hex'));
  } catch {
    skip('the file system has no ACLs');
  }
  shell(box, 'mkdir d/folder; touch d/file; cp source d/cp');
  const rightsOf = (name: string) => [modeOf(box, name), getAttributeSync(box.path(name), 'system.posix_acl_access')];
  const client = await connect(box);
  const since = (await client.ok('write', { path: 'd/a/f', content: '' })).data.undo_id;
  await client.ok('mkdir', { path: 'd/b' });
  await client.ok('edit', { patch: '*** Begin Patch\n*** Add File: d/g\n+g\n*** End Patch' });
  await client.ok('copy', { source: 'source', destination: 'd/h' });
  const all = () => ['d/a', 'd/b', 'd/a/f', 'd/g', 'd/h'].map(rightsOf);
  const expected = ['d/folder', 'd/folder', 'd/file', 'd/file', 'd/cp'].map(rightsOf);
  expect(all()).toEqual(expected);
  const { undo_id } = (await client.ok('undo', { since })).data;
  expect(fs.readdirSync(box.path('d'))).toEqual(['cp', 'file', 'folder']);
  await client.ok('undo', { undo_id });
  expect(all()).toEqual(expected);
});

import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { has, needs, onWindows } from '../support/needs.ts';
import { aroundCall } from '../support/preload.ts';
import { executable, Sandbox } from '../support/sandbox.ts';

const inodeOf = (box: Sandbox, file: string) => fs.statSync(box.path(file), { bigint: true }).ino;

test('a text file stays the same file through every change and its undo, and a script is replaced', async () => {
  const box = new Sandbox({ log: '1\n', other: 'copied\n', 'run.sh': 'echo old\n' });
  const client = await connect(box);
  const inode = inodeOf(box, 'log');
  for (const [tool, args, content] of [
    ['edit', { path: 'log', old_text: '1', new_text: 'longer' }, 'longer\n'],
    ['write', { path: 'log', content: '', overwrite: true }, ''],
    ['write', { path: 'log', content: '2\n', append: true }, '1\n2\n'],
    ['copy', { source: 'other', destination: 'log', overwrite: true }, 'copied\n'],
  ] as const) {
    const { undo_id } = (await client.ok(tool, args)).data;
    expect([box.read('log'), inodeOf(box, 'log')]).toEqual([content, inode]);
    const redo = (await client.ok('undo', { undo_id })).data;
    expect([box.read('log'), inodeOf(box, 'log')]).toEqual(['1\n', inode]);
    await client.ok('undo', { undo_id: (await client.ok('undo', { undo_id: redo.undo_id })).data.undo_id });
  }
  if (!has('a rename over an open file')) return;
  const script = fs.openSync(box.path('run.sh'), 'r');
  await client.ok('edit', { path: 'run.sh', old_text: 'old', new_text: 'new' });
  expect(fs.readFileSync(script, 'utf8')).toBe('echo old\n');
  fs.closeSync(script);
});

test('an append journals what it adds, beside a program that appends, and is undone only as the tail', async () => {
  const start = 'a line\n'.repeat(500_000);
  const box = new Sandbox({ log: start });
  const action = `if (String(args[1]) === 'ours\\n' && (state.seen = (state.seen ?? 0) + 1) === 2) fs.appendFileSync('log', 'theirs\\n'); return call();`;
  const client = await connect(box, { env: aroundCall(box, 'writeFileSync', action) });
  const { undo_id, version } = (await client.ok('write', { path: 'log', content: 'ours\n', append: true })).data;
  expect(box.read('log').slice(start.length)).toBe('theirs\nours\n');
  expect(fs.statSync(`${box.state}/journal/history/${undo_id}`).size).toBeLessThan(3000);
  expect((await client.ok('read', { path: 'log:1-1' })).text).toContain(version);

  fs.appendFileSync(box.path('log'), 'later\n');
  await client.fails('conflict', 'undo', { undo_id });
  fs.truncateSync(box.path('log'), start.length + 12);
  await client.ok('undo', { undo_id });
  expect(box.read('log').slice(start.length)).toBe('theirs\n');
});

test.each(['x', 'a longer text'])('a file that grows meanwhile is not resized to hold "%s"', async (new_text) => {
  const box = new Sandbox({ log: 'first\n' });
  const env = aroundCall(
    box,
    'fsync',
    `if (!state.seen) fs.appendFileSync('log', state.seen = 'theirs\\n'); return call();`,
  );
  await (await connect(box, { env })).fails('conflict', 'edit', { path: 'log', old_text: 'first', new_text });
  expect(box.snapshot()).toEqual({ log: expect.stringMatching(/ first\ntheirs\n$/) });
});

/** user::rw-, user:1234:rw-, group::---, mask::rw-, other::--- */
const acl = Buffer.from(
  '0200000001000600ffffffff02000600d204000004000000ffffffff10000600ffffffff20000000ffffffff',
  'hex',
);

test('ACLs and extended attributes outlast an edit, a delete and a copy, and none is inherited', async ({ skip }) => {
  needs("Linux's ACLs");
  const { getAttributeSync, listAttributesSync, setAttributeSync } = await import('@napi-rs/xattr');
  const attributesOf = (file: string) => [
    fs.statSync(file).mode,
    ...listAttributesSync(file)
      .toSorted()
      .map((name) => `${name}=${getAttributeSync(file, name)!.toString('hex')}`),
  ];
  const box = new Sandbox({ 'd/pay.csv': 'old', 'd/run.sh': 'old', 'd/plain.sh': 'old' });
  try {
    for (const name of ['d/pay.csv', 'd/run.sh']) {
      setAttributeSync(box.path(name), 'user.tag', 'red');
      setAttributeSync(box.path(name), 'system.posix_acl_access', acl);
    }
    setAttributeSync(box.path('d'), 'system.posix_acl_default', acl);
  } catch {
    skip('the file system has no ACLs');
  }
  const names = ['d/pay.csv', 'd/run.sh', 'd/plain.sh'];
  const all = () => ['d', ...names].map((name) => attributesOf(box.path(name)));
  const before = all();
  const client = await connect(box);
  await client.ok('edit', { edits: [{ paths: names, old_text: 'old', new_text: 'new' }] });
  expect(all()).toEqual(before);
  for (const path of ['d', 'd/plain.sh']) {
    await client.ok('undo', { undo_id: (await client.ok('delete', { path, recursive: true })).data.undo_id });
    expect(all()).toEqual(before);
  }
  await client.ok('copy', { source: 'd/pay.csv', destination: 'copy.csv' });
  expect(attributesOf(box.path('copy.csv'))).toEqual(before[1]);
});

test('undo brings back hard links and holes, undone content is newer, and a copy keeps its date', async () => {
  const box = new Sandbox({ 'tree/a': 'shared', 'tree/holes': '', old: 'old', new: 'new', kept: 'outer' });
  fs.linkSync(box.path('tree/a'), box.path('tree/b'));
  fs.linkSync(box.path('kept'), box.path('tree/c'));
  fs.truncateSync(box.path('tree/holes'), 8_000_000);
  fs.appendFileSync(box.path('tree/holes'), 'end');
  for (const name of ['old', 'new']) fs.utimesSync(box.path(name), 1e9, 1e9);
  const [before, { blocks }] = [box.snapshot(), fs.statSync(box.path('tree/holes'))];
  const client = await connect(box);
  await client.ok('undo', { undo_id: (await client.ok('delete', { path: 'tree', recursive: true })).data.undo_id });
  expect([inodeOf(box, 'tree/b'), inodeOf(box, 'tree/c')]).toEqual([inodeOf(box, 'tree/a'), inodeOf(box, 'kept')]);
  if (!onWindows) expect(fs.statSync(box.path('tree/holes')).blocks).toBeLessThanOrEqual(blocks + 64);

  const moved = await client.ok('move', { source: 'new', destination: 'old', overwrite: true });
  await client.ok('undo', { undo_id: moved.data.undo_id });
  expect(box.snapshot()).toEqual(before);
  await client.ok('copy', { source: 'new', destination: 'copy' });
  expect(['old', 'copy'].map((name) => fs.statSync(box.path(name)).mtimeMs > 1e12)).toEqual([true, false]);
});

const callLine = (tool: string, args: object) => [
  process.execPath,
  executable,
  'call',
  tool,
  JSON.stringify(args),
  '--json',
];

function inNamespace(box: Sandbox, script: string, ...args: string[]) {
  return spawnSync('unshare', ['-rm', 'sh', '-c', script, 'sh', ...args], {
    cwd: box.root,
    env: box.env,
    encoding: 'utf8',
  }).stdout;
}

test('a tree with a mount point is refused whole, and a bind-mounted file sees an edit', () => {
  needs('mounts');
  const box = new Sandbox({ 'tree/my volume/': '', 'tree/own': 'own', 'data/f': 'old', seen: '' });
  const before = box.snapshot();
  expect(
    inNamespace(
      box,
      'mount --bind data "tree/my volume" && "$@"',
      ...callLine('delete', { path: 'tree', recursive: true }),
    ),
  ).toContain('mount point');
  expect(box.snapshot()).toEqual(before);
  const edit = callLine('edit', { path: 'data/f', old_text: 'old', new_text: 'new' });
  expect(inNamespace(box, 'mount --bind data/f seen && "$@" >/dev/null && cat seen', ...edit)).toBe('new');
});

test('with a full state disk, delete asks, and then frees the space', () => {
  needs('mounts');
  const box = new Sandbox({ big: 'x'.repeat(200_000), '../state/': '' });
  const script = 'mount -t tmpfs -o size=16k none ../state; cat big > ../state/fill; "$@"; ls; "$@" --yes; ls';
  const output = inNamespace(box, script, ...callLine('delete', { path: 'big' }));
  expect(output).toMatch(/confirmation_required.*too full[^]*\nbig\n/);
  expect(box.snapshot()).toEqual({});
});

test("one's own file in a foreign group is edited, and another's in a sticky folder stops a delete", () => {
  needs("another user's files");
  const box = new Sandbox({ notes: 'old', 'run.sh': 'old', 'tree/shared/theirs': '', 'tree/mine': '' });
  execFileSync(
    'sh',
    ['-c', 'chgrp 1234 notes run.sh; chmod 660 notes run.sh; chown -R 1234 tree/shared; chmod 1777 tree/shared'],
    { cwd: box.root },
  );
  const call = (tool: string, args: object) =>
    spawnSync('setpriv', ['--bounding-set=-all', ...callLine(tool, args)], {
      cwd: box.root,
      env: box.env,
      encoding: 'utf8',
    }).stdout;
  const before = box.snapshot();
  expect(call('delete', { path: 'tree', recursive: true })).toContain('permission_denied');
  expect(call('edit', { edits: [{ paths: ['notes', 'run.sh'], old_text: 'old', new_text: 'new' }] })).toContain(
    'keep a group',
  );
  expect(box.snapshot()).toEqual({ ...before, notes: '660 new', 'run.sh': '600 new' });
  expect(fs.statSync(box.path('notes')).gid).toBe(1234);
});

test('a long change of a tree reports progress', async () => {
  const box = new Sandbox(Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`tree/${index}/f`, ''])));
  const env = aroundCall(
    box,
    'readdirSync',
    'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60); return call();',
  );
  const { mcp } = await connect(box, { env });
  const messages: unknown[] = [];
  await mcp.callTool(
    { name: 'copy', arguments: { source: 'tree', destination: 'twin' } },
    { onprogress: ({ message }) => void messages.push(message) },
  );
  expect(messages[0]).toMatch(/^Working: \d+ steps done$/);
});

test('a file that is changed and renamed, alone or with its folder, stays the same file through since', async () => {
  const box = new Sandbox({ 'd/a.log': 'one\n', 'b.log': 'two\n' });
  const client = await connect(box);
  const [before, inodes] = [box.snapshot(), ['d', 'd/a.log', 'b.log'].map((name) => inodeOf(box, name))];
  const since = (await client.ok('write', { path: 'b.log', content: 'more\n', append: true })).data.undo_id;
  await client.ok('edit', {
    patch: '*** Begin Patch\n*** Update File: b.log\n*** Move to: c.log\n-two\n+2\n*** End Patch',
  });
  await client.ok('move', { source: 'd', destination: 'e' });
  await client.ok('edit', { path: 'e/a.log', old_text: 'one', new_text: 'longer' });
  await client.ok('write', { path: 'e/a.log', content: 'tail\n', append: true });
  const after = box.snapshot();
  const { undo_id } = (await client.ok('undo', { since })).data;
  expect([box.snapshot(), ['d', 'd/a.log', 'b.log'].map((name) => inodeOf(box, name))]).toEqual([before, inodes]);
  await client.ok('undo', { undo_id });
  expect([box.snapshot(), ['e', 'e/a.log', 'c.log'].map((name) => inodeOf(box, name))]).toEqual([after, inodes]);
});

test('undo keeps the attributes that were given since, and says that a hard link stays broken', async () => {
  needs("another user's files", "Linux's ACLs");
  const { getAttributeSync, setAttributeSync } = await import('@napi-rs/xattr');
  const box = new Sandbox({ 'run.sh': 'old' });
  fs.linkSync(box.path('run.sh'), box.path('other'));
  const client = await connect(box);
  const since = (await client.ok('write', { path: 'private/f', content: 'f' })).data.undo_id;
  await client.ok('edit', { path: 'run.sh', old_text: 'old', new_text: 'new' });
  fs.chmodSync(box.path('private'), 0o700);
  fs.chownSync(box.path('run.sh'), 12, 12);
  setAttributeSync(box.path('run.sh'), 'user.tag', 'red');
  expect((await client.ok('undo', { since })).text).toContain('run.sh had a hard link');
  expect(box.snapshot()).toEqual({ 'private/': '700', 'run.sh': '644 old', other: '644 old' });
  expect([fs.statSync(box.path('run.sh')).uid, String(getAttributeSync(box.path('run.sh'), 'user.tag'))]).toEqual([
    12,
    'red',
  ]);
});

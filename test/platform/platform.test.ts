import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { script } from '../programs/support.ts';
import { connect } from '../support/client.ts';
import { daemonStatus } from '../support/daemon.ts';
import { needs } from '../support/needs.ts';
import { aroundCall, preloading } from '../support/preload.ts';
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

test('Windows alone refuses the names of devices and streams', async () => {
  const client = await connect(new Sandbox());
  for (const path of ['nul.txt', 'name:stream'])
    await client.fails(platform === 'win32' ? 'invalid_request' : 'file_not_found', 'read', { path });
});

/** The environment of a server for which `change` alters each `status`. It also sees the function's `name` and `args`. */
function withStatus(box: Sandbox, change: string, more = '') {
  return preloading(
    box,
    `const fs = require('fs');
    for (const name of ['lstatSync', 'statSync', 'fstatSync']) {
      const original = fs[name];
      fs[name] = (...args) => {
        const exact = original(args[0], { ...args[1], bigint: true });
        const status = original(...args);
        const set = (field, value) => (status[field] = args[1]?.bigint ? value : Number(value));
        if (status && exact) { ${change} }
        return status;
      };
    }
    ${more}`,
  );
}

test('files are told apart by inode numbers that a double cannot hold', async () => {
  const box = new Sandbox({ a: 'one', b: 'two', 'tree/a': 'three', 'tree/b': 'four' });
  for (const name of ['a', 'b']) fs.linkSync(box.path(`tree/${name}`), box.path(`tree/${name}2`));
  // As on NTFS, whose top bits count how often a record has been used.
  const inodes = `const numbers = new Map(), numbered = (ino) => numbers.get(ino) ?? numbers.set(ino, BigInt(numbers.size)).get(ino);`;
  const client = await connect(box, {
    env: withStatus(box, "set('ino', (60000n << 48n) + numbered(exact.ino));", inodes),
  });
  await client.ok('move', { source: 'a', destination: 'b', overwrite: true });
  await client.ok('undo', { undo_id: (await client.ok('delete', { path: 'tree', recursive: true })).data.undo_id });
  expect(['b', 'tree/a2', 'tree/b2'].map((name) => box.read(name))).toEqual(['one', 'three', 'four']);
  expect(fs.statSync(box.path('tree/b2')).nlink).toBe(2);
});

test.each(['0n', 'exact.dev + (7n << 32n)'])(
  'files are read where Node gives %s for the device of a path',
  async (dev) => {
    needs('the code for Windows');
    const box = new Sandbox({ 'src/a': 'needle' });
    const client = await connect(box, { env: withStatus(box, `if (name !== 'fstatSync') set('dev', ${dev});`) });
    expect((await client.ok('read', { path: 'src/a' })).data.content).toBe('needle');
    expect((await client.ok('search', { query: 'needle', mode: 'literal' })).text).toContain('src/a');
    await client.ok('edit', { path: 'src/a', old_text: 'needle', new_text: 'pin' });
  },
);

test('a cloud placeholder is neither searched nor read for a move', async () => {
  const box = new Sandbox({ 'small.txt': 'needle'.padEnd(300), 'large.txt': 'needle'.padEnd(50_000), '../read': '' });
  const noteReads = `const read = fs.readSync;
    fs.readSync = (fd, ...rest) => (fs.appendFileSync(${JSON.stringify(box.path('../read'))}, ' ' + fs.fstatSync(fd).size), read(fd, ...rest));`;
  const client = await connect(box, { env: withStatus(box, "set('blocks', 0n);", noteReads) });
  const { text } = await client.ok('search', { query: 'needle', mode: 'literal' });
  const { cursor } = (await client.ok('changes')).data;
  const pairs = ['small.txt', 'large.txt'].map((source) => ({ source, destination: `moved/${source}` }));
  const { undo_id } = (await client.ok('move', { pairs })).data;
  await client.ok('changes', { cursor });
  await client.ok('undo', { undo_id });
  // NTFS gives no blocks to any small file, and FUSE on Linux may give none to any.
  const expected = { darwin: [], win32: ['300'] }[platform] ?? ['300', '50000'];
  expect(['300', '50000'].filter((size) => box.read('../read').split(' ').includes(size))).toEqual(expected);
  expect(text.includes('cloud placeholders')).toBe(platform !== 'linux');
});

test('a refusal by the system is given its true cause', async () => {
  const box = new Sandbox({ 'run.sh': 'old' });
  // With a second name, it is replaced on every system.
  fs.linkSync(box.path('run.sh'), box.path('other'));
  const refuse = `if (args.some((name) => name.endsWith('run.sh'))) throw Object.assign(new Error(), { code: 'EPERM' }); return call();`;
  const client = await connect(box, { env: aroundCall(box, 'renameSync', refuse) });
  expect(await client.fails('permission_denied', 'write', { path: 'run.sh', content: '', overwrite: true })).toContain(
    { darwin: 'Privacy & Security', win32: 'open in another program' }[platform] ?? 'owner and mode',
  );
  expect(box.read('run.sh')).toBe('old');
});

test('a change outlasts a scanner that holds each file for a moment', async () => {
  needs('the code for Windows');
  const box = new Sandbox({ 'run.sh': 'old' });
  fs.linkSync(box.path('run.sh'), box.path('other'));
  const hold = `if ((state.isHeld = !state.isHeld)) throw Object.assign(new Error(), { code: 'EPERM' }); return call();`;
  const client = await connect(box, { env: aroundCall(box, 'renameSync', hold) });
  const { undo_id } = (await client.ok('write', { path: 'run.sh', content: 'new', overwrite: true })).data;
  expect([box.read('run.sh'), box.exists(`../state/journal/history/${undo_id}`)]).toEqual(['new', true]);
  box.write({ '.mcp.json': '{}' });
  const question = await client.fails('confirmation_required', 'write', {
    path: '.mcp.json',
    content: '',
    overwrite: true,
  });
  expect(question).toContain('approval_id');
});

test('a text file that another program has open is written', async () => {
  const box = new Sandbox({ log: 'old' });
  const fd = fs.openSync(box.path('log'), 'r');
  onTestFinished(() => fs.closeSync(fd));
  await (await connect(box)).ok('edit', { path: 'log', old_text: 'old', new_text: 'newer' });
  expect(fs.readFileSync(fd, 'utf8')).toBe('newer');
});

test('where a flush empties the whole drive, copies are flushed only if they replace something', async () => {
  const box = new Sandbox(Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`from/${n}`, 'text'])));
  const count = `fs.appendFileSync(${JSON.stringify(box.path('../flushes'))}, '.'); return call();`;
  const client = await connect(box, { env: aroundCall(box, 'fsync', count) });
  const flushesEach = async (overwrite: boolean) => {
    box.write({ '../flushes': '' });
    await client.ok('copy', { source: 'from', destination: 'to', overwrite });
    return box.read('../flushes').length > 20;
  };
  expect([await flushesEach(false), await flushesEach(true)]).toEqual([platform !== 'darwin', true]);
});

test.each([false, true])(
  "Apple's git is started only if the developer tools are installed (%s)",
  async (isInstalled) => {
    needs('the code for macOS');
    const box = new Sandbox({ a: 'needle' });
    script(box, '../usr/bin/git', `: > '${box.path('../started')}'; exit 1`);
    script(box, '../usr/bin/xcode-select', isInstalled ? `echo '${box.base}'` : 'exit 2');
    const client = await connect(box, { env: { PATH: box.path('../usr/bin') } });
    expect((await client.ok('list', { glob: '*' })).text).toContain('a');
    await client.ok('changes');
    expect(box.exists('../started')).toBe(isInstalled);
  },
);

test('a copy says so if extended attributes are out of reach', async () => {
  const box = new Sandbox({ a: '' });
  const refuseAddons = preloading(box, "process.dlopen = () => { throw new Error('refused'); };");
  const noteWith = async (env: Record<string, string>, destination: string) =>
    (await (await connect(box, { env })).ok('copy', { source: 'a', destination })).text.includes('attributes');
  expect([await noteWith({}, 'b'), await noteWith(refuseAddons, 'c')]).toEqual([false, platform !== 'win32']);
});

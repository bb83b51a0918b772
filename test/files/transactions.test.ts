import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { retryWhileHeld } from '../../src/system/mutations.ts';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { executable, Sandbox } from '../support/sandbox.ts';

const crashRounds = Number(process.env.CRASH_ROUNDS ?? 8);
const activeRecords = (box: Sandbox) => fs.readdirSync(`${box.state}/journal/active`);
const request = (name: string, args: object) =>
  `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } })}\n`;

test('200 edits of one file at once, from two processes, all land', async () => {
  const slots = Array.from({ length: 200 }, (_, index) => `<${index}>`);
  const box = new Sandbox({ file: slots.join('\n') });
  const clients = [await connect(box), await connect(box)];
  await Promise.all(
    slots.map((slot, index) =>
      clients[index % 2]!.ok('edit', { path: 'file', old_text: slot, new_text: `done ${index}` }),
    ),
  );
  expect(box.read('file')).toBe(slots.map((_, index) => `done ${index}`).join('\n'));
  expect([Object.keys(box.snapshot()), activeRecords(box)]).toEqual([['file'], []]);
});

/** Fifty files, and a server that flips them all between two contents, without pause. They grow and shrink. */
function flippingTree() {
  const paths = Array.from({ length: 50 }, (_, index) => `d${index % 5}/f${index}`);
  const box = new Sandbox(Object.fromEntries(paths.map((path) => [path, 'old'])));
  const flip = (from: string, to: string) => request('edit', { edits: [{ paths, old_text: from, new_text: to }] });
  const longer = `new${'.'.repeat(9000)}`;
  const contents = () => new Set(paths.map((path) => box.read(path)));
  const killMidway = async (ready: () => unknown, signal: NodeJS.Signals = 'SIGKILL', env = {}) => {
    const server = spawn(process.execPath, [executable], { cwd: box.root, env: { ...box.env, ...env } });
    server.stdin.on('error', () => {}).write((flip('old', longer) + flip(longer, 'old')).repeat(200));
    await once(server.stdout.resume(), 'data');
    await ready();
    server.kill(signal);
    await once(server, 'close');
  };
  /** Kills until the files are left half old and half new. */
  const tear = async (env = {}) => {
    do {
      box.run([]);
      await killMidway(
        () => {
          while (box.read(paths[0]!) === box.read(paths[49]!));
        },
        'SIGKILL',
        env,
      );
    } while (contents().size === 1);
  };
  return { box, paths, contents, killMidway, tear };
}

test(
  `after kill -9 at ${crashRounds} random moments of a 50-file edit, all are old or all are new`,
  { timeout: crashRounds * 15_000 },
  async () => {
    const { box, contents, killMidway } = flippingTree();
    const names = Object.keys(box.snapshot());
    let interrupted = 0;
    for (let round = 0; round < crashRounds; round++) {
      await killMidway(() => {
        while (activeRecords(box).length === 0);
        return sleep((round * 37) % 100);
      });
      interrupted += activeRecords(box).length;
      expect(box.run([])).toMatchObject({ status: 0, stderr: expect.stringMatching(/^(.*set-aside.*\n)*$/) });
      expect([contents().size, Object.keys(box.snapshot()), activeRecords(box)]).toEqual([1, names, []]);
    }
    expect(interrupted).toBeGreaterThan(0);
  },
);

test('a change torn by a crash is recovered by whoever meets its lock', async () => {
  const { box, paths, contents, tear } = flippingTree();
  const survivor = await connect(box);
  await tear();
  await survivor.fails('conflict', 'copy', { source: paths[0], destination: 'copy' });
  await survivor.ok('copy', { source: paths[0], destination: 'copy' });
  expect([contents().size, activeRecords(box)]).toEqual([1, []]);
});

test('a change torn under another host name is recovered at once', async () => {
  needs('/proc');
  const { box, contents, tear } = flippingTree();
  box.write({ '../rename-host.cjs': `require('os').hostname = () => 'container';` });
  await tear({ NODE_OPTIONS: `--require ${JSON.stringify(box.path('../rename-host.cjs'))}` });
  box.run([]);
  expect([contents().size, activeRecords(box)]).toEqual([1, []]);
});

test('SIGTERM in a change finishes it or rolls it back', async () => {
  needs('signals');
  const { box, paths, contents, killMidway } = flippingTree();
  for (let round = 0; round < 4; round++) {
    await killMidway(() => {
      while (box.read(paths[0]!) === box.read(paths[49]!));
    }, 'SIGTERM');
    expect([contents().size, activeRecords(box)]).toEqual([1, []]);
  }
});

test('recovery leaves a later edit alone', async () => {
  const { box, paths, tear } = flippingTree();
  await tear();
  box.write({ [paths[0]!]: 'mine' });
  const { stderr } = box.run([]);
  expect(fs.readFileSync(/is in: (.*)/.exec(stderr)![1]!, 'utf8')).toMatch(/^(old|new\.{9000})$/);
  expect([box.read(paths[0]!), new Set(paths.slice(1).map((path) => box.read(path))).size]).toEqual(['mine', 1]);
  expect(Object.keys(box.snapshot()).join()).not.toContain('.scopefs-tmp-');
});

test.each(['root', 'state'])('a full disk under the %s gives a clear error and the old content', (full) => {
  needs('mounts');
  const box = new Sandbox({ '../state/': '' });
  const script =
    'mount -t tmpfs -o size=64k none "$1" && cd "$2" && printf old > a && printf old > b && "$3" "$4" && ls -A && cat a b';
  const edits = [
    { path: 'a', old_text: 'old', new_text: 'new' },
    { path: 'b', old_text: 'old', new_text: 'x'.repeat(200_000) },
  ];
  const input = request('edit', { edits }) + request('write', { path: 'new/file', content: 'x'.repeat(200_000) });
  const { stdout } = spawnSync(
    'unshare',
    ['-rm', 'sh', '-c', script, 'sh', box.path(`../${full}`), box.root, process.execPath, executable],
    { env: box.env, input, encoding: 'utf8' },
  );
  const [edit, write, ...rest] = stdout.split('\n');
  for (const reply of [edit, write])
    expect(JSON.parse(reply!).result.content[0].text).toMatch(/^limit_exceeded: .*disk or quota is full/);
  expect(rest).toEqual(['a', 'b', 'oldold']);
});

test('a name that is too long leaves no folder and no lock', async () => {
  const box = new Sandbox({ '../state/journal/active/': '' });
  const client = await connect(box);
  for (const path of [`new/${'x'.repeat(300)}`, `new/${'x'.repeat(300)}/y`])
    await client.fails('invalid_request', 'write', { path, content: '' });
  expect([box.snapshot(), activeRecords(box), client.stderr]).toEqual([{}, [], '']);
});

test("another user's file is not rewritten, but comes back after a delete; their folder is refused whole", () => {
  needs("another user's files");
  const box = new Sandbox({ log: 'theirs', 'build/mine': '', 'build/cache/f': '' });
  for (const name of ['log', 'build/cache']) fs.chownSync(box.path(name), 1234, 1234);
  const call = (tool: string, args: object) =>
    JSON.parse(
      spawnSync(
        'setpriv',
        ['--bounding-set=-all', process.execPath, executable, 'call', tool, JSON.stringify(args), '--json'],
        { cwd: box.root, env: box.env, encoding: 'utf8' },
      ).stdout,
    );
  const before = box.snapshot();
  expect(call('delete', { path: 'build', recursive: true }).error.code).toBe('permission_denied');
  expect(call('write', { path: 'log', content: '', overwrite: true }).error.message).toContain('another user');
  expect(call('undo', { undo_id: call('delete', { path: 'log' }).undo_id }).files).toHaveLength(1);
  expect([box.snapshot(), activeRecords(box)]).toEqual([before, []]);
});

test('without a state folder, reading works and writing says why it does not', async () => {
  const box = new Sandbox({ file: 'old', '../state': 'a file in the way' });
  const client = await connect(box);
  await client.ok('read', { path: 'file' });
  await client.ok('edit', { path: 'file', old_text: 'old', new_text: 'new', dry_run: true });
  expect(await client.fails('server_error', 'write', { path: 'file', content: 'new', overwrite: true })).toContain(
    'SCOPEFS_STATE_DIR',
  );
  expect(box.read('file')).toBe('old');
});

test('a rename that Windows refuses for a moment is tried again, but not for ever', async () => {
  let tries = 0;
  const heldFor = (count: number) => () => {
    if (++tries <= count) throw Object.assign(new Error('held'), { code: 'EPERM' });
  };
  await retryWhileHeld(heldFor(2), [1, 1, 1]);
  expect(tries).toBe(3);
  await expect(retryWhileHeld(heldFor(Infinity), [1, 1, 1])).rejects.toThrow('held');
});

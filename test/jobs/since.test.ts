import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { executable, Sandbox } from '../support/sandbox.ts';

const { open } = createRequire(import.meta.url)(path.join(path.dirname(executable), 'library.cjs'));

/** SINCE_ROUNDS=300 tries more. */
const rounds = Number(process.env.SINCE_ROUNDS ?? 8);

test(
  'after random changes, undos and redos, since gives back each earlier state',
  { timeout: 60_000 + rounds * 2000 },
  async () => {
    const box = new Sandbox();
    const client = await open({ roots: [box.root], stateFolder: box.state });
    onTestFinished(() => client.close());
    const files = () => Object.entries(box.snapshot()).filter(([name]) => !name.endsWith('/'));
    for (let round = 1; round <= rounds; round++) {
      let seed = round * 7919;
      const pick = <Item>(items: Item[]) => items[(seed = (seed * 48_271) % 2_147_483_647) % items.length]!;
      const any = () => pick(['a', 'b', 'c', 'a/a', 'a/b', 'b/a', 'c/a', 'c/b', 'c/a/b']);
      const present = () => pick(['a', ...Object.keys(box.snapshot())]).replace(/\/$/, '');
      const pair = (source: string, destination: string) => ({ source, destination });
      for (const name of fs.readdirSync(box.root)) fs.rmSync(box.path(name), { recursive: true });
      box.write({ 'a/a': '1', 'a/b': '2', b: '3' });
      if (round % 3 === 0) fs.chmodSync(box.path('a'), 0o700);
      const start = box.snapshot();
      const log: { id: string; call: unknown; before: unknown }[] = [];
      const calls: (() => [string, object])[] = [
        () => ['write', { path: any(), content: `w${seed}`, overwrite: true }],
        () => ['write', { path: present(), content: `+${seed}`, append: true }],
        () => ['mkdir', { path: any() }],
        () => ['delete', { paths: [present()], recursive: true }],
        () => ['move', { ...pair(present(), any()), overwrite: true }],
        () => ['copy', { ...pair(present(), any()), overwrite: true }],
        (x = present(), y = present()) => ['move', { pairs: [pair(x, y), pair(y, pick([x, any()]))] }],
        () => ['undo', { [pick(['undo_id', 'since'])]: pick(log.slice(-4))?.id ?? 'none' }],
      ];
      while (log.length < 12) {
        const [call, before] = [pick(calls)(), files()];
        const earlier = log.find(({ id }) => id === (call[1] as any).since);
        const story = JSON.stringify([round, log.map(({ id, call: each }) => [id, each]), call]);
        const result = await client.call(...call).catch((error: Error) => {
          expect(earlier, `${error.message} ${story}`).toBeUndefined();
          expect(files(), story).toEqual(before);
        });
        if (earlier) expect(files(), story).toEqual(earlier.before);
        if (result?.undo_id) log.push({ id: result.undo_id, call, before });
      }
      const [end, story] = [files(), JSON.stringify([round, log.map(({ id, call }) => [id, call])])];
      const { undo_id } = await client
        .call('undo', { since: log[0]!.id })
        .catch((error: Error) => expect.fail(`${error.message} ${story}`));
      expect(box.snapshot(), story).toEqual(start);
      if (undo_id)
        await client.call('undo', { undo_id }).catch((error: Error) => expect.fail(`${error.message} ${story}`));
      expect(files(), story).toEqual(end);
    }
  },
);

test("since keeps others' work: it passes what they did elsewhere, and stops whole at what they did here", async () => {
  const box = new Sandbox({ a: '0', b: '0' });
  const all = { read: ['*'], write: ['*'] };
  const permissions = box.permissions({ one: all, two: all });
  const as = (name: string) => connect(box, { args: ['--permissions', permissions, '--client', name] });
  const [one, two] = [await as('one'), await as('two')];
  const write = async (client: typeof one, file: string, content: string): Promise<string> =>
    (await client.ok('write', { path: file, content, overwrite: true })).data.undo_id;
  const first = await write(one, 'a', '1');
  await write(two, 'a', 'theirs');
  const second = await write(one, 'a', '2');
  await write(two, 'c', 'theirs');
  await one.ok('undo', { undo_id: await write(one, 'b', '1') });
  box.write({ b: 'by hand' });
  const before = box.snapshot();
  expect(await one.fails('conflict', 'undo', { since: first })).toContain(`undo since ${second}`);
  await two.fails('invalid_request', 'undo', { since: first });
  expect((await one.ok('undo', { since: second, dry_run: true })).text).toMatch(
    /take back 1 change\.\nwould be restored a$/,
  );
  expect(box.snapshot()).toEqual(before);
  const { data } = await one.ok('undo', { since: second });
  expect(['a', 'b', 'c'].map((file) => box.read(file))).toEqual(['theirs', 'by hand', 'theirs']);
  expect((await one.ok('undo', { since: second })).text).toContain('undone already');

  const page = await one.ok('undo', { limit: 3 });
  expect(page.text).toContain(`undo of ${second}: a`);
  expect((await one.ok('undo', { cursor: page.data.next_cursor })).data.changes).toEqual([
    expect.objectContaining({ undo_id: second, undone_by: data.undo_id }),
    expect.not.objectContaining({ undone_by: expect.anything() }),
  ]);

  expect(box.run(['undo', '--since', 'lately']).stderr).toContain('such as 15m');
  expect(box.run(['undo', '--since', '1h', '--dry-run']).stdout).toContain(`would be undone ${first}`);
  expect(box.run(['undo', '--since', first]).stderr).toContain('has changed since');
  expect(box.run(['undo', '--since', '1h']).status).toBe(0);
  expect([box.read('a'), box.read('b'), box.exists('c')]).toEqual(['0', 'by hand', false]);
});

test('an append in a folder that moved there and back is undone, and made again', async () => {
  const box = new Sandbox({ 'd/log': '1' });
  const client = await connect(box);
  const { data } = await client.ok('move', { source: 'd', destination: 'e' });
  await client.ok('write', { path: 'e/log', content: '2', append: true });
  await client.ok('move', { source: 'e', destination: 'd' });
  const { undo_id } = (await client.ok('undo', { since: data.undo_id })).data;
  expect(box.read('d/log')).toBe('1');
  await client.ok('undo', { undo_id });
  expect(box.read('d/log')).toBe('12');
});

test('since does not pass over a record that it cannot read', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  const ids: string[] = [];
  for (const name of ['a', 'b', 'c']) ids.push((await client.ok('mkdir', { path: name })).data.undo_id);
  fs.writeFileSync(`${box.state}/journal/history/${ids[1]}`, 'damaged');
  expect(await client.fails('conflict', 'undo', { since: ids[0] })).toContain('cannot be read');
  await client.ok('undo', { since: ids[2] });
  expect(fs.readdirSync(box.root).toSorted()).toEqual(['a', 'b']);
});

test('a folder that was renamed and then changed goes back with its other files unread', async () => {
  const box = new Sandbox({ 'old/a': 'A', 'old/huge': '' });
  fs.truncateSync(box.path('old/huge'), 300 * 2 ** 20);
  const { ino } = fs.statSync(box.path('old/huge'));
  const client = await connect(box);
  const { data } = await client.ok('move', { source: 'old', destination: 'new' });
  await client.ok('edit', { path: 'new/a', old_text: 'A', new_text: 'B' });
  await client.ok('undo', { since: data.undo_id });
  expect([fs.readdirSync(box.root), box.read('old/a'), fs.statSync(box.path('old/huge')).ino]).toEqual([
    ['old'],
    'A',
    ino,
  ]);
});

test('file changes and git commands go back together, or not at all, and come again', async () => {
  const box = new Sandbox({ a: '0\n' }).commitAll();
  const client = await connect(box);
  const git = (...args: string[]) => client.ok('execute_git', { args });
  const state = () => [
    fs.readdirSync(box.root).flatMap((name) => (name === '.git' ? [] : `${name} ${box.read(name)}`)),
    ...['for-each-ref', 'status --short --branch', 'ls-files --stage', 'stash list'].map((each) =>
      box.git(...each.split(' ')),
    ),
  ];
  const before = state();
  const since = (await client.ok('write', { path: 'b', content: '1\n' })).data.undo_id;
  await git('switch', '-c', 'topic');
  await git('add', 'b');
  await client.ok('undo', { undo_id: (await git('commit', '-m', 'Wrong')).data.undo_id });
  await git('commit', '-m', 'One');
  await client.ok('write', { path: 'a', content: '1\n', overwrite: true });
  await git('stash');
  await git('mv', 'a', 'c');
  await git('commit', '-m', 'Two');
  const after = state();

  box.write({ '.git/HEAD.lock': '' });
  expect(await client.fails('conflict', 'undo', { since })).toContain('nothing was done');
  fs.rmSync(box.path('.git/HEAD.lock'));
  expect(state()).toEqual(after);

  const { data } = await client.ok('undo', { since });
  expect(state()).toEqual(before);
  await client.ok('undo', { undo_id: data.undo_id });
  expect(state()).toEqual(after);

  box.git('commit', '--allow-empty', '-m', 'By hand');
  await git('commit', '--allow-empty', '-m', 'Three');
  const last = state();
  await client.fails('conflict', 'undo', { since });
  expect(state()).toEqual(last);
});

test('a new repository goes with its commits', async () => {
  const box = new Sandbox({ a: '0' });
  const client = await connect(box);
  const ids: string[] = [];
  for (const args of [['init'], ['add', 'a'], ['commit', '-m', 'One']])
    ids.push((await client.ok('execute_git', { args })).data.undo_id);
  const head = box.git('rev-parse', 'HEAD');
  const { data } = await client.ok('undo', { since: ids[0] });
  expect(fs.readdirSync(box.root)).toEqual(['a']);
  await client.ok('undo', { undo_id: data.undo_id });
  expect([box.git('rev-parse', 'HEAD'), box.git('status', '--short')]).toEqual([head, '']);
});

test("a program's changes are among them", async () => {
  needs('a shell', 'creation times');
  const box = new Sandbox({ a: '0' });
  const client = await connect(box, { args: ['--exec', 'sh', '--allow', 'unconfined'] });
  const before = box.snapshot();
  const since = (await client.ok('move', { source: 'a', destination: 'in/a' })).data.undo_id;
  await client.ok('execute', { command: 'sh', args: ['-c', 'mkdir out; cp in/a out/b; echo 1 >> in/a'] });
  await client.ok('write', { path: 'out/b', content: 'more', append: true });
  await client.ok('undo', { since });
  expect(box.snapshot()).toEqual(before);
});

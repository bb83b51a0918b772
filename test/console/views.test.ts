import fs from 'node:fs';
import { expect, test } from 'vitest';
import { shell } from '../programs/support.ts';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { patiently, startConsole } from './support.ts';

const answersOf = ({ verdicts }: any) => verdicts.map(({ answer }: any) => answer).join(' ');

test('activity pages through changes and refusals, filters them, and follows a rotated log', async () => {
  const box = new Sandbox();
  const file = box.permissions({ ann: { read: ['/*'], write: ['/*'] }, bob: { read: ['/*'] } });
  const as = (name: string) => connect(box, { args: ['--permissions', file, '--client', name] });
  const [ann, bob, ui] = await Promise.all([as('ann'), as('bob'), startConsole(box)]);
  const refuse = (name: string) => bob.fails('permission_denied', 'write', { path: name, content: '' });
  const made: string[] = [];
  for (let at = 0; at < 30; at++) {
    await ann.ok('mkdir', { path: `made-${at}` });
    await refuse(`Refused-${at}`);
    made.push(`ann change ${box.path(`made-${at}`)}`, `bob refusal ${box.path(`Refused-${at}`)}`);
  }
  const listed = async (query: object): Promise<string[]> => {
    const { items, next } = await ui.ask('activity', query);
    const lines = items.map(({ who, kind, paths }: any) => `${who} ${kind} ${paths}`);
    return next ? [...lines, ...(await listed({ ...query, before: next }))] : lines;
  };
  expect((await listed({})).toSorted()).toEqual(made.toSorted());
  expect(await listed({ client: 'ann' })).toEqual(made.filter((line) => line.startsWith('ann')).toReversed());
  expect(await listed({ kind: 'refusal' })).toEqual(made.filter((line) => line.startsWith('bob')).toReversed());
  expect(await listed({ text: 'refused-17' })).toEqual([made[35]]);
  expect(await listed({ sinceMs: Date.now() + 1000 })).toEqual([]);
  expect((await ui.ask('activity', { text: 'refused-17' })).items[0].reason).toMatch(/no write grant.*You can add it/);

  fs.renameSync(`${box.state}/audit/audit.jsonl`, `${box.state}/audit/audit-1.jsonl`);
  await refuse('last');
  expect(await listed({ kind: 'refusal' })).toHaveLength(31);
});

test('a git change is found by its repository and its files, and by no other file', async () => {
  const box = new Sandbox({ 'a.txt': 'a', 'b.txt': 'b' }).commitAll();
  const [client, ui] = await Promise.all([connect(box), startConsole(box)]);
  fs.writeFileSync(box.path('a.txt'), 'new');
  await client.ok('execute_git', { args: ['add', 'a.txt'] });
  await client.ok('execute_git', { args: ['commit', '-m', 'New'] });
  await client.ok('execute_git', { args: ['branch', 'topic'] });
  const commandsOf = (changes: any[]) => changes.map(({ summary }) => summary.split(' ')[1]);
  async function expectFound(path: string, commands: string[]) {
    expect(commandsOf((await ui.ask('activity', { text: path })).items)).toEqual(commands);
    expect(commandsOf(JSON.parse(box.run(['history', '--json', '--path', path]).stdout).changes)).toEqual(commands);
  }
  await expectFound(box.root, ['branch', 'commit', 'add']);
  await expectFound(box.path('a.txt'), ['commit', 'add']);
  await expectFound(box.path('b.txt'), []);
});

test('an undo takes back only what its preview showed', async () => {
  const box = new Sandbox();
  const [client, ui] = await Promise.all([connect(box), startConsole(box)]);
  const choice = { since: (await client.ok('write', { path: 'a', content: 'A' })).data.undo_id, ofAll: true };
  const preview = async () => (await ui.ask('undo', { choice, agreed: [], dryRun: true })).digest;
  const previewed = await preview();
  await client.ok('write', { path: 'b', content: 'B' });
  expect((await ui.reply('undo', { choice, agreed: [], previewed })).error.code).toBe('conflict');
  expect(Object.keys(box.snapshot())).toEqual(['a', 'b']);
  await ui.ask('undo', { choice, agreed: [], previewed: await preview() });
  expect(box.snapshot()).toEqual({});
});

test('access follows a permissions file, for clients that have never run too, and keeps no variable', async () => {
  const box = new Sandbox({ 'docs/a.md': '', 'src/a.ts': '', '.bashrc': '' });
  const file = box.permissions({ ann: { read: ['/*'], write: ['/*'] }, bob: { read: ['docs/*'] } });
  const args = ['--permissions', file, '--client', 'ann', '--read-only'];
  const [ui] = await Promise.all([
    startConsole(box),
    connect(box, { args, env: { TOKEN: 'MARKER', HTTPS_PROXY: 'MARKER' } }),
  ]);
  await expect
    .poll(async () => (await ui.ask('clients')).map(({ who }: any) => who), patiently)
    .toEqual(['ann', 'bob']);
  const [ann, bob] = await ui.ask('clients');
  const tree = async ({ key }: any) =>
    (await ui.ask('folder', { key, path: box.root, start: 0 })).entries.map(
      (each: any) => `${each.name}: ${answersOf(each)}${each.leadsInside ? ', inside' : ''}`,
    );
  expect(await tree(ann)).toEqual(['docs: yes no no', 'src: yes no no', '.bashrc: yes no no']);
  expect(await tree(bob)).toEqual(['docs: no no no, inside', 'src: no no no', '.bashrc: no no no']);
  expect((await ui.ask('explain', { key: bob.key, path: 'docs/a.md' })).verdicts[0].reason).toBe('granted by "docs/*"');
  expect((await ui.ask('explain', { key: bob.key, path: box.home })).verdicts[0].reason).toContain('outside the roots');
  box.permissions({ ann: { read: ['/*'] }, bob: { read: ['/*'], write: ['/*'] } });
  expect(await tree(bob)).toEqual(['docs: yes yes no', 'src: yes yes no', '.bashrc: yes asks no']);
  expect(JSON.stringify(box.snapshot('../state'))).not.toContain('MARKER');
  expect(box.run(['ui', '--permissions', 'none.json'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('does not exist'),
  });
});

test('status has the servers of other processes, and stops only the program that is meant', async () => {
  needs('a shell');
  const box = new Sandbox();
  const [own, shared, ui] = await Promise.all([shell(box), shell(box, [], { daemon: true }), startConsole(box)]);
  const [kept, stopped] = await Promise.all([own.start('sleep 301'), shared.start('sleep 302')]);
  const programs = async () =>
    (await ui.overview()).servers.flatMap(({ pid, clients }: any) =>
      clients.flatMap((client: any) => client.programs.map((each: any) => ({ ...each, pid }))),
    );
  await expect.poll(programs, patiently).toHaveLength(2);
  const { id, title } = (await programs()).find(({ pid }: any) => pid === shared.client.pid);
  expect(title).toBe('sh -c sleep 302');
  await ui.ask('stop', { id });
  expect((await shared.client.ok('process', { ...stopped, wait_ms: 20_000 })).data.running).toBe(false);
  await expect.poll(programs, patiently).toMatchObject([{ pid: own.client.pid }]);
  expect((await own.client.ok('process', kept)).data.running).toBe(true);

  await own.client.ok('process', { ...kept, stop: true });
  process.kill(own.client.pid, 'SIGKILL');
  await expect
    .poll(async () => (await ui.overview()).servers, { ...patiently, interval: 500 })
    .toMatchObject([{ pid: shared.client.pid }]);
});

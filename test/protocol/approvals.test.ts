import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connect, eras, type TestClient } from '../support/client.ts';
import { HttpDaemon } from '../support/http.ts';
import { executable, platform, project, Sandbox } from '../support/sandbox.ts';

const tree = { 'a/.env': 'SECRET', 'b/.env': 'SECRET' };
const deletion = { path: 'a', recursive: true };
const settings = '.claude/settings.json';

/** Makes a call that must stop at a question, and gives the id to approve. */
async function asked(client: TestClient, name = 'delete', args: object = deletion) {
  const { text, error } = await client.call(name, args);
  expect(error?.code, text).toBe('confirmation_required');
  const id: string = error.details.approval_id;
  expect(text).toContain(`approval_id: ${id}\n`);
  expect(text).toContain(`scopefs approve ${id}`);
  return id;
}

function approve(box: Sandbox, ...args: string[]) {
  const { status, stdout, stderr } = box.run(['approve', ...args]);
  expect([status, stderr]).toEqual([0, '']);
  return stdout;
}

const filesOf = (box: Sandbox) =>
  fs.readdirSync(path.join(box.state, 'approvals')).map((name) => path.join(box.state, 'approvals', name));

test.each(eras)('an approved call passes once, and all of it is in the audit log (%s)', async (era) => {
  const box = new Sandbox(tree);
  const client = await connect(box, { era });
  const id = await asked(client);
  expect(await asked(client)).toBe(id);
  expect(approve(box)).toMatch(new RegExp(`^${id} .* test \\(local\\)  delete\\n    This change \\(delete `));
  if (platform !== 'win32') expect(filesOf(box).map((file) => fs.statSync(file).mode & 0o777)).toEqual([0o600]);
  expect(approve(box, id)).toContain('a/.env');
  expect(approve(box)).toBe('No question is open.\n');

  await client.ok('delete', { wait_for_previous: true, recursive: true, path: 'a' });
  expect(box.exists('a')).toBe(false);
  box.write(tree);
  expect(await asked(client)).not.toBe(id);
  expect(box.run(['approve', id])).toMatchObject({ status: 2, stderr: expect.stringContaining('good once') });
  const log = box.read('../state/audit/audit.jsonl').trim().split('\n');
  expect(
    log
      .map((line) => JSON.parse(line))
      .filter((entry) => entry.approval_id === id)
      .map(({ client: who, tool, decision }) => `${who} ${tool} ${decision}`),
  ).toEqual(['local delete unconfirmed', 'local delete unconfirmed', 'user approve allowed', 'local delete allowed']);
});

test('a denial is told to the caller, and takes back an approval', async () => {
  const box = new Sandbox(tree);
  const client = await connect(box);
  const id = await asked(client);
  approve(box, id);
  approve(box, '--deny', id);
  expect(await client.fails('permission_denied', 'delete', deletion)).toContain('declined');
  expect([await asked(client), box.exists('a/.env')]).toEqual([expect.not.stringContaining(id), true]);
});

test('over HTTP, an approval is for one client, the same arguments and the same diff', async () => {
  const box = new Sandbox({ [settings]: 'one\n' });
  const entry = { permissions: { read: ['/*'], write: ['/*'] } };
  const daemon = new HttpDaemon(box, { ann: entry, bob: entry });
  const [ann, bob] = [await daemon.connect('ann'), await daemon.connect('bob', { era: 'legacy' })];
  const write = { path: settings, content: 'two\n', overwrite: true };
  approve(box, await asked(ann, 'write', write));
  await asked(bob, 'write', write);
  await asked(ann, 'write', { ...write, content: 'three\n' });
  box.write({ [settings]: 'changed\n' });
  await asked(ann, 'write', write);
  box.write({ [settings]: 'one\n' });
  await ann.ok('write', write);
  expect(box.read(settings)).toBe('two\n');
});

test('of several processes that repeat an approved call, one passes', async () => {
  const box = new Sandbox({ [settings]: 'x' });
  const clients = await Promise.all([1, 2, 3].map(() => connect(box)));
  const write = { path: settings, content: 'x', overwrite: true };
  approve(box, await asked(clients[0]!, 'write', write));
  const replies = await Promise.all(clients.map((client) => client.call('write', write)));
  expect(replies.filter(({ error }) => error?.code !== 'confirmation_required')).toHaveLength(1);
});

test('an approval holds while the call asks a further question', async () => {
  const box = new Sandbox({ ...tree, 'a/huge': '' });
  fs.truncateSync(box.path('a/huge'), 300 * 2 ** 20);
  const client = await connect(box, { answer: () => 'cancel' });
  approve(box, await asked(client));
  const second = await asked(client);
  expect([await asked(client), approve(box)]).toEqual([second, expect.stringContaining('too much to keep')]);
  approve(box, second);
  await client.ok('delete', deletion);
  expect([box.exists('a'), filesOf(box)]).toEqual([false, []]);
});

test('questions and approvals expire, and only so many stay open', async () => {
  const box = new Sandbox(tree);
  const client = await connect(box);
  const age = () => {
    const then = new Date(Date.now() - 11 * 60_000);
    for (const file of filesOf(box)) fs.utimesSync(file, then, then);
  };
  const first = await asked(client);
  age();
  expect(box.run(['approve', first]).status).toBe(2);
  approve(box, await asked(client));
  age();
  await asked(client);

  let last = '';
  for (let count = 0; count < 70; count++) last = await asked(client, 'write', { path: settings, content: `${count}` });
  expect([filesOf(box).length, approve(box)]).toEqual([64, expect.stringContaining(last)]);
});

test('the user sees the whole question with no escapes, and a short reply keeps the id', async () => {
  const box = new Sandbox();
  const client = await connect(box, { args: ['--max-reply-bytes', '2000'] });
  await asked(client, 'write', { path: settings, content: `${'line\n'.repeat(1000)}\x1b[2J\u202elast\n` });
  expect(approve(box)).toContain('\n    +\\x1b[2J\\u{202e}last\n');
});

test('the library and scopefs call take approvals too', async () => {
  const box = new Sandbox(tree);
  const { open } = createRequire(import.meta.url)(path.join(project, 'dist/library.cjs'));
  const files = await open({ roots: [box.root], stateFolder: box.state });
  onTestFinished(() => files.close());
  const error = await files.call('delete', deletion).catch((thrown: unknown) => thrown);
  approve(box, error.details.approval_id);
  await files.call('delete', deletion);

  const call = ['call', 'delete', '{"path": "b", "recursive": true}'];
  approve(box, /approval_id: (\w+)/.exec(box.run(call).stderr)![1]!);
  expect([box.run(call).status, box.exists('a'), box.exists('b')]).toEqual([0, false, false]);
});

test('no tool gives an approval, even where the root holds the state folder', async () => {
  const box = new Sandbox(tree).commitAll();
  const client = await connect(box, { args: [box.root, box.base, '--unprotect', '**/state/**'] });
  const id = await asked(client);
  const [file] = filesOf(box) as [string];
  const destination = file.replace(/open$/, 'approved');
  const command = `${process.execPath} ${executable} approve ${id}`;
  const attempts: [string, object][] = [
    ['move', { source: file, destination }],
    ['write', { path: destination, content: fs.readFileSync(file, 'utf8') }],
    ['execute', { command: executable, args: ['approve', id] }],
    ['execute', { command: process.execPath, args: [executable, 'approve', id] }],
    ['execute_git', { args: ['-c', `alias.yes=!${command}`, 'yes'] }],
    ['execute_git', { args: ['rebase', '--exec', command, '--root'] }],
    ['execute_git', { args: ['fetch', `--upload-pack=${command}`, '.'] }],
  ];
  for (const [name, args] of attempts)
    expect((await client.call(name, args)).error?.code, name).toMatch(/permission_denied|not_supported|invalid/);
  expect([filesOf(box), await asked(client)]).toEqual([[file], id]);
});

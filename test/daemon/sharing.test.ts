import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { withDaemon } from '../support/daemon.ts';
import { needs } from '../support/needs.ts';
import { Piped, request, toolCall } from '../support/piped.ts';
import { Sandbox } from '../support/sandbox.ts';

async function twoClients() {
  const lines = 'needle\n'.repeat(3);
  const sandbox = new Sandbox({ 'ann/a.txt': lines, 'bob/b.txt': lines, 'shared/s.txt': 'needle\n' });
  const scope = (own: string) => ({ read: [own, 'shared'], write: [own, 'shared'] });
  const file = sandbox.permissions({ ann: scope('ann'), bob: scope('bob') });
  const as = (client: string) => connect(sandbox, { daemon: true, args: ['--permissions', file, '--client', client] });
  const [ann, bob] = [await as('ann'), await as('bob')];
  expect(ann.pid).toBe(bob.pid);
  return { sandbox, ann, bob };
}

test("neither of two clients sees the other's files, cursors or undo ids", async () => {
  const { sandbox, ann, bob } = await twoClients();
  const page = await ann.ok('search', { query: 'needle', mode: 'literal', limit: 1 });
  for (const { text } of [await bob.ok('search', { query: 'needle' }), await bob.ok('list', { recursive: true })]) {
    expect(text).toContain('b.txt');
    expect(text).not.toContain('a.txt');
  }
  await bob.fails('permission_denied', 'read', { path: 'ann/a.txt' });
  await bob.fails('invalid_request', 'search', { query: 'needle', cursor: page.data.next_cursor });
  await ann.ok('search', { query: 'needle', cursor: page.data.next_cursor });

  const { undo_id } = (await ann.ok('write', { path: 'shared/new.txt', content: 'x' })).data;
  expect((await bob.ok('undo')).text).not.toContain(undo_id);
  expect((await bob.call('undo', { undo_id })).result.isError).toBe(true);
  expect(sandbox.exists('shared/new.txt')).toBe(true);
  await ann.ok('undo', { undo_id });
});

test("each hears of the other's edit where their scopes overlap, with its name, and of nothing else", async () => {
  const { sandbox, ann, bob } = await twoClients();
  const cursors = { ann: (await ann.ok('changes')).data.cursor, bob: (await bob.ok('changes')).data.cursor };
  for (const [name, client] of Object.entries({ ann, bob }))
    for (const folder of [name, 'shared']) await client.ok('write', { path: `${folder}/by-${name}.txt`, content: 'x' });

  for (const [name, client] of Object.entries({ ann, bob })) {
    const { changes } = (await client.ok('changes', { cursor: cursors[name as 'ann'] })).data;
    expect(Object.fromEntries(changes.map((change: any) => [change.path, change.by]))).toEqual({
      [sandbox.path(`${name}/by-${name}.txt`)]: name,
      [sandbox.path('shared/by-ann.txt')]: 'ann',
      [sandbox.path('shared/by-bob.txt')]: 'bob',
    });
  }
  const foreign = await bob.call('changes', { cursor: cursors.ann });
  expect(foreign.result.isError || foreign.data.reset).toBe(true);
  expect(foreign.text).not.toContain('ann/');
});

test('each attachment has its own folder, environment and umask', async () => {
  needs('modes');
  const sandbox = new Sandbox({ 'first/': '', 'second/': '' });
  const script = `require('fs').writeFileSync('by-child', process.env.TZ)`;
  for (const [folder, umask, TZ] of [
    ['first', 0o077, 'Asia/Seoul'],
    ['second', 0o002, 'Europe/Oslo'],
  ] as const) {
    const before = process.umask(umask);
    const args = [...withDaemon(sandbox), '--exec', process.execPath, '--allow=unconfined'];
    const front = new Piped({ root: sandbox.path(folder), env: sandbox.env } as Sandbox, args, { TZ });
    process.umask(before);
    front.send(toolCall(1, 'write', { path: 'new/by-tool', content: '' }));
    expect(await front.end(toolCall(2, 'execute', { command: process.execPath, args: ['-e', script] }))).toBe(0);

    const modes = ['new', 'new/by-tool', 'by-child'].map(
      (name) => fs.statSync(sandbox.path(`${folder}/${name}`)).mode & 0o777,
    );
    expect(modes).toEqual([0o777, 0o666, 0o666].map((mode) => mode & ~umask));
    expect(sandbox.read(`${folder}/by-child`)).toBe(TZ);
  }
});

test('a stalled client and a busy one starve no other', async () => {
  const sandbox = new Sandbox({ 'a.txt': `${'x'.repeat(99)}\n`.repeat(250), 'b.txt': 'b' });
  const [stalled, busy, quiet] = [0, 1, 2].map(() =>
    new Piped(sandbox, withDaemon(sandbox)).send(request('ready', 'ping')),
  );
  await Promise.all([stalled!, busy!, quiet!].map((front) => front.replyTo('ready')));
  stalled!.child.stdout.pause();
  stalled!.send(...Array.from({ length: 500 }, (_, id) => toolCall(id, 'read', { path: 'a.txt' })));

  // The busy client never runs out of requests, so the quiet one is answered only if turns are fair.
  const batch = `${toolCall(1, 'read', { path: 'b.txt' })}\n`.repeat(2000);
  const { stdin } = busy!.child;
  stdin.on('drain', () => stdin.write(batch)).write(batch);
  await busy!.replyTo(1);
  expect((await quiet!.send(toolCall(1, 'read', { path: 'b.txt' })).replyTo(1)).result.isError).toBeFalsy();
  expect(stalled!.messages).toHaveLength(1);
});

import { expect, test } from 'vitest';
import { docx, line as paragraph } from '../office/fixtures.ts';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

test('history shows changes, their diffs and the calls, newest first', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'one\n' });
  const history = (...args: string[]) => sandbox.run(['history', ...args]).stdout;
  expect(history()).toBe('No changes.\n\nNo calls.\n');

  const client = await connect(sandbox);
  const edited = (await client.ok('edit', { path: 'a.txt', edits: [{ old_text: 'one', new_text: 'two' }] })).data
    .undo_id;
  await client.fails('permission_denied', 'read', { path: '../x\nforged\u001b[2J' });
  const written = (await client.ok('write', { path: 'b.txt', content: 'three\n' })).data.undo_id;

  const lines = history().split('\n');
  expect(lines.slice(1, 3).map((line) => line.split(' ')[0])).toEqual([written, edited]);
  expect(lines.slice(5, -1).map((line) => line.split('  ').slice(1, 4))).toEqual([
    ['test (local)', `write ${sandbox.path('b.txt')}`, 'allowed'],
    ['test (local)', `read ${sandbox.path('../x')}\\nforged\\x1b[2J`, 'denied (permission_denied)'],
    ['test (local)', `edit ${sandbox.path('a.txt')}`, 'allowed'],
  ]);
  expect(history('--limit', '1')).not.toContain('a.txt');
  expect(history('--client', 'local')).toBe(history());
  expect(history('--client', 'other')).toBe('No changes.\n\nNo calls.\n');
  expect(sandbox.run(['histroy']).stderr).toContain('Did you mean "history"?');
  expect(history(edited)).toContain('-one\n+two\n');
  expect(history(edited)).not.toContain('three');
  expect(history('--diff')).toMatch(/\+three\n.*\+two\n/s);
  expect(sandbox.run(['history', 'nope'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no change "nope"'),
  });
});

test('history and undo pick by time, path and host, and tell the local time', async () => {
  const sandbox = new Sandbox({ 'old/in.txt': 'one\n', link: { link: 'new' } });
  sandbox.env.TZ = 'Asia/Kathmandu';
  const history = (...args: string[]) => JSON.parse(sandbox.run(['history', '--json', ...args]).stdout);
  const toolsOf = (...args: string[]) => history(...args).changes.map(({ tool }: any) => tool);
  const clientInfo = { name: 'user)\n\u202e(x', version: '0' };
  const requests = [
    ['initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo }],
    ['tools/call', { name: 'move', arguments: { source: 'old', destination: 'new' } }],
  ];
  sandbox.run(
    [],
    requests.map(([method, params], id) => JSON.stringify({ jsonrpc: '2.0', id, method, params })).join('\n'),
  );
  const client = await connect(sandbox);
  const { undo_id } = (await client.ok('write', { path: 'b.txt', content: 'two\n' })).data;

  const { changes, calls } = history('--diff');
  expect(changes).toMatchObject([
    {
      id: undo_id,
      client: 'local',
      host: 'test',
      paths: [sandbox.path('b.txt')],
      diff: expect.stringContaining('+two'),
    },
    { client: 'local', host: 'user x', tool: 'move' },
  ]);
  expect(calls).toMatchObject([{ host: 'test', undo_id }, { host: 'user x' }]);
  const local = new Date(changes[0].time).toLocaleString('sv', { timeZone: sandbox.env.TZ }).replace(' ', 'T');
  expect(sandbox.run(['history']).stdout).toContain(`${undo_id}  ${local}  test (local)  write`);
  expect(toolsOf('--since', local)).toContain('write');
  expect(history('--since', changes[0].time)).toMatchObject({ changes: [{ id: undo_id }], calls: [{ undo_id }] });
  expect(history('--limit', '1')).toMatchObject({ changes: [{ id: undo_id }], more_changes: true });
  expect([toolsOf('--path', 'link/in.txt'), toolsOf('--path', 'b')]).toEqual([['move'], []]);

  // The name is only a label: both hosts are one client, which may undo all of its changes.
  await client.ok('undo', { undo_id: changes[1].id, dry_run: true });
  expect(sandbox.run(['undo', '--since', '1h', '--client', 'user x']).status).toBe(0);
  expect([sandbox.exists('old/in.txt'), sandbox.exists('b.txt')]).toEqual([true, true]);
  expect(history(changes[1].id).undone_by).toBe(history('--client', 'user').changes[0].id);
});

test('the diff of a document is that of its text', async () => {
  const sandbox = new Sandbox({ 'letter.docx': await docx(paragraph('Dear Ann')) });
  const edit = { path: 'letter.docx', old_text: 'Ann', new_text: 'Bob' };
  expect(sandbox.run(['call', 'edit', JSON.stringify(edit)]).status).toBe(0);
  expect(sandbox.run(['history', '--diff']).stdout).toContain('-Dear Ann\n+Dear Bob\n');
});

import { expect, test } from 'vitest';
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
    ['local', `write ${sandbox.path('b.txt')}`, 'allowed'],
    ['local', `read ${sandbox.path('../x')}\\nforged\\x1b[2J`, 'denied (permission_denied)'],
    ['local', `edit ${sandbox.path('a.txt')}`, 'allowed'],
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

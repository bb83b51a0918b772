import fc from 'fast-check';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

test('takes the names and types that models bring from other tools', async () => {
  const box = new Sandbox({ file: 'a\nb\nc\n' });
  const client = await connect(box);
  expect((await client.ok('read', { file_path: 'file', head: '2', pages: '', encoding: null })).data.content).toBe(
    'a\nb\n',
  );
  expect((await client.ok('read', { path: 'file', tail: 1, line_numbers: 'True' })).data.content).toBe('3\tc\n');
  expect((await client.ok('read', { path: 'file', start_line: 2, end_line: '2' })).data.content).toBe('b\n');
  await client.ok('edit', { file_path: 'file', old_string: 'a', new_string: '' });
  await client.ok('edit', { path: 'file', edits: '[{"oldText": "b", "newText": "12"}]', dryRun: 'false' });
  await client.ok('write', { path: 'file', content: 'true', append: 'true' });
  expect(box.read('file')).toBe('\n12\nc\ntrue');
});

test('ignores the argument that Gemini CLI adds to every call, and does not publish it', async () => {
  const box = new Sandbox({ file: 'a\nb\n' });
  const client = await connect(box);
  const { next_cursor } = (await client.ok('read', { path: 'file', limit: 1, wait_for_previous: true })).data;
  expect((await client.ok('read', { cursor: next_cursor, wait_for_previous: false })).data.content).toBe('b\n');
  await client.ok('edit', { path: 'file', old_text: 'a', new_text: 'c', wait_for_previous: true });
  expect(box.read('file')).toBe('c\nb\n');
  expect(JSON.stringify(await client.mcp.listTools())).not.toContain('wait_for_previous');
});

test('refuses what it does not know, and never coerces content', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  expect(await client.fails('invalid_request', 'write', { path: 'a', content: 'x', overwite: true })).toContain(
    'Did you mean "overwrite"?',
  );
  expect(
    await client.fails('invalid_request', 'edit', { path: 'a', edits: [{ old_text: 'a', new_txt: 'b' }] }),
  ).toContain('"new_text"');
  expect(await client.fails('invalid_request', 'write', { path: 'a' })).toContain('`content` is required');
  for (const content of [12, { a: 1 }, null]) await client.fails('invalid_request', 'write', { path: 'a', content });
  await client.fails('invalid_request', 'write', { path: 'a', file_path: 'b', content: '' });
  await client.fails('invalid_request', 'read', { path: 'a', constructor: 'x' });
  await client.fails('invalid_request', 'read', { path: 'a\0b' });
  await client.fails('invalid_request', 'read', { path: 'a/'.repeat(3000) });
  await expect(client.call('raed')).rejects.toMatchObject({ code: -32602, message: expect.stringContaining('"read"') });
  expect(box.snapshot()).toEqual({});
});

test('no cursor or undo id but a real one is taken', async () => {
  const client = await connect(new Sandbox({ file: 'a\nb\n' }));
  const { next_cursor } = (await client.ok('read', { path: 'file', limit: 1 })).data;
  await client.fails('invalid_request', 'list', { cursor: next_cursor });
  await fc.assert(
    fc.asyncProperty(
      fc.oneof(
        fc.string({ unit: 'binary', minLength: 1 }),
        fc.nat(15).map((at) => `${next_cursor.slice(0, at)}x${next_cursor.slice(at + 1)}`),
      ),
      async (token) => {
        await client.fails('invalid_request', 'read', { cursor: token });
        await client.fails('invalid_request', 'undo', { undo_id: token });
      },
    ),
    { seed: 5, numRuns: 60 },
  );
});

import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

test('input past a limit is refused by its size, under a heap too small to hold it, and the server goes on', async () => {
  const box = new Sandbox({
    'huge.txt': 'text\n'.repeat(4000),
    'huge.pdf': '%PDF-1.4\n',
    small: 'a'.repeat(100_000),
  }).commitAll();
  for (const name of ['huge.txt', 'huge.pdf']) fs.truncateSync(box.path(name), 2 ** 31);
  const client = await connect(box, { env: { NODE_OPTIONS: '--max-old-space-size=96' } });
  const edit = { old_text: 'a', new_text: 'b'.repeat(10_000), replace_all: true };
  const refusals: [code: string, tool: string, args: object, limit: string][] = [
    ['limit_exceeded', 'edit', { path: 'huge.txt', old_text: 'text', new_text: '' }, '128 MiB'],
    ['limit_exceeded', 'edit', { path: 'small', edits: [edit] }, '128 MiB'],
    [
      'limit_exceeded',
      'edit',
      { path: 'small', edits: Array.from({ length: 5001 }, () => ({ old_text: 'a', new_text: '' })) },
      '5000',
    ],
    ['limit_exceeded', 'read', { path: 'huge.pdf' }, '100 MiB'],
    ['confirmation_required', 'write', { path: 'huge.txt', content: '', overwrite: true }, '256 MiB'],
    ['invalid_request', 'read', { paths: Array(201).fill('small') }, '200'],
    ['invalid_request', 'read', { path: 'a/'.repeat(50_000) }, '4096'],
    ['invalid_request', 'list', { glob: 'a'.repeat(50_000) }, '1024'],
    ['invalid_request', 'search', { query: 'a'.repeat(50_000) }, '2000'],
    ['invalid_request', 'search', { query: 'a', context: 1e6 }, '50'],
    ['invalid_request', 'changes', { wait_ms: 1e9 }, '300000'],
    ['invalid_request', 'execute_git', { args: ['status'], timeout_ms: 1e9 }, '3600000'],
  ];
  for (const [code, tool, args, limit] of refusals) expect(await client.fails(code, tool, args)).toContain(limit);
  await expect(client.mcp.readResource({ uri: pathToFileURL(box.path('huge.txt')).href })).rejects.toThrow('9.5 MiB');
  expect((await client.ok('read', { path: 'huge.txt', limit: 1 })).data.content).toBe('text\n');
});

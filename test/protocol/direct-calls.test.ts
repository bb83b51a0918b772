import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { eras } from '../support/client.ts';
import { tracingFastPaths } from '../support/preload.ts';
import { executable, Sandbox } from '../support/sandbox.ts';

const key = (name: string) => `io.modelcontextprotocol/${name}`;
const envelope = { [key('protocolVersion')]: '2026-07-28', [key('clientCapabilities')]: {} };

test.each(eras)('a call gets the same reply or refusal through the SDK and around it (%s)', (era) => {
  const box = new Sandbox({ file: 'text\n' }).commitAll();
  const _meta = era === 'modern' ? envelope : undefined;
  const read = { name: 'read', arguments: { path: 'file' }, _meta };
  const plain = [
    read,
    { ...read, arguments: { path: 'missing' } },
    { ...read, _meta: { ..._meta, 'example.com/trace': 1 } },
    { name: 'git', arguments: { args: ['status'] }, _meta: { ..._meta, progressToken: 'p' } },
    { name: 'read', _meta },
  ];
  const doubtful = [
    { ...read, arguments: 'file' },
    ...[
      { progressToken: {} },
      { progressToken: null },
      { [key('clientInfo')]: 5 },
      { [key('clientInfo')]: { name: 'no version' } },
      { [key('logLevel')]: 'loud' },
      { [key('clientCapabilities')]: { elicitation: 1 } },
      { [key('protocolVersion')]: '2099-01-01' },
      { [key('related-task')]: 1 },
    ].map((more) => ({ ...read, _meta: { ..._meta, ...more } })),
  ];
  // The first request of a connection always goes through the SDK, which then settles the era.
  const input = [read, ...plain, ...doubtful]
    .map((params, id) => JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params }))
    .join('\n');
  const serve = (SCOPEFS_PLAIN_PATHS: string) => {
    const { env, taken } = tracingFastPaths(box);
    const options = { cwd: box.root, env: { ...box.env, ...env, SCOPEFS_PLAIN_PATHS }, input };
    const lines = spawnSync(process.execPath, [executable, '--structured'], options)
      .stdout.toString()
      .trim()
      .split('\n');
    const replies = lines.map((line) => JSON.parse(line)).filter((message) => 'id' in message);
    return {
      replies: replies.toSorted((a, b) => a.id - b.id),
      direct: taken().filter((name) => name === 'direct-call'),
    };
  };
  const [fast, slow] = [serve(''), serve('direct-call')];
  expect(fast.replies).toEqual(slow.replies);
  expect(slow.replies.filter((reply) => reply.error).length).toBeGreaterThan(2);
  expect([fast.direct.length, slow.direct.length]).toEqual([plain.length, 0]);
});

import { expect, test } from 'vitest';
import { eras } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

const envelope = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

// The first request of a connection always goes through the SDK, and later plain ones around it.
test.each(eras)('a call gets the same reply through the SDK and around it (%s)', (era) => {
  const box = new Sandbox({ file: 'text\n' }).commitAll();
  const _meta = era === 'modern' ? envelope : undefined;
  const calls = [
    { name: 'read', arguments: { path: 'file' }, _meta },
    { name: 'read', arguments: { path: 'missing' }, _meta },
    { name: 'git', arguments: { args: ['status'] }, _meta: { ..._meta, progressToken: 'p' } },
    { name: 'read', _meta },
    { name: 'read', arguments: 'file', _meta },
    { name: 'read', arguments: { path: 'file' }, _meta: { ..._meta, progressToken: {} } },
  ];
  for (const params of calls) {
    const line = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`;
    const messages = box
      .run(['--structured'], line + line)
      .stdout.trim()
      .split('\n')
      .map((each) => JSON.parse(each));
    const replies = messages.filter((message) => 'id' in message);
    expect(replies).toEqual([replies[0], replies[0]]);
  }
});

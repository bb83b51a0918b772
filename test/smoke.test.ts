import { expect, test } from 'vitest';
import { connect, eras } from './support/client.ts';
import { Sandbox } from './support/sandbox.ts';

test.each(eras)('lists tools in the %s era', async (era) => {
  const client = await connect(new Sandbox(), { era });
  expect(client.mcp.getNegotiatedProtocolVersion()).toBe(era === 'modern' ? '2026-07-28' : '2025-11-25');
  expect((await client.mcp.listTools()).tools.map((tool) => tool.name)).toContain('read');
});

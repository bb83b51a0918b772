import { expect, test } from 'vitest';
import { connect, eras } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

function keywordsOf(schema: any): string[] {
  return [
    ...Object.keys(schema),
    ...[...Object.values(schema.properties ?? {}), ...(schema.items ? [schema.items] : [])].flatMap(keywordsOf),
  ];
}

test.each(eras)('all the tools fit in 13 KB, in schemas that every host takes (%s)', async (era) => {
  const client = await connect(new Sandbox(), { era, structured: false, args: ['--exec', 'git'] });
  expect(client.mcp.getNegotiatedProtocolVersion()).toBe(era === 'modern' ? '2026-07-28' : '2025-11-25');
  expect(client.mcp.getInstructions()!.length).toBeLessThan(2048);
  const { tools } = await client.mcp.listTools();
  expect(tools).toHaveLength(15);
  expect(Buffer.byteLength(JSON.stringify({ tools }))).toBeLessThan(13_000);
  for (const { description, inputSchema } of tools) {
    expect(description!.length).toBeLessThan(1024);
    expect(['type', 'properties', 'required', 'items', 'enum', 'description']).toEqual(
      expect.arrayContaining(keywordsOf(inputSchema)),
    );
  }
  const readOnly = tools.filter((tool) => tool.annotations?.readOnlyHint).map((tool) => tool.name);
  expect(readOnly).toEqual(['list', 'read', 'search', 'changes', 'git']);
});

test('a client is listed only the tools that it can use', async () => {
  const box = new Sandbox();
  const names = async (args: string[]) =>
    (await (await connect(box, { args })).mcp.listTools()).tools.map((tool) => tool.name);
  expect(await names(['--read-only', '--exec', 'git'])).toEqual(['list', 'read', 'search', 'changes', 'git']);
  expect(await names([])).not.toContain('execute');
  const writer = await names(['--permissions', box.permissions({ writer: { read: ['*'], write: ['*'] } })]);
  expect([writer.includes('edit'), writer.includes('execute_git')]).toEqual([true, false]);
});

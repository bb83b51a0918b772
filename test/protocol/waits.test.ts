import { describe, expect, test } from 'vitest';
import { connect, eras, type ClientOptions } from '../support/client.ts';
import { HttpDaemon } from '../support/http.ts';
import { eventually } from '../support/piped.ts';
import { Sandbox } from '../support/sandbox.ts';

const many = Array.from({ length: 40 }, (_, index) => `folder${index}`);

describe.each(['stdio', 'HTTP'])('over %s', (transport) => {
  const open = (box: Sandbox, options: ClientOptions) =>
    transport === 'stdio'
      ? connect(box, options)
      : new HttpDaemon(box, { ann: { permissions: { read: ['/*'], write: ['/*'] } } }).connect('ann', options);

  test.each(eras)('waits for changes keep no other call waiting (%s)', async (era) => {
    const client = await open(new Sandbox({ a: 'text' }), { era });
    const { cursor } = (await client.ok('changes')).data;
    const waits = many.map(() => client.ok('changes', { cursor, wait_ms: 300_000 }));
    if (era === 'legacy') await client.mcp.ping();
    await client.ok('read', { path: 'a' });
    await client.ok('write', { path: 'b', content: '' });
    for (const { text } of await Promise.all(waits)) expect(text).toContain('created b');
  });

  test.each(eras)('open questions keep no other call waiting (%s)', async (era) => {
    const box = new Sandbox({ a: 'text', ...Object.fromEntries(many.map((name) => [`${name}/.env`, ''])) });
    let answer!: (action: 'accept') => void;
    const answered = new Promise<'accept'>((resolve) => (answer = resolve));
    const client = await open(box, { era, answer: () => answered });
    const calls = many.map((path) => client.ok('delete', { path, recursive: true }));
    await eventually(() => expect(client.questions).toHaveLength(many.length));
    if (era === 'legacy') await client.mcp.ping();
    await client.ok('read', { path: 'a' });
    answer('accept');
    await Promise.all(calls);
    expect(many.filter((name) => box.exists(name))).toEqual([]);
  });
});

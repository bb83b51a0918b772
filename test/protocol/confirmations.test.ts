import { expect, test } from 'vitest';
import { connect, eras } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

const tree = { 'a/.env': 'SECRET', 'b/.env': 'SECRET' };
const deletion = { path: 'a', recursive: true };

test.each(eras)('only an accepted confirmation changes anything (%s)', async (era) => {
  const box = new Sandbox(tree);
  expect(await (await connect(box, { era })).fails('confirmation_required', 'delete', deletion)).toContain(
    '--unprotect',
  );
  const answers = ['cancel', 'decline', 'accept'] as const;
  const client = await connect(box, { era, answer: () => answers[client.questions.length - 1]! });
  expect(await client.fails('confirmation_required', 'delete', deletion)).toContain('--unprotect');
  expect(await client.fails('permission_denied', 'delete', deletion)).toContain('declined');
  expect(box.exists('a/.env')).toBe(true);
  await client.ok('delete', deletion);
  expect([box.exists('a'), client.questions]).toEqual([
    false,
    Array(3).fill(expect.stringContaining(`delete ${box.path('a')}`)),
  ]);
});

test.each(eras)('a question holds no place in the order of calls (%s)', async (era) => {
  const box = new Sandbox(tree);
  const client = await connect(box, {
    era,
    answer: () => client.ok('write', { path: 'meanwhile', content: '' }).then(() => 'accept' as const),
  });
  await client.ok('delete', deletion);
  expect([box.exists('meanwhile'), box.exists('a')]).toEqual([true, false]);
});

test('state is signed, good once, and only for the same call', async () => {
  const box = new Sandbox(tree);
  const client = await connect(box, { answer: () => 'accept' });
  const inputResponses = { confirm: { action: 'accept', content: {} } };
  const send = (args: object, extra = {}): Promise<any> =>
    client.mcp.request(
      { method: 'tools/call', params: { name: 'delete', arguments: args, ...extra } },
      { allowInputRequired: true },
    );
  const stateFor = async (args: object) => (await send(args)).requestState;
  const expectRefused = (reply: any) => expect(reply.content[0].text).toMatch(/^invalid_request: This confirmation/);

  expect((await send(deletion, { inputResponses })).resultType).toBe('input_required');
  expectRefused(
    await send(deletion, { inputResponses, requestState: (await stateFor(deletion)).replace(/^v1\.../, 'v1.AA') }),
  );
  expectRefused(await send({ ...deletion, path: 'b' }, { inputResponses, requestState: await stateFor(deletion) }));
  expect([box.exists('a'), box.exists('b')]).toEqual([true, true]);

  const requestState = await stateFor(deletion);
  expect((await send(deletion, { inputResponses, requestState })).isError).toBeFalsy();
  box.write(tree);
  expectRefused(await send(deletion, { inputResponses, requestState }));
  expect(box.exists('a')).toBe(true);
});

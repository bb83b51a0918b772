import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

test('init writes a commented file whose two clients have the rights that it says', async () => {
  const box = new Sandbox({ 'a.txt': 'one' }).commitAll();
  expect(box.run(['init'])).toMatchObject({ status: 0, stdout: expect.stringContaining(box.path('scopefs.json')) });
  expect(box.read('scopefs.json')).toMatch(/^ *\/\/ What it may change/m);

  const as = (client: string) => connect(box, { args: ['--permissions', 'scopefs.json', '--client', client] });
  const [assistant, reviewer] = await Promise.all([as('assistant'), as('reviewer')]);
  await assistant.ok('write', { path: 'b.txt', content: 'two' });
  await assistant.ok('execute_git', { args: ['add', 'b.txt'] });
  await assistant.fails('permission_denied', 'delete', { path: 'scopefs.json' });
  expect((await reviewer.ok('read', { path: 'b.txt' })).text).toContain('two');
  expect((await reviewer.mcp.listTools()).tools.map(({ name }) => name)).not.toContain('write');
});

test.each([
  [[], 'left as it is'],
  [['--permissions', 'link'], 'left as it is'],
  [['--permissions', 'missing/new.json'], 'does not exist'],
  [['missing', '--permissions', 'new.json'], 'No root exists'],
])('init %j changes nothing', (args, cause) => {
  const box = new Sandbox({ 'scopefs.json': 'mine', link: { link: 'nowhere' } });
  const before = box.snapshot();
  expect(box.run(['init', ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  expect(box.snapshot()).toEqual(before);
});

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect, type TestClient } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';

const commit = { cwd: 'app', args: ['commit', '--allow-empty', '-m', 'More'] };
const expectAsked = (client: TestClient) => client.fails('confirmation_required', 'execute_git', commit);

function withHookedRepository() {
  needs("git's shell");
  const box = new Sandbox();
  box.git('init', 'app');
  box.write({ 'app/.git/hooks/pre-commit': '#!/bin/sh\necho ran >> ../../ran\n' });
  fs.chmodSync(box.path('app/.git/hooks/pre-commit'), 0o755);
  return box;
}

test("trust reaches a server on a parent folder but no permissions file's client, and is listed and revoked", async () => {
  const box = withHookedRepository();
  const file = box.permissions({ coder: { read: ['/*'], write: ['/*'], execute: ['app'] } });
  const [local, coder] = await Promise.all([connect(box), connect(box, { args: ['--permissions', file] })]);
  await expectAsked(local);
  expect(box.run(['trust', 'app']).stdout).toContain('For every server that is launched without a permissions file');
  await local.ok('execute_git', commit);
  await expectAsked(coder);
  box.run(['trust', 'app', '--permissions', file]);
  await coder.ok('execute_git', commit);
  expect(box.read('../ran')).toBe('ran\nran\n');

  const listed = box.run(['trust', '--list']).stdout.split('\n');
  expect(listed).toEqual(expect.arrayContaining([box.path('app'), `  for the client "coder" of ${file}`]));
  box.run(['trust', '--revoke', 'app', '--permissions', file]);
  await expectAsked(coder);
  await local.ok('execute_git', commit);

  box.write({ 'app/.git/hooks/pre-commit': '#!/bin/sh\n' });
  expect(box.run(['trust', '--list']).stdout).toContain('lapsed');
  fs.rmSync(box.path('app'), { recursive: true });
  expect(box.run(['trust', '--revoke', 'app']).stdout).toContain('no longer trusted');
  expect(box.run(['trust', '--list']).stdout).toBe('No repository is trusted.\n');
});

test('a record of the first release holds, and can be revoked', async () => {
  const box = withHookedRepository();
  box.run(['trust', 'app', '--root', '.']);
  const name = JSON.stringify([JSON.stringify({ roots: [box.root] }), box.path('app')]);
  const record = `../state/trust/${createHash('sha256').update(name).digest('hex')}.json`;
  const { fingerprint } = JSON.parse(box.read(record));
  box.write({ [record]: JSON.stringify({ version: 1, repository: box.path('app'), fingerprint }) });

  const client = await connect(box);
  await client.ok('execute_git', commit);
  expect(box.run(['trust', '--list']).stdout).toContain('whose name was not recorded');
  box.run(['trust', '--revoke', 'app']);
  await expectAsked(client);
});

test.each([
  [['app', '--root', '../home'], 'would have no effect'],
  [['--revoke', 'app'], 'is not trusted'],
  [['app', '--list'], 'takes one of'],
])('trust %j is refused', (args, cause) => {
  expect(withHookedRepository().run(['trust', ...args])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(cause),
  });
});

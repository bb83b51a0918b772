import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { executable, Sandbox } from '../support/sandbox.ts';

const denying = (...patterns: string[]) => ({ args: patterns.flatMap((pattern) => ['--deny', pattern]) });

test('a link on the way to what a rule covers stays, and can still be written through', async () => {
  const box = new Sandbox({
    'rel/v1/private/c': 'hush',
    cur: { link: 'rel/v1' },
    'rel/v1/alias': { link: 'open' },
    'data/v1/c': 'hush',
    'links/cur': { link: '../data/v1' },
    'app/customers': { link: '../links/cur' },
    'envs/prod/vars': 'hush',
    'envs/current': { link: 'prod' },
    '.env': { link: 'envs/current/vars' },
  });
  const client = await connect(box, denying('cur/private', 'app/customers'));
  for (const source of ['cur', 'links/cur', 'links', 'envs/current'])
    await client.fails('permission_denied', 'move', { source, destination: 'moved' });
  for (const path of ['cur', 'envs/current']) await client.fails('permission_denied', 'delete', { path });
  await client.ok('write', { path: 'cur/open', content: 'fine' });
  await client.ok('delete', { path: 'cur/alias' });
  const free = await connect(box, { args: ['--unprotect', 'envs/current'] });
  await free.ok('delete', { paths: ['cur', 'links/cur', 'envs/current'] });
});

test('the target of a link is covered though a wildcard matches it, or it is made later', async () => {
  const hidden = ['store/a/x', 'store/b/private/x', 'store/s', 'store/late/x', 'envs/dev', 'envs/prod'];
  const box = new Sandbox({
    ...Object.fromEntries([...hidden, 'store/b/open'].map((name) => [name, 'hush'])),
    'clients/a/private': { link: '../../store/a' },
    'clients/b': { link: '../store/b' },
    'a.secret': { link: 'store/s' },
    '.env': { link: 'envs/dev' },
  });
  const client = await connect(box, denying('clients/*/private', '*.secret'));
  for (const path of ['envs/prod', 'store/late/x']) await client.ok('read', { path });
  fs.rmSync(box.path('.env'));
  box.write({ '.env': { link: 'envs/prod' } });
  await client.fails('permission_denied', 'read', { path: 'envs/prod' });
  box.write({ 'clients/c/private': { link: '../../store/late' } });
  for (const path of hidden) await client.fails('permission_denied', 'read', { path });
  const { results } = (await client.ok('search', { query: 'hush' })).data;
  expect(results).toMatchObject([{ path: box.path('store/b/open') }]);
});

test('a link is found in any spelling that its rule matches, and in each project of a root', async () => {
  const links = ['Private', 'app/Inner', 'prive\u0301', 'Bob’s', 'app/.env', 'app/.Kube/Config', '.ssh/config'];
  const box = new Sandbox({
    'store/open': 'fine',
    'store/c/private/x': 'hush',
    Clients: { link: 'store/c' },
    '.config': { link: '.' },
  });
  for (const [index, link] of links.entries())
    box.write({ [`store/${index}`]: 'K=hush', [link]: { link: box.path(`store/${index}`) } });
  const client = await connect(box, denying('private', 'app/inner', 'priv\u00e9', "Bob's", 'clients/private'));
  for (const index of links.keys()) await client.fails('permission_denied', 'read', { path: `store/${index}` });
  await client.fails('permission_denied', 'move', { source: 'Clients', destination: 'c2' });
  await client.ok('read', { path: 'store/open' });
});

test('narrower roots lift no protection from the target of a link, and the refusal does not name the link', async () => {
  const box = new Sandbox({ 'app/prod': 'K=hush', 'app/open': 'fine', 'acme.env': { link: 'app/prod' } });
  const file = `${box.state}.json`;
  const clients = [{ client_id: 'c', permissions: { read: ['/*'] } }];
  fs.writeFileSync(file, JSON.stringify({ version: 1, roots: [box.root], clients }));
  const read = (name: string) =>
    spawnSync(
      process.execPath,
      [executable, 'call', 'read', JSON.stringify({ path: name }), '--permissions', file, '--root', box.path('app')],
      { encoding: 'utf8', env: { ...process.env, SCOPEFS_STATE_DIR: box.state } },
    );
  expect(read('open').stdout).toContain('fine');
  const { stdout, stderr } = read('prod');
  expect(stdout + stderr).toContain('the target of a link that *.env matches');
  expect(stdout + stderr).not.toMatch(/hush|acme/);
});

test('a link to a file is on the way to nothing', async () => {
  const box = new Sandbox({ 'src/a': 'a', README: { link: 'src/a' }, current: { link: 'src' } });
  const client = await connect(box, denying('*/private'));
  await client.ok('delete', { path: 'README' });
  await client.fails('permission_denied', 'delete', { path: 'current' });
});

test('a protected name below a linked folder cannot be created at the target', async () => {
  const box = new Sandbox({ 'cfg/open': '', '.VSCode': { link: 'cfg' } });
  const client = await connect(box);
  await client.ok('write', { path: 'cfg/notes.json', content: '{}' });
  await client.fails('confirmation_required', 'write', { path: 'cfg/tasks.json', content: '{}' });
});

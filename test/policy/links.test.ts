import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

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

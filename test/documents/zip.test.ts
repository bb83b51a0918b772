import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { pdfOf, pngOf, zipOf } from '../support/documents.ts';
import { Sandbox } from '../support/sandbox.ts';

test('lists an archive, and reads the text, documents, pictures and archives in it', async () => {
  const picture = pngOf(2, 2, () => {});
  const box = new Sandbox({
    'a.zip': await zipOf({
      'docs/résumé.txt': 'one\ntwo\nthree\n',
      'a.pdf': pdfOf(['First', 'Second']),
      'b.pdf': pdfOf(['Other']),
      'p.png': picture,
      'in.zip': await zipOf({ 'deep.txt': 'deep' }),
      '../up.txt': 'up',
      'odd\nname': '',
    }),
    'folder.zip/plain.txt': 'plain',
  });
  const client = await connect(box);
  const content = async (path: string, more = {}) => (await client.ok('read', { path, ...more })).data.content;
  expect(await content('a.zip')).toMatch(
    /^docs\/résumé\.txt \(14 B; 2024-03-05\)\n[^]*\nup\.txt .*\n"odd\\nname" .*\n$/,
  );
  expect(await content('a.zip/docs/résumé.txt:2-2'.normalize('NFD'))).toBe('two\n');
  expect([await content('a.zip/a.pdf', { pages: '2' }), await content('a.zip/b.pdf')]).toEqual(['Second\n', 'Other\n']);
  expect([await content('a.zip/in.zip/deep.txt'), await content('a.zip/up.txt')]).toEqual(['deep', 'up']);
  expect(await content('folder.zip/plain.txt')).toBe('plain');
  expect((await client.ok('read', { path: 'a.zip/p.png' })).result.content[1]).toMatchObject({
    data: picture.toString('base64'),
  });
  expect(await client.fails('file_not_found', 'read', { path: 'a.zip/none' })).toContain('Read a.zip for its list');
  expect((await client.ok('search', { query: 'résumé' })).text).toMatch(
    /the files in archives[^]*a\.zip\n1: docs\/résumé.txt/,
  );
});

test("applies protection and a client's denials to members, and tells nothing of a denied archive", async () => {
  const secret = 'hush';
  const archive = await zipOf({
    'ok.txt': 'fine',
    '.env': secret,
    'home/.ssh/id_rsa': secret,
    'server.pem': `-----BEGIN PRIVATE KEY-----\n${secret}`,
    'ca.pem': '-----BEGIN CERTIFICATE-----\n',
    'x/salaries.csv': secret,
    'private/plan.txt': secret,
    'in.zip': await zipOf({ 'wages.csv': secret, '.env': secret }),
  });
  const deny = ['**/*.csv', 'private/**', 'closed*.zip'];
  const box = new Sandbox({ 'a.zip': archive, 'closed.zip': archive, 'link.zip': { link: 'closed.zip' } });
  // Another client of the same state folder has had the whole list kept.
  expect((await (await connect(box)).ok('read', { path: 'a.zip' })).text).toContain('salaries');
  const client = await connect(box, { args: deny.flatMap((pattern) => ['--deny', pattern]) });

  const listing =
    (await client.ok('read', { path: 'a.zip' })).text + (await client.ok('read', { path: 'a.zip/in.zip' })).text;
  expect(listing).toContain('\n.env (protected)\n');
  expect(listing).not.toMatch(/salaries|private|wages/);
  for (const mode of ['literal', 'ranked'])
    for (const query of ['salaries', 'plan'])
      expect((await client.ok('search', { query, mode })).data.results).toEqual([]);
  expect((await client.ok('search', { query: 'ok.txt', mode: 'literal', context: 9 })).text).not.toMatch(
    /salaries|closed/,
  );
  for (const member of [
    '.env',
    'home/.ssh/id_rsa',
    'server.pem',
    'x/salaries.csv',
    'x/absent.csv',
    'private/plan.txt',
    'in.zip/.env',
    'in.zip/wages.csv',
  ])
    await client.fails('permission_denied', 'read', { path: `a.zip/${member}` });
  expect((await client.ok('read', { path: 'a.zip/ca.pem' })).data.content).toContain('CERTIFICATE');

  const refusal = async (name: string) =>
    (await client.fails('permission_denied', 'read', { path: `${name}/ok.txt` })).replaceAll(name, '');
  expect(await refusal('closed.zip')).toBe(await refusal('closed-too.zip'));
  await refusal('link.zip');
});

test('no move, copy or raw read of an archive uncovers a member', async () => {
  const inner = await zipOf({ 'private/plan.txt': 'hush', 'ok.txt': 'fine' });
  const box = new Sandbox({
    'a.zip': inner,
    'nested.zip': await zipOf({ 'in.zip': inner }),
    'd/b.zip': await zipOf({ 'wages/may': 'hush' }),
    'env.zip': await zipOf({ '.env': 'hush' }),
    'key.zip': await zipOf({ 'server.pem': '-----BEGIN PRIVATE KEY-----\nhush' }),
    'plain.zip': await zipOf({ 'ok.txt': 'fine' }),
    'damaged.zip': 'PK\x03\x04',
  });
  const before = box.snapshot();
  const client = await connect(box, { args: ['--deny', 'private/**', '--deny', 'd/b.zip/wages/**'] });
  const free = await connect(box, { args: ['--unprotect', '*.zip'] });
  const pair = (source: string, destination: string) => ({ source, destination });
  for (const [tool, args] of [
    ['move', pair('a.zip', 'o/a.zip')],
    ['copy', pair('a.zip', 'o/a.zip')],
    ['move', pair('a.zip', 'a.bin')],
    ['move', pair('nested.zip', 'o/nested.zip')],
    ['move', pair('d/b.zip', 'd/c.zip')],
    ['copy', pair('d', 'e')],
    ['copy', pair('env.zip', 'env.bin')],
    ['edit', { patch: '*** Begin Patch\n*** Update File: a.zip\n*** Move to: o/a.zip\n*** End Patch' }],
    ['write', { path: 'a.zip', content: 'AAAA', encoding: 'base64', append: true }],
    ['read', { path: 'a.zip', encoding: 'base64' }],
    ['read', { path: 'nested.zip/in.zip', encoding: 'latin1' }],
    ['read', { path: 'key.zip', encoding: 'base64' }],
  ] as const) {
    expect(await client.fails('permission_denied', tool, args)).toMatch(/^(?!.*plan\.txt).*out of reach/);
    const { undo_id } = (await free.ok(tool, args)).data;
    if (undo_id) await free.ok('undo', { undo_id });
    expect(box.snapshot()).toEqual(before);
  }
  const uri = pathToFileURL(box.path('a.zip')).href;
  await expect(client.mcp.readResource({ uri })).rejects.toThrow('out of reach');
  await free.mcp.readResource({ uri });
  await client.ok('read', { path: 'plain.zip', encoding: 'base64' });
  const harmless = ['env.zip', 'key.zip', 'plain.zip', 'damaged.zip'].map((name) => pair(name, 'o/'));
  await client.ok('move', { pairs: [pair('a.zip', 'renamed.zip'), ...harmless] });
});

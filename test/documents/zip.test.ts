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

import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { pdfOf } from '../support/documents.ts';
import { Sandbox } from '../support/sandbox.ts';
import { filler, placesOf, utf16 } from './support.ts';

test('the first search finds what ripgrep’s own walk would skip or misread', async () => {
  const sandbox = new Sandbox({
    ...filler(600),
    '.gitignore': 'ignored.txt\n',
    '.rgignore': 'z/*\n',
    'ignored.txt': 'needle\n',
    'z/late-nul.txt': `${'hay\n'.repeat(5000)}\0\nneedle\n`,
    'z/report.pdf': pdfOf(['needle']),
    'z/wide.txt': utf16('needle\n'),
  });
  const found = await placesOf(await connect(sandbox), sandbox, { query: 'needle', output: 'files' });
  expect(found).toEqual(['z/late-nul.txt', 'z/report.pdf', 'z/wide.txt']);
});

test('a document that is rewritten with the same size and date is read anew', async () => {
  const sandbox = new Sandbox({ 'a.pdf': pdfOf(['first']) });
  const date = new Date(2020, 0);
  fs.utimesSync(sandbox.path('a.pdf'), date, date);
  // Only a document that has lain still for a moment is remembered.
  await sleep(100);
  const client = await connect(sandbox);
  const find = (query: string) => placesOf(client, sandbox, { query, mode: 'literal' });
  expect([await find('first'), await find('first')]).toEqual([['a.pdf:1'], ['a.pdf:1']]);
  sandbox.write({ 'a.pdf': pdfOf(['other']) });
  fs.utimesSync(sandbox.path('a.pdf'), date, date);
  expect([await find('first'), await find('other')]).toEqual([[], ['a.pdf:1']]);
});

test('a named folder is searched whole in a root that is past the limit on entries', async () => {
  const sandbox = new Sandbox({
    ...Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`other/${at}`, ''])),
    'project/.gitignore': 'built\n',
    'project/a/b/built': 'needle\n',
    'project/a/b/source': 'needle\n',
  });
  const client = await connect(sandbox, { env: { SCOPEFS_MAX_FILES: '20' } });
  expect((await client.ok('search', { query: 'needle' })).text).toContain('folders past the limit');
  for (const mode of ['literal', 'ranked'])
    expect(await placesOf(client, sandbox, { query: 'needle', path: 'project', mode })).toEqual([
      'project/a/b/source:1',
    ]);
});

test('a keyword that is rare is looked up as a name', async () => {
  const sandbox = new Sandbox({ 'a.js': 'app.use(static(static));\n', 'b.js': 'function static(root) {\n}\n' });
  const found = await placesOf(await connect(sandbox), sandbox, { query: 'static', mode: 'ranked', output: 'files' });
  expect(found).toEqual(['b.js', 'a.js']);
});

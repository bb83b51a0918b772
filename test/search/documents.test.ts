import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { namespaces, relationships } from '../office/fixtures.ts';
import { connect } from '../support/client.ts';
import { pdfOf, pdfWith, textAt, zipOf } from '../support/documents.ts';
import { Sandbox, type Tree } from '../support/sandbox.ts';
import { placesOf, tracingOpens, untilIndexed } from './support.ts';

/** A server whose index holds the documents, and the way to take the paths that it has opened since. */
async function indexed(tree: Tree, args: string[] = []) {
  const sandbox = new Sandbox(tree);
  // The text of a file is kept only once a second write could not get the same stamp.
  await sleep(80);
  const opens = tracingOpens(sandbox);
  const client = await connect(sandbox, { env: opens.env, args });
  // The first extracts them, and the second waits for their signatures.
  for (let round = 0; round < 2; round++) await untilIndexed(client);
  opens.take(/./);
  return { sandbox, client, take: opens.take };
}

test('documents are ruled out by the index once their text has been extracted', async () => {
  const reports = Array.from({ length: 12 }, (_, at) => [`${at}.pdf`, pdfOf(['first page', `about topic${at}x`])]);
  const { sandbox, client, take } = await indexed({ ...Object.fromEntries(reports), 'notes.txt': 'topic7x\n' });
  for (const mode of ['literal', 'ranked']) {
    const found = await placesOf(client, sandbox, { query: 'topic7x', mode, output: 'files' });
    expect(found).toEqual(expect.arrayContaining(['7.pdf', 'notes.txt']));
    if (mode === 'literal') expect(take(/\.pdf$/)).toEqual([sandbox.path('7.pdf')]);
  }
  expect((await client.ok('search', { query: 'page about', mode: 'literal' })).text).toContain('a document may break');
  sandbox.write({ '3.pdf': pdfOf(['first page', 'about topic7x']) });
  expect(await placesOf(client, sandbox, { query: 'topic7x', mode: 'literal', output: 'files' })).toEqual([
    '3.pdf',
    '7.pdf',
    'notes.txt',
  ]);
});

test('archives, scans and damaged documents are told of, though they are not opened', async () => {
  const { client, take } = await indexed({
    'backup.zip': await zipOf({ 'letter.txt': 'a', '.env': 'b' }),
    'broken.pdf': '%PDF-1.4\nnothing more',
    'scan.pdf': pdfWith([{ content: '0 0 500 700 re f' }]),
  });
  for (const mode of ['literal', 'ranked']) {
    const { text } = await client.ok('search', { query: 'needle', mode });
    if (mode === 'literal') expect(take(/\.(zip|pdf)$/)).toEqual([]);
    for (const note of ['their names, such as backup.zip', 'documents, such as broken.pdf', 'scans, such as scan.pdf'])
      expect(text).toContain(note);
    expect((await client.ok('search', { query: 'letter', mode })).text).toContain('letter.txt');
  }
  expect((await client.ok('search', { query: '(protected)', mode: 'literal' })).text).toContain('.env');
});

test('a hit in a long document names its page or slide, on whichever page its piece of the index starts', async () => {
  const lines = (page: number) =>
    Array.from({ length: 40 }, (_, at) => `${'some words, '.repeat(6)} mark${page}x${at}z`);
  const pages = Array.from({ length: 16 }, (_, page) => ({
    content: lines(page + 1)
      .map((line, at) => textAt(40, 750 - 14 * at, line))
      .join(''),
  }));
  const slide = (text: string) =>
    `<p:sld ${namespaces}><p:cSld><p:spTree><p:sp><p:txBody><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></p:cSld></p:sld>`;
  const { client } = await indexed({
    'long.pdf': pdfWith(pages),
    'deck.pptx': await zipOf({
      'ppt/presentation.xml': `<p:presentation ${namespaces}><p:sldIdLst><p:sldId id="1" r:id="a"/><p:sldId id="2" r:id="b"/></p:sldIdLst></p:presentation>`,
      'ppt/_rels/presentation.xml.rels': relationships('a slide 1.xml', 'b slide 2.xml'),
      'ppt/1.xml': slide('Welcome'),
      'ppt/2.xml': slide('Forecast'),
    }),
  });
  for (const mode of ['literal', 'ranked']) {
    expect((await client.ok('search', { query: 'Forecast', mode })).text).toContain('deck.pptx (slide 2)');
    for (let page = 1; page <= pages.length; page++) {
      for (const at of [0, 39]) {
        const [first] = (await client.ok('search', { query: `mark${page}x${at}z`, mode })).data.results;
        expect([first.page, first.snippet]).toEqual([page, expect.stringContaining(`mark${page}x${at}z`)]);
      }
    }
  }
});

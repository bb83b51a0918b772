import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { pdfOf, pdfWith, textAt, type PdfPage } from '../support/documents.ts';
import { Sandbox } from '../support/sandbox.ts';

async function serve(pages: Record<string, string | PdfPage>) {
  const files = Object.entries(pages).map(([name, page]) => [
    `${name}.pdf`,
    pdfWith([typeof page === 'string' ? { content: page } : page]),
  ]);
  const client = await connect(new Sandbox(Object.fromEntries(files)));
  const read = async (name: string) => (await client.ok('read', { path: `${name}.pdf` })).data;
  return { client, read, lines: async (name: string) => (await read(name)).content.split('\n').filter(Boolean) };
}

const statement = [
  ['Date', 'Payee', 'Debit', 'Credit'],
  ['3 May', 'Corner shop', '29.99', ''],
  ['4 May', 'Salary', '', '5.00'],
];
const statementLines = [
  '| Date | Payee | Debit | Credit |',
  '| 3 May | Corner shop | 29.99 |',
  '| 4 May | Salary | | 5.00 |',
];
/** Column by column from the right, which is not the order of reading. */
const drawn = (place: (column: number, row: number, text: string) => string) =>
  [3, 2, 1, 0].flatMap((column) => statement.map((cells, row) => place(column, row, cells[column]!))).join('');

test('keeps the cells of a row on one line, in order, and under their headings', async () => {
  const turned = drawn((column, row, text) => textAt(100 + 14 * row, 72 + 90 * column, text, { matrix: '0 1 -1 0' }));
  const { lines } = await serve({
    plain: drawn((column, row, text) => textAt(72 + 90 * column, 700 - 14 * row, text)),
    rotated: { content: turned, entries: '/Rotate 90' },
    sideways: turned,
    power: textAt(72, 700, '10') + textAt(83.2, 704, '6', { size: 7 }) + textAt(90, 700, 'cells'),
    footnote: textAt(72, 704, '4', { size: 7 }) + textAt(75.9, 700, 'See below'),
    base: textAt(72, 700, '11') + textAt(83.2, 698, '2', { size: 7 }),
    affiliation: textAt(72, 704, 'a', { size: 7 }) + textAt(75.9, 700, 'Oxford'),
    narrow: 'BT /latin 10 Tf 72 700 Td [(88802) -165 (Town)] TJ ET',
    close: [
      textAt(72, 714, 'A note that runs above the whole of the table'),
      textAt(72, 700, 'Notice date') + textAt(135, 700, 'Effective'),
      textAt(70, 686, '06/22/2015') + textAt(133, 686, '03/25/2016'),
    ].join(''),
    tight:
      textAt(72, 700, '90.') + textAt(86.8, 700, '13502.64') + textAt(72, 680, '19.') + textAt(85.9, 680, '06.2026'),
    passes: textAt(72, 700, '54 5') + textAt(83.12, 700, '.'),
  });
  for (const name of ['plain', 'rotated', 'sideways']) expect(await lines(name)).toEqual(statementLines);
  expect(await lines('power')).toEqual(['10^6 cells']);
  expect(await lines('footnote')).toEqual(['4 See below']);
  expect(await lines('base')).toEqual(['11_2']);
  expect(await lines('affiliation')).toEqual(['a Oxford']);
  expect(await lines('narrow')).toEqual(['88802 Town']);
  expect((await lines('close'))[1]).toBe('| Notice date | Effective |');
  expect(await lines('tight')).toEqual(['90. 13502.64', '19.06.2026']);
  expect(await lines('passes')).toEqual(['54.5']);
});

test('reads columns of prose one after the other, and a table below them by rows', async () => {
  const column = (side: string) =>
    Array.from({ length: 6 }, (_, at) => `the ${side} column goes on with its line number ${at} here`);
  const prose = [0, 1, 2, 3, 4, 5].map(
    (at) => textAt(72, 700 - 12 * at, column('left')[at]!) + textAt(320, 700 - 12 * at, column('next')[at]!),
  );
  const table = drawn((at, row, text) => textAt([72, 170, 330, 430][at]!, 590 - 14 * row, text));
  const { lines } = await serve({ a: prose.join('') + table });
  expect(await lines('a')).toEqual([...column('left'), ...column('next'), ...statementLines]);
});

test('reads other scripts, doubled text and hyphenated words as they were written', async () => {
  const { client, lines } = await serve({
    hebrew: textAt(72, 700, 'fed 42 cba', { font: 'hebrew' }),
    vertical:
      textAt(280, 700, '二行目です', { font: 'vertical' }) + textAt(300, 700, '日本語の本', { font: 'vertical' }),
    bold: textAt(72, 700, 'Total 1100') + textAt(72, 680, 'Other') + textAt(72.3, 700.2, 'Total 1100'),
    ligature: [88.12, 90.9]
      .map((x, at) => textAt(72, 700 - 12 * at, 'de\xae ', { font: 'standard' }) + textAt(x, 700 - 12 * at, 'ne'))
      .join(''),
    kerned: 'BT /latin 10 Tf 72 700 Td [(langu ) 275 (ages are)] TJ ET',
    broken: textAt(72, 700, 'The indemni-') + textAt(72, 688, 'fication of Anglo-') + textAt(72, 676, 'Saxon firms'),
  });
  expect(await lines('hebrew')).toEqual(['אבג 42 דהו']);
  expect(await lines('vertical')).toEqual(['日本語の本', '二行目です']);
  expect(await lines('bold')).toEqual(['Total 1100', 'Other']);
  expect(await lines('ligature')).toEqual(['define', 'defi ne']);
  expect(await lines('kerned')).toEqual(['languages are']);
  expect(await lines('broken')).toEqual(['The indemnification', 'of Anglo-Saxon', 'firms']);
  expect((await client.ok('search', { query: 'indemnification', mode: 'literal' })).text).toContain(
    'broken.pdf (page 1)',
  );
});

test('gives form values beside their labels, and comments and links after the page', async () => {
  const annotations = [
    '/Subtype /Widget /FT /Tx /T (tenant) /V (Ada Quill) /Rect [110 695 300 711]',
    '/Subtype /Highlight /T (Bo) /Contents (Too high) /Rect [70 656 125 670] /QuadPoints [70 670 125 670 70 656 125 656]',
    '/Subtype /Link /Rect [0 0 9 9] /A << /S /URI /URI (https://example.com/terms) >>',
  ];
  const entries = `/Annots [${annotations.map((each) => `<< /Type /Annot ${each} >>`).join(' ')}]`;
  const { lines } = await serve({ a: { content: textAt(72, 700, 'Name:') + textAt(72, 660, 'Rent is 900'), entries } });
  expect(await lines('a')).toEqual([
    expect.stringMatching(/Name:.*Ada Quill/),
    'Rent is 900',
    '[highlight "Rent is 900" by Bo: Too high]',
    '[link: https://example.com/terms]',
  ]);
});

test('names scans and pictures, in a read and in a search', async () => {
  const picture = 'q 400 0 0 400 72 72 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q\n';
  const { client, read } = await serve({ scan: picture, figure: picture + textAt(72, 700, 'Figure 1') });
  expect((await read('scan')).note).toMatch(/No text.*scan.*as_image/);
  expect((await read('figure')).note).toMatch(/Not read: pictures.*as_image/);
  expect((await client.ok('search', { query: 'Figure' })).text).toMatch(/Not searched: pages with no text.*scan\.pdf/);
});

test('draws each wanted page once, a few in a reply', async () => {
  const client = await connect(new Sandbox({ 'a.pdf': pdfOf(['1', '2', '3', '4', '5', '6']), 'a.txt': 'a' }));
  const first = await client.ok('read', { path: 'a.pdf', pages: '2-', as_image: true });
  const second = await client.ok('read', { cursor: first.data.next_cursor });
  expect([first.data.note, second.data.note, second.data.next_cursor]).toEqual([
    'Page 2, 3, 4, 5 of 6.',
    'Page 6 of 6.',
    undefined,
  ]);
  const images = [first, second].flatMap(({ result }) => result.content.slice(1).map((image: any) => image.data));
  expect(new Set(images).size).toBe(5);
  expect(await client.fails('invalid_request', 'read', { path: 'a.pdf', pages: 7, as_image: true })).toContain(
    'has 6 pages',
  );
  expect(await client.fails('invalid_request', 'read', { path: 'a.txt', as_image: true })).toContain('PDF');
});

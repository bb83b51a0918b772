import fc from 'fast-check';
import JSZip from 'jszip';
import { expect, test } from 'vitest';
import {
  cell,
  documentXml,
  docx,
  field,
  level,
  line,
  list,
  listed,
  paragraph,
  run,
  serve,
  superscript,
  table,
  textBox,
} from './fixtures.ts';

const bold = '<w:b/>';
const centred = '<w:jc w:val="center"/>';
const parts = {
  numbering: list(1, level(0, 'decimal', '%1.')),
  styles: '<w:style w:styleId="H2"><w:name w:val="heading 2"/></w:style>',
};
const clauses = (...texts: string[]) => texts.map((text) => line(text, listed(1))).join('');
const bookmark = '<w:bookmarkStart w:id="1"/><w:bookmarkEnd w:id="1"/>';

async function membersOf(bytes: Buffer) {
  const { files } = await JSZip.loadAsync(bytes, { checkCRC32: true });
  return Object.fromEntries(
    await Promise.all(Object.values(files).map(async (file) => [file.name, await file.async('string')])),
  );
}

const edits: [before: string, old_text: string, new_text: string, after: string][] = [
  [
    paragraph(run('is nine'), run('ty days', bold)),
    'is ninety',
    'is five',
    paragraph(run('is five'), run(' days', bold)),
  ],
  [line('&quot;a&#x1F600;&quot; b'), '" b', '" <c>', line('&quot;a&#x1F600;&quot; &lt;c&gt;')],
  ['<w:p><w:r><w:t>a b</w:t></w:r></w:p>', 'a b', 'a ', line('a ')],
  ['<w:p><w:r><w:t> unseen space</w:t></w:r></w:p>', 'space', 'gap', '<w:p><w:r><w:t> unseen gap</w:t></w:r></w:p>'],
  [paragraph(run('Name: ', bold), run('Ada')), 'Ada', 'Dr Ada', paragraph(run('Name: ', bold), run('Dr Ada'))],
  [
    paragraph(run('10'), run('6', superscript)),
    '10⁶',
    '10⁷ cells',
    paragraph(run('10'), run('7', superscript), run(' cells')),
  ],
  [table([cell(line('Sum')), cell('<w:p/>')]), '|  |', '| 1\\|2 |', table([cell(line('Sum')), cell(line('1|2'))])],
  [paragraph(textBox(line('Draft'))), 'Draft', 'Final', paragraph(textBox(line('Final')))],
  [clauses('Rent', 'Keys'), '1. Rent', '1. Rent\n2. Deposit', clauses('Rent', 'Deposit', 'Keys')],
  [clauses('Rent', 'Pets', 'Keys'), '2. Pets\n3. Keys', '2. Keys', clauses('Rent', 'Keys')],
  [
    line('a', centred),
    'a',
    'a\n## Next\nb',
    line('a', centred) + line('Next', '<w:pStyle w:val="H2"/>') + line('b', centred),
  ],
  [line('a') + paragraph(bookmark, run('gone')), 'gone\n', '', line('a') + bookmark],
  [
    paragraph(run('Pay now. Or '), run('else.', bold)),
    'now. Or',
    'now.\nOr',
    line('Pay now.') + paragraph(run('Or '), run('else.', bold)),
  ],
  [
    line('Pay now') + paragraph(run('or else', bold)),
    'now\nor',
    'now or',
    paragraph(run('Pay now '), run('or else', bold)),
  ],
];

test('an edit changes only its own bytes of the XML, and no other part', async () => {
  // A stream's sizes follow its data, which a new member must not claim.
  const files = edits.map(([before], at) => [`${at}.docx`, docx(before, parts, { streamFiles: at % 2 === 0 })]);
  const { box, client } = await serve(Object.fromEntries(files));
  for (const [at, [, old_text, new_text, after]] of edits.entries()) {
    const path = `${at}.docx`;
    const before = await membersOf(box.bytes(path));
    await client.ok('edit', { path, old_text, new_text });
    expect(await membersOf(box.bytes(path)), new_text).toEqual({ ...before, 'word/document.xml': documentXml(after) });
  }
});

test('what the reader derives is refused, with the cause', async () => {
  const body =
    clauses('Rent') +
    paragraph(run('See '), field('REF x', 'clause four'), '<m:oMath><m:r><m:t>y=7</m:t></m:r></m:oMath>') +
    paragraph(`<w:ins>${run('proposed')}</w:ins>`) +
    table([cell(line('left')), cell(line('right'))]) +
    line('between') +
    table([cell(line('other'))]);
  const settings = '<w:documentProtection w:edit="readOnly" w:enforcement="1"/>';
  const { box, client } = await serve({ 'a.docx': docx(body, parts), 'locked.docx': docx(line('a'), { settings }) });
  const before = box.snapshot();
  for (const [old_text, new_text, cause] of [
    ['1. Rent', '5. Rent', 'would read "1. Rent"'],
    ['four', 'five', 'field'],
    ['y=7', 'y=8', 'equation'],
    ['proposed', 'agreed', 'tracked change'],
    ['left | right', 'left right', 'bars'],
    ['right |', 'right |\n| a | b |', 'row cannot be added'],
    ['| other |\n', '', 'row cannot be removed'],
    ['between\n', '', 'needs a paragraph'],
    ['Rent', 'Re\x01nt', 'cannot hold'],
  ])
    expect(await client.fails('operation_not_supported', 'edit', { path: 'a.docx', old_text, new_text })).toContain(
      cause,
    );
  expect(
    await client.fails('operation_not_supported', 'edit', { path: 'locked.docx', old_text: 'a', new_text: 'b' }),
  ).toContain('restricted');
  expect(box.snapshot()).toEqual(before);
});

test('any plain text can be edited into any other', async () => {
  const words = fc.array(fc.constantFrom('rent', 'due', 'é😀', '12', ' ', ' ', '\t', '&', '\n'), { maxLength: 14 });
  const texts = fc.sample(words, { numRuns: 40, seed: 16 }).map((each, at) => `start${at} ${each.join('')}.`);
  const { client, read } = await serve({ 'a.docx': docx(paragraph(run('fir'), run('st', bold))) });
  for (const [at, new_text] of texts.entries()) {
    await client.ok('edit', { path: 'a.docx', old_text: texts[at - 1] ?? 'first', new_text });
    expect((await read('a.docx')).lines.join('\n')).toBe(new_text);
  }
});

test('lines are not joined across a section break', async () => {
  const { box, client } = await serve({ 'a.docx': docx(line('Sect', '<w:sectPr/>') + line('End') + line('Last')) });
  const before = box.snapshot();
  for (const new_text of ['SE', 'Sect End', 'SectEnd'])
    await client.fails('operation_not_supported', 'edit', { path: 'a.docx', old_text: 'Sect\nEnd', new_text });
  expect(box.snapshot()).toEqual(before);
  await client.ok('edit', { path: 'a.docx', old_text: 'End\nLast', new_text: 'EL' });
});

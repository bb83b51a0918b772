import { expect, test } from 'vitest';
import {
  cell,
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

test('numbers clauses as Word does', async () => {
  const numbering =
    list(
      1,
      level(0, 'upperRoman', 'Article %1', '<w:pStyle w:val="H"/>'),
      level(1, 'decimal', '%1.%2', '<w:isLgl/>'),
      level(2, 'lowerLetter', '(%3)', '<w:lvlRestart w:val="1"/>'),
    ) +
    list(2, level(0, 'ordinal', '%1'), level(1, 'bullet', 'o')) +
    '<w:num w:numId="3"><w:abstractNumId w:val="2"/></w:num>' +
    '<w:num w:numId="4"><w:abstractNumId w:val="2"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="11"/></w:lvlOverride></w:num>';
  const styles =
    '<w:style w:styleId="H"><w:name w:val="heading 1"/><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>' +
    '<w:style w:styleId="Own"><w:basedOn w:val="H"/></w:style>';
  const heading = '<w:pStyle w:val="Own"/>';
  const rows = [
    [heading, '# Article I x'],
    [listed(1, 1), '  1.1 x'],
    [listed(1, 2), '    (a) x'],
    [listed(1, 1), '  1.2 x'],
    [listed(1, 2), '    (b) x'],
    [heading + listed(0), '# x'],
    [heading, '# Article II x'],
    [listed(1, 1), '  2.1 x'],
    [listed(1, 2), '    (a) x'],
    [listed(2), '1st x'],
    [listed(2, 1), '  - x'],
    [listed(3), '2nd x'],
    [listed(4), '11th x'],
    [listed(4), '12th x'],
  ];
  const { read } = await serve({
    'a.docx': docx(rows.map(([format]) => line('x', format)).join(''), { numbering, styles }),
  });
  expect((await read('a.docx')).lines).toEqual(rows.map(([, shown]) => shown));
});

test('keeps what formatting means, and never splits a word for it', async () => {
  const deleted = (text: string) => `<w:del w:author="Ada"><w:r><w:delText>${text}</w:delText></w:r></w:del>`;
  const math = (text: string) => `<m:r><m:t>${text}</m:t></m:r>`;
  const picture = '<w:r><w:drawing><wp:inline><wp:docPr descr="A map"/><pic:pic/></wp:inline></w:drawing></w:r>';
  const rows = [
    [run('10') + run('6', superscript) + run(' on the 1') + run('st', superscript), '10⁶ on the 1st'],
    [run('x') + run('max', '<w:vertAlign w:val="subscript"/>'), 'x_(max)'],
    [run('100', '<w:strike/>') + run('80 ') + run('net', '<w:vanish/>'), '~~100~~80 [hidden: net]'],
    [
      `${run('nine')}${deleted('ty')}<w:ins>${run('teen')}</w:ins>${run(' days')}`,
      '[deleted: ninety][inserted: nineteen] days',
    ],
    [
      `<w:hyperlink r:id="link">${run('Term')}</w:hyperlink>${run('s apply')}`,
      'Terms <https://example.org/terms> apply',
    ],
    [field('HYPERLINK "https://example.org" \\l "a"', 'here'), 'here <https://example.org#a>'],
    [`<w:fldSimple w:instr="REF x">${run('4.2')}</w:fldSimple>${field('XE "index"')}`, '4.2'],
    [
      field(
        'FORMCHECKBOX',
        undefined,
        '<w:ffData><w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox></w:ffData>',
      ),
      '☒',
    ],
    [`${run('5 ')}<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>${run('g')}`, '5 μg'],
    [
      `<w:r><w:ruby><w:rt>${run('とう')}</w:rt><w:rubyBase>${run('東')}</w:rubyBase></w:ruby></w:r>${run('京')}`,
      '東京 [ruby 東: とう]',
    ],
    [
      `<m:oMath>${math('2')}<m:f><m:num>${math('1')}</m:num><m:den>${math('n+1')}</m:den></m:f></m:oMath>`,
      '[equation: 2 1/(n+1)]',
    ],
    [run('12') + picture + run('34'), '12[picture: A map]34'],
    [run('# of days'), '\\# of days'],
  ];
  const { read, client } = await serve({ 'a.docx': docx(rows.map(([xml]) => paragraph(xml!)).join('')) });
  const { lines, note } = await read('a.docx');
  expect(lines).toEqual(rows.map(([, shown]) => shown));
  expect(note).toMatch(/Pictures are left out.*Ada/s);
  expect((await client.ok('search', { query: 'nineteen' })).text).toContain('a.docx');
});

test('keeps cells in their columns, and shows what stands around the text', async () => {
  const body =
    paragraph(
      '<w:commentRangeStart w:id="0"/>',
      run('Rent'),
      '<w:commentRangeEnd w:id="0"/><w:r><w:commentReference w:id="0"/></w:r>',
      textBox(line('Draft')),
    ) +
    table(
      [cell(line('a|b'), '<w:vMerge w:val="restart"/>'), cell(line('1') + line('2'), '<w:gridSpan w:val="2"/>')],
      [
        cell('<w:p/>', '<w:vMerge/>'),
        cell('<w:p/>'),
        cell(paragraph(run('3'), '<w:r><w:footnoteReference w:id="7"/></w:r>')),
      ],
    ) +
    '<w:sectPr><w:headerReference r:id="header"/><w:footerReference r:id="footer"/></w:sectPr>';
  const parts = {
    header: line('Acme'),
    footer: paragraph(field('PAGE', '3')),
    footnotes: `<w:footnote w:id="7">${line('Net.')}</w:footnote>`,
    comments: `<w:comment w:id="0" w:author="Ada">${line('Too high')}</w:comment>`,
  };
  const { read } = await serve({ 'a.docx': docx(body, parts) });
  expect((await read('a.docx')).lines).toEqual([
    '[header]: Acme',
    'Rent[comment 1]',
    '[comment 1 by Ada on "Rent"]: Too high',
    '[text box]',
    'Draft',
    '[end of text box]',
    '| a\\|b | 1 ¶ 2 | ← |',
    '| ↑ |  | 3[^1] |',
    '[^1]: Net.',
    '[footer]: [page number]',
  ]);
});

import compoundFile from 'cfb';
import { expect, test } from 'vitest';
import { namespaces, openDocument, relationships, serve, zipOf } from './fixtures.ts';

function xlsx(sheet: string, settings = '') {
  return zipOf({
    'xl/workbook.xml': `<workbook ${namespaces}>${settings}<sheets><sheet name="Costs" r:id="a"/><sheet name="Old" state="hidden" r:id="b"/></sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationships(
      'a worksheet z.xml',
      'b worksheet /xl/y.xml',
      's styles styles.xml',
      't sharedStrings t.xml',
    ),
    'xl/styles.xml':
      '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="&quot;€&quot;#,##0.00"/></numFmts><cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="14"/><xf numFmtId="9"/></cellXfs></styleSheet>',
    'xl/t.xml':
      '<sst><si><r><t>m</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r><rPh><t>no</t></rPh></si></sst>',
    'xl/z.xml': `<worksheet>${sheet}</worksheet>`,
    'xl/_rels/z.xml.rels': relationships('c comments c.xml'),
    'xl/c.xml':
      '<comments><authors><author>Ada</author></authors><commentList><comment ref="A1" authorId="0"><text><t>Net</t></text></comment></commentList></comments>',
    'xl/y.xml': '<worksheet><sheetData><row><c><v>1</v></c></row></sheetData></worksheet>',
  });
}

test('XLSX shows values as Excel does, with row N on line N', async () => {
  const sheet = `<cols><col min="3" max="3" hidden="1"/></cols><sheetData>
    <row r="1"><c r="A1" t="s"><v>0</v></c><c r="C1" s="1"><v>1234.5</v></c></row>
    <row r="3" hidden="1"><c s="2"><v>45000</v></c><c s="3"><v>0.07</v></c><c t="e"><v>#N/A</v></c><c><v>123456789012345</v></c></row>
    <row r="4"><c><f t="shared" si="0">LOG10(A3)+$B$3&amp;"A1"+SUM(B:B)</f><v>2</v></c><c><f t="shared" si="0"/><v>3</v></c></row>
    <row r="1048576"><c r="XFD1048576"><f>A1</f></c></row></sheetData><mergeCells><mergeCell ref="A1:B2"/></mergeCells>`;
  const { read, client } = await serve({
    'a.xlsx': xlsx(sheet),
    'mac.xlsm': xlsx(sheet, '<workbookPr date1904="1"/>'),
  });
  const { lines, note } = await read('a.xlsx', { sheet: 'Costs' });
  expect(lines).toEqual([
    '1 | A (merged to B2): m² [comment by Ada: Net] | C (hidden): €1,234.50',
    '',
    '3 (hidden) | A: 2023-03-15 | B: 7% | C (hidden): #N/A | D: 123456789012345',
    '4 | A: 2 | B: 3',
    '[nothing more until row 1048576]',
    '1048576 | XFD: [=A1, not calculated]',
  ]);
  expect(note).toContain('formulas');
  expect((await read('a.xlsx', { sheet: 'Costs', formulas: true })).lines[3]).toContain(
    'B: 3 [=LOG10(B3)+$B$3&"A1"+SUM(C:C)]',
  );
  expect((await read('a.xlsx', { sheet: 'Old' })).lines).toEqual(['1 (hidden sheet) | A: 1']);
  expect((await read('mac.xlsm', { sheet: 'Costs' })).lines[2]).toContain('A: 2027-03-16');
  expect((await client.ok('search', { query: '7%', glob: 'a.xlsx' })).text).toMatch(/^3: 3 \(hidden\)/m);
});

test('ODS passes over huge repeated ranges', async () => {
  const body = `<table:table table:name="S"><table:table-column table:visibility="collapse"/>
    <table:table-row table:number-rows-repeated="2"><table:table-cell table:number-columns-repeated="2" table:formula="of:=SUM([.C1:.C2])" office:value="0.5"><text:p>50%</text:p></table:table-cell></table:table-row>
    <table:table-row table:number-rows-repeated="500000"><table:table-cell table:number-columns-repeated="16384"/></table:table-row>
    <table:table-row table:number-rows-repeated="500000"><table:table-cell table:number-columns-repeated="16384"><text:p>x</text:p></table:table-cell></table:table-row></table:table>`;
  const { read } = await serve({ 'a.ods': openDocument('spreadsheet', body) });
  expect((await read('a.ods')).lines).toEqual([
    '1 | A (hidden): 50% | B: 50%',
    '2 | A (hidden): 50% | B: 50%',
    '[nothing more until row 500003]',
    '500003 | A (hidden) (repeated to XFD1000002): x',
  ]);
  expect((await read('a.ods', { formulas: true })).lines[0]).toContain('50% [=SUM(C1:C2)]');
});

test('XLS is read record by record', async () => {
  const record = (type: number, hex = '') => {
    const data = Buffer.from(hex.replaceAll(' ', ''), 'hex');
    return Buffer.concat([Buffer.from(Uint16Array.of(type, data.length).buffer), data]);
  };
  const globals = (sheetAt: number) =>
    Buffer.concat([
      record(0x809, '0006 0500'),
      record(0xe0, '0000 0000'),
      record(0xe0, '0000 0a00'),
      record(0x85, `${sheetAt.toString(16)}000000 0000 0100 53`),
      // "abЖ", whose last letter is in the next record, and is wider.
      record(0xfc, '01000000 01000000 0300 00 6162'),
      record(0x3c, '01 1604'),
      record(0xa),
    ]);
  const sheet = [
    record(0x809, '0006 1000'),
    record(0xfd, '0000 0000 0000 00000000'),
    record(0x27e, '0000 0100 0100 67000000'),
    record(0x6, '0100 0000 0000 000000000000e03f 0000 00000000 0900 44 0000 01c0 1e 0200 05'),
    record(0x406, '0200 0000 0000 0000000000000840 0000 00000000 0300 1e 0300'),
    record(0xa),
  ];
  const container = compoundFile.utils.cfb_new();
  compoundFile.utils.cfb_add(container, 'Workbook', Buffer.concat([globals(globals(16).length), ...sheet]));
  const { read } = await serve({ 'a.xls': compoundFile.write(container, { type: 'buffer' }) });
  expect((await read('a.xls', { formulas: true })).lines).toEqual([
    '1 | A: abЖ | B: 25.00%',
    '2 | A: 0.5 [=B1*2]',
    '3 | A: 3 [=3]',
  ]);
});

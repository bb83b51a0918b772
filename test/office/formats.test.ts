import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { docx, documentXml, line, namespaces, openDocument, relationships, serve, zipOf } from './fixtures.ts';

test('PPTX goes by the order of the presentation', async () => {
  const body = (text: string) => `<a:p><a:r><a:t>${text}</a:t></a:r></a:p>`;
  const shape = (text: string, type = '') =>
    `<p:sp><p:nvSpPr><p:nvPr>${type && `<p:ph type="${type}"/>`}</p:nvPr></p:nvSpPr><p:txBody>${body(text)}</p:txBody></p:sp>`;
  const slide = (shapes: string, more = '') =>
    `<p:sld ${namespaces} ${more}><p:cSld><p:spTree>${shapes}</p:spTree></p:cSld></p:sld>`;
  const frame = (kind: string, xml: string) =>
    `<p:graphicFrame><a:graphicData uri="x/${kind}">${xml}</a:graphicData></p:graphicFrame>`;
  const row = `<a:tbl><a:tr><a:tc gridSpan="2"><a:txBody>${body('Sum')}</a:txBody></a:tc><a:tc hMerge="1"/></a:tr></a:tbl>`;
  const point = (value: string) => `<c:pt idx="0"><c:v>${value}</c:v></c:pt>`;
  const { read } = await serve({
    'a.pptx': zipOf({
      'ppt/presentation.xml': `<p:presentation ${namespaces}><p:sldIdLst><p:sldId id="9" r:id="b"/><p:sldId id="8" r:id="a"/></p:sldIdLst></p:presentation>`,
      'ppt/_rels/presentation.xml.rels': relationships('a slide 1.xml', 'b slide 2.xml'),
      'ppt/1.xml': slide(shape('Spare'), 'show="0"'),
      'ppt/2.xml': slide(
        `<p:grpSp>${shape('Grouped')}</p:grpSp>${shape('Plan', 'title')}${frame('table', row)}${frame('chart', '<c:chart r:id="c"/>')}`,
      ),
      'ppt/_rels/2.xml.rels': relationships('n notesSlide notes.xml', 'c chart chart.xml'),
      'ppt/notes.xml': slide(shape('Smile', 'body') + shape('1', 'sldNum')),
      'ppt/chart.xml': `<c:chartSpace ${namespaces}><c:ser><c:tx>${point('Share')}</c:tx><c:cat>${point('Q1')}</c:cat><c:val><c:numCache><c:formatCode>0%</c:formatCode>${point('0.4')}</c:numCache></c:val></c:ser></c:chartSpace>`,
    }),
  });
  expect((await read('a.pptx', { pages: '1' })).lines).toEqual([
    '# Plan',
    'Grouped',
    '| Sum | ← |',
    '[chart]',
    '|  | Q1 |',
    '| Share | 40% |',
    '[notes]',
    'Smile',
  ]);
  expect((await read('a.pptx', { pages: '2' })).lines).toEqual(['[hidden slide]', 'Spare']);
});

test('ODT, ODP and EPUB', async () => {
  const styles =
    '<style:style style:family="text" style:name="Up"><style:text-properties style:text-position="super 58%"/></style:style>' +
    '<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="a" style:num-suffix=")"/></text:list-style>';
  const item = (more: string) =>
    `<text:list text:style-name="L" ${more}><text:list-item><text:p>x</text:p></text:list-item></text:list>`;
  const note =
    '<text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>Net</text:p></text:note-body></text:note>';
  const { read } = await serve({
    'a.odt': openDocument(
      'text',
      `<text:h text:outline-level="2">Dose</text:h><text:p>10<text:span text:style-name="Up">6</text:span><text:s/>cells${note}</text:p>${item('')}${item('text:continue-numbering="true"')}`,
      styles,
    ),
    'a.odp': openDocument(
      'presentation',
      '<draw:page><draw:frame presentation:class="title"><draw:text-box><text:p>Plan</text:p></draw:text-box></draw:frame></draw:page>',
    ),
    'a.epub': zipOf({
      'META-INF/container.xml': '<container><rootfile full-path="b/book.opf"/></container>',
      'b/book.opf':
        '<package><item id="a" href="a.html" media-type="application/xhtml+xml"/><item id="z" href="z%20z.html" media-type="application/xhtml+xml"/><itemref idref="z"/><itemref idref="a"/></package>',
      'b/a.html':
        '<ol start="3"><li>Caf&eacute;</li></ol><table><tr><td rowspan="2">1</td><td>2</td></tr><tr><td>3</td></tr></table>',
      'b/z z.html': '<title/><style>p {}</style><h1>First</h1>',
    }),
  });
  expect((await read('a.odt')).lines).toEqual(['## Dose', '10⁶ cells[^1]', '[^1]: Net', 'a) x', 'b) x']);
  expect((await read('a.odp')).lines).toEqual(['# Plan']);
  expect((await read('a.epub')).lines.filter(Boolean)).toEqual(['# First', '3. Café', '| 1 | 2 |', '| ↑ | 3 |']);
});

test('RTF and mail are decoded, and stay text for a caller who names an encoding', async () => {
  const rtf = String.raw`{\rtf1\ansi\ansicpg1251{\fonttbl{\f0 Arial;}{\f1\fcharset128 Mincho;}}{\*\unknown no}\'c4\'e0 {\f1\'93\'fa}\u8364? \u-10179?\u-8704?\par
\trowd\cellx1\cellx2\intbl 10{\super 6}\cell 2\cell\row\pard End}`;
  const mail = [
    'From: =?iso-8859-1?q?Ren=E9?= <r@example.org>',
    'Content-Type: multipart/mixed; boundary=b\r\n\r\n--b',
    'Content-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\nGr=C3=BC=\r\n=C3=9Fe\r\n--b',
    'Content-Type: application/pdf; name=bill.pdf\r\nContent-Transfer-Encoding: base64\r\n\r\nYWJj\r\n--b--',
  ].join('\r\n');
  const { read, client, box } = await serve({ 'a.rtf': rtf, 'a.eml': mail });
  expect((await read('a.rtf')).lines).toEqual(['Да 日€ 😀', '| 10⁶ | 2 |', 'End']);
  expect((await read('a.eml')).lines).toEqual([
    'From: René <r@example.org>',
    'Attachment: bill.pdf (application/pdf, 3 B)',
    '',
    'Grüße',
  ]);
  expect((await read('a.rtf', { encoding: 'utf-8' })).lines.join('\n')).toBe(rtf);
  await client.ok('edit', { path: 'a.eml', old_text: 'bill', new_text: 'receipt', encoding: 'utf-8' });
  expect(box.read('a.eml')).toBe(mail.replace('bill', 'receipt'));
});

const compound = (stream: string) =>
  Buffer.concat([Buffer.from('d0cf11e0a1b11ae10000', 'hex'), Buffer.from(stream, 'utf16le')]);

test('a file with no reader is named for what it is', async () => {
  const files = {
    'a.doc': [compound('WordDocument'), /Word 97-2003.*DOCX/],
    'a.pages': [zipOf({ 'Index/Document.iwa': '' }), /Pages.*export/],
    'a.heic': [Buffer.from('\0\0\0\x18ftypheic'), /HEIC.*JPEG/],
    data: [Buffer.from('SQLite format 3\0'), /SQLite/],
    'a.gz': [gzipSync('a'), /gzip/],
  } as const;
  const { read } = await serve(Object.fromEntries(Object.entries(files).map(([name, [content]]) => [name, content])));
  for (const [name, [, words]] of Object.entries(files)) expect((await read(name)).note).toMatch(words);
});

test('a damaged, encrypted or hugely expanding file is refused with the cause', async () => {
  const good = await docx(line('a'.repeat(500)));
  /** With a field of the directory's record for the document changed. */
  const claiming = (offset: number, value: number) => {
    const bytes = Buffer.from(good);
    bytes.writeUInt32LE(value, bytes.lastIndexOf('word/document.xml') - 46 + offset);
    return bytes;
  };
  const withXml = (xml: string) => zipOf({ 'word/document.xml': xml });
  const files = {
    'cut.docx': [good.subarray(0, 200), 'cut short'],
    'sum.docx': [claiming(16, 1), 'checksum'],
    'liar.docx': [claiming(24, 10), 'expands past'],
    'bomb.docx': [claiming(24, 2 ** 31), 'expands to 2 GiB'],
    'member.docx': [claiming(8, 0x80001), 'password'],
    'locked.pptx': [compound('EncryptedPackage'), 'password'],
    'locked.odt': [zipOf({ 'META-INF/manifest.xml': '<manifest><encryption-data/></manifest>' }), 'password'],
    'entities.docx': [withXml(`<!DOCTYPE a [<!ENTITY b "c">]>${documentXml(line('&b;'))}`), 'entities'],
    'unclosed.docx': [withXml(documentXml('<w:p>')), 'damaged'],
    'wide.docx': [withXml('<'.repeat(9e6)), 'million XML tags'],
    'deep.docx': [withXml('<a>'.repeat(10_000)), 'nested'],
    'deep.rtf': [`{\\rtf1${'{'.repeat(10_000)}`, 'nested'],
    'deep.eml': [`Content-Type: text/html\n\n${'<div>'.repeat(10_000)}`, 'nested'],
    'cut.rtf': ['{\\rtf1 a', 'cut short'],
  } as const;
  const contents = Object.fromEntries(Object.entries(files).map(([name, [content]]) => [name, content]));
  const { client, read } = await serve(
    { ...contents, 'padded.docx': Buffer.concat([good, Buffer.from('\r\n')]) },
    { NODE_OPTIONS: '--max-old-space-size=96' },
  );
  for (const [path, [, cause]] of Object.entries(files))
    expect((await client.call('read', { path })).text, path).toContain(cause);
  expect((await read('padded.docx')).lines).toEqual(['a'.repeat(500)]);
});

import JSZip from 'jszip';
import { crc32, deflateSync } from 'node:zlib';

const helvetica = '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>';
const mincho = (encoding: string) =>
  `<< /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /${encoding} /DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> /FontDescriptor << /Type /FontDescriptor /FontName /HeiseiMin-W3 /Flags 6 >> >>] >>`;
/** The letters a to v of this font are the Hebrew alphabet's first 22 code points. */
const hebrew = `<< /Type /Font /Subtype /Type1 /BaseFont /Courier /FirstChar 32 /LastChar 126 /Widths [${'600 '.repeat(95)}] /Encoding << /Differences [97 ${Array.from({ length: 22 }, (_, at) => `/uni05${(0xd0 + at).toString(16).toUpperCase()}`).join(' ')}] >> >>`;
/** Its character 0xae is the ligature fi. */
const standard = '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>';
const fonts = {
  latin: helvetica,
  standard,
  japanese: mincho('UniJIS-UCS2-H'),
  vertical: mincho('UniJIS-UCS2-V'),
  hebrew,
};

/** The operators that draw a text with its baseline starting at a point. */
export function textAt(x: number, y: number, text: string, { size = 10, font = 'latin', matrix = '1 0 0 1' } = {}) {
  const isWide = font === 'japanese' || font === 'vertical';
  const bytes = isWide ? Buffer.from(text, 'utf16le').swap16() : Buffer.from(text, 'latin1');
  return `BT /${font} ${size} Tf ${matrix} ${x} ${y} Tm <${bytes.toString('hex')}> Tj ET\n`;
}

export interface PdfPage {
  /** Operators, or with a `filter` their encoded bytes. */
  content: string | Buffer;
  filter?: string;
  /** More entries of the page's dictionary. */
  entries?: string;
}

/** A PDF of US Letter pages. Pages that are the same object share their content. */
export function pdfWith(pages: PdfPage[], trailer = '') {
  const distinct = [...new Set(pages)];
  const firstPage = 4 + distinct.length;
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => `${firstPage + at} 0 R`).join(' ')}] >>`,
    `<< /Font << ${Object.entries(fonts)
      .map(([name, font]) => `/${name} ${font}`)
      .join(' ')} >> >>`,
    ...distinct.map(
      ({ content, filter }) =>
        `<< /Length ${content.length} ${filter ? `/Filter ${filter}` : ''} >>\nstream\n${content.toString('latin1')}\nendstream`,
    ),
    ...pages.map(
      (page) =>
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources 3 0 R /Contents ${4 + distinct.indexOf(page)} 0 R ${page.entries ?? ''} >>`,
    ),
  ];
  let pdf = '%PDF-1.4\n';
  const offsets = objects.map((object, index) => {
    const offset = pdf.length;
    pdf += `${index + 1} 0 obj\n${object}\nendobj\n`;
    return `${String(offset).padStart(10, '0')} 00000 n \n`;
  });
  const size = objects.length + 1;
  return Buffer.from(
    `${pdf}xref\n0 ${size}\n0000000000 65535 f \n${offsets.join('')}trailer\n<< /Size ${size} /Root 1 0 R ${trailer} >>\nstartxref\n${pdf.length}\n%%EOF\n`,
    'latin1',
  );
}

/** A PDF with one line of text on each page. An empty string makes a blank page. */
export function pdfOf(pages: string[], { japanese = false } = {}) {
  const font = japanese ? 'japanese' : 'latin';
  return pdfWith(pages.map((text) => ({ content: text && textAt(72, 720, text, { size: 12, font }) })));
}

/** A PNG of RGB pixels. `exif` is a TIFF structure. */
export function pngOf(width: number, height: number, fill: (row: Buffer, y: number) => unknown, exif?: Buffer) {
  const chunk = (type: string, data: Buffer) => {
    const framed = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
    framed.writeUInt32BE(data.length);
    framed.writeUInt32BE(crc32(framed.subarray(4, -4)), framed.length - 4);
    return framed;
  };
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 2, 0, 0, 0]);
  header.writeUInt32BE(width);
  header.writeUInt32BE(height, 4);
  const stride = 1 + width * 3;
  const rows = Buffer.alloc(stride * height);
  for (let y = 0; y < height; y++) fill(rows.subarray(y * stride + 1, (y + 1) * stride), y);
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', header),
    ...(exif ? [chunk('eXIf', exif)] : []),
    chunk('IDAT', deflateSync(rows, { level: 1 })),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}

export function zipOf(members: Record<string, string | Buffer>) {
  const zip = new JSZip();
  for (const [name, content] of Object.entries(members))
    zip.file(name, content, { createFolders: false, date: new Date('2024-03-05T12:00Z') });
  return zip.generateAsync({ type: 'nodebuffer', compression: 'DEFLATE' });
}

/** A DOCX with this WordprocessingML body. */
export function docxOf(body: string) {
  const document = `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>${body}</w:body></w:document>`;
  return new JSZip().file('word/document.xml', document).generateAsync({ type: 'nodebuffer' });
}

import JSZip from 'jszip';
import { connect } from '../support/client.ts';
import { Sandbox, type Tree } from '../support/sandbox.ts';

const ooxml = 'http://schemas.openxmlformats.org';
export const namespaces = Object.entries({
  w: `${ooxml}/wordprocessingml/2006/main`,
  p: `${ooxml}/presentationml/2006/main`,
  a: `${ooxml}/drawingml/2006/main`,
  c: `${ooxml}/drawingml/2006/chart`,
  m: `${ooxml}/officeDocument/2006/math`,
  r: `${ooxml}/officeDocument/2006/relationships`,
  mc: `${ooxml}/markup-compatibility/2006`,
  wp: `${ooxml}/drawingml/2006/wordprocessingDrawing`,
  pic: `${ooxml}/drawingml/2006/picture`,
})
  .map(([prefix, address]) => `xmlns:${prefix}="${address}"`)
  .join(' ');

export function zipOf(files: Record<string, string | Buffer>, options = {}) {
  const zip = new JSZip();
  for (const [name, content] of Object.entries(files)) zip.file(name, content);
  return zip.generateAsync({ type: 'nodebuffer', compression: 'DEFLATE', ...options });
}

/** Each is `ID TYPE TARGET`. */
export function relationships(...rows: string[]) {
  const elements = rows.map((row) => {
    const [id, type, target] = row.split(' ');
    const mode = type === 'hyperlink' ? ' TargetMode="External"' : '';
    return `<Relationship Id="${id}" Type="${ooxml}/officeDocument/2006/relationships/${type}" Target="${target}"${mode}/>`;
  });
  return `<Relationships xmlns="${ooxml}/package/2006/relationships">${elements.join('')}</Relationships>`;
}

export const documentXml = (body: string) => `<w:document ${namespaces}><w:body>${body}</w:body></w:document>`;

/** `parts` are named by their types, which are also the ids of their relationships. */
export function docx(body: string, parts: Record<string, string> = {}, options = {}) {
  const related = Object.keys(parts).map((type) => `${type} ${type} ${type}.xml`);
  return zipOf(
    {
      'word/document.xml': documentXml(body),
      'word/_rels/document.xml.rels': relationships('link hyperlink https://example.org/terms', ...related),
      ...Object.fromEntries(
        Object.entries(parts).map(([type, xml]) => [`word/${type}.xml`, `<w:${type} ${namespaces}>${xml}</w:${type}>`]),
      ),
    },
    options,
  );
}

export const run = (text: string, format = '') =>
  `<w:r>${format && `<w:rPr>${format}</w:rPr>`}<w:t xml:space="preserve">${text}</w:t></w:r>`;
export const paragraph = (...content: string[]) => `<w:p>${content.join('')}</w:p>`;
export const line = (text: string, format = '') => paragraph(format && `<w:pPr>${format}</w:pPr>`, run(text));
export const cell = (content: string, format = '') => `<w:tc><w:tcPr>${format}</w:tcPr>${content}</w:tc>`;
export const table = (...rows: string[][]) =>
  `<w:tbl>${rows.map((row) => `<w:tr>${row.join('')}</w:tr>`).join('')}</w:tbl>`;
export const listed = (list: number, depth = 0) =>
  `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${list}"/></w:numPr>`;
export const level = (depth: number, format: string, pattern: string, more = '') =>
  `<w:lvl w:ilvl="${depth}"><w:start w:val="1"/><w:numFmt w:val="${format}"/>${more}<w:lvlText w:val="${pattern}"/></w:lvl>`;
export const list = (id: number, ...levels: string[]) =>
  `<w:abstractNum w:abstractNumId="${id}">${levels.join('')}</w:abstractNum><w:num w:numId="${id}"><w:abstractNumId w:val="${id}"/></w:num>`;
export const superscript = '<w:vertAlign w:val="superscript"/>';

export function field(instruction: string, result?: string, data = '') {
  const mark = (type: string, content = '') => `<w:r><w:fldChar w:fldCharType="${type}">${content}</w:fldChar></w:r>`;
  const saved = result === undefined ? '' : mark('separate') + run(result);
  return `${mark('begin', data)}<w:r><w:instrText>${instruction}</w:instrText></w:r>${saved}${mark('end')}`;
}

export function textBox(content: string) {
  const box = `<w:txbxContent>${content}</w:txbxContent>`;
  return `<w:r><mc:AlternateContent><mc:Choice><w:drawing><wp:anchor>${box}</wp:anchor></w:drawing></mc:Choice><mc:Fallback><w:pict>${box}</w:pict></mc:Fallback></mc:AlternateContent></w:r>`;
}

export function openDocument(kind: string, body: string, styles = '') {
  const declared = ['office', 'text', 'table', 'style', 'drawing', 'presentation']
    .map((name) => `xmlns:${name.replace('drawing', 'draw')}="urn:oasis:names:tc:opendocument:xmlns:${name}:1.0"`)
    .join(' ');
  return zipOf({
    'content.xml': `<office:document-content ${declared} xmlns:dc="http://purl.org/dc/elements/1.1/"><office:automatic-styles>${styles}</office:automatic-styles><office:body><office:${kind}>${body}</office:${kind}></office:body></office:document-content>`,
  });
}

export async function serve(files: Record<string, Tree[string] | Promise<Buffer>>, env = {}) {
  const box = new Sandbox(
    Object.fromEntries(await Promise.all(Object.entries(files).map(async ([name, content]) => [name, await content]))),
  );
  const client = await connect(box, { env });
  const read = async (path: string, more = {}) => {
    const { content = '', note = '' } = (await client.ok('read', { path, ...more })).data;
    return { lines: (content as string).replace(/\n$/, '').split('\n'), note: note as string };
  };
  return { box, client, read };
}

import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { zipOf } from '../support/documents.ts';
import { Sandbox } from '../support/sandbox.ts';

const sheet = (name: string, text: string) =>
  `<table:table table:name="${name}"><table:table-row><table:table-cell table:formula="of:=1+2" office:value-type="string"><text:p>${text}</text:p></table:table-cell></table:table-row></table:table>`;
const namespaces = ['office', 'table', 'text'].map(
  (name) => `xmlns:${name}="urn:oasis:names:tc:opendocument:xmlns:${name}:1.0"`,
);
const workbook = () =>
  zipOf({
    mimetype: 'application/vnd.oasis.opendocument.spreadsheet',
    'content.xml': `<office:document-content ${namespaces.join(' ')}><office:body><office:spreadsheet>${sheet('Costs', 'rent') + sheet('1', 'wages')}</office:spreadsheet></office:body></office:document-content>`,
  });

test('reads a workbook whole or by sheet, and with formulas on request', async () => {
  const client = await connect(new Sandbox({ 'a.ods': await workbook(), 'a.txt': 'a' }));
  const content = async (more: object) => (await client.ok('read', { path: 'a.ods', ...more })).data.content;
  expect(await content({})).toMatch(/^--- sheet 1 of 2: "Costs" ---\n.*rent\n--- sheet 2 of 2: "1" ---\n.*wages\n$/);
  for (const [name, text] of [
    ['costs', 'rent'],
    ['1', 'wages'],
    [2, 'wages'],
  ])
    expect(await content({ sheet: name })).toMatch(new RegExp(`^.*${text}\n$`));
  for (const mode of ['literal', 'ranked'])
    expect((await client.ok('search', { query: 'rent', mode })).text).toContain('a.ods (sheet "Costs")');
  expect(await content({ sheet: 'Costs', formulas: true })).toContain('1+2');
  expect(await client.fails('invalid_request', 'read', { path: 'a.ods', sheet: 'Sums' })).toContain('1 "Costs", 2 "1"');
  expect(await client.fails('invalid_request', 'read', { path: 'a.txt', sheet: '1' })).toContain('workbooks');
});

test('a document that is stored as text is that text as a resource', async () => {
  const text = '{\\rtf1 Hello}';
  const box = new Sandbox({ 'a.rtf': text });
  const { contents } = await (await connect(box)).mcp.readResource({ uri: pathToFileURL(box.path('a.rtf')).href });
  expect(contents[0]).toMatchObject({ text });
});

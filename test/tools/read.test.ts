import fc from 'fast-check';
import iconv from 'iconv-lite';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect, eras, type TestClient } from '../support/client.ts';
import { docxOf, pdfOf } from '../support/documents.ts';
import { given, has } from '../support/needs.ts';
import { runsOf } from '../support/runs.ts';
import { Sandbox } from '../support/sandbox.ts';

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');
const png = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

async function allPages(client: TestClient, args: object, maxBytes: number) {
  const pages = [await client.ok('read', args)];
  while (pages.at(-1)!.data.next_cursor)
    pages.push(await client.ok('read', { cursor: pages.at(-1)!.data.next_cursor }));
  for (const { text, data } of pages) {
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(maxBytes);
    expect(text.isWellFormed()).toBe(true);
    expect(text.startsWith('[cut:')).toBe(data.next_cursor !== undefined);
    expect(text.endsWith(data.content ?? '')).toBe(true);
  }
  return pages.map((page) => page.data);
}

test.each(eras)('gives text alone by default, and both forms with --structured (%s)', async (era) => {
  const box = new Sandbox({ 'src/a.ts': 'const a = 1;\n' });
  fs.utimesSync(box.path('src/a.ts'), 1e9, 1e9);
  const plain = await (await connect(box, { era, structured: false })).ok('read', { path: 'src/a.ts' });
  const both = await (await connect(box, { era })).ok('read', { path: 'src/a.ts' });
  expect(plain.data).toBeUndefined();
  expect(plain.text).toBe(
    `==> src/a.ts (lines 1-1, the end; 13 B; version ${both.data.metadata.version})\nconst a = 1;\n`,
  );
  expect(both.text).toBe(plain.text);
  expect(both.data).toMatchObject({
    path: box.path('src/a.ts'),
    content: 'const a = 1;\n',
    metadata: {
      mime_type: 'text/typescript',
      size: 13,
      encoding: 'utf-8',
      last_modified: '2001-09-09T01:46:40.000Z',
    },
  });
});

test('reads ranges and tails, of small and large files', async () => {
  const box = new Sandbox({
    small: numbered(10),
    large: numbered(200_000),
    open: 'a\nb\nc',
    empty: '',
    ...given('any name', { 'odd:2': 'named so' }),
    odd: 'x\ny\n',
  });
  const client = await connect(box);
  const content = async (args: object) => (await client.ok('read', args)).data.content;
  expect(await content({ path: 'small:3-4' })).toBe('line 3\nline 4\n');
  expect(await content({ path: 'small:9-' })).toBe('line 9\nline 10\n');
  expect(await content({ path: 'small', offset: 10, limit: 5 })).toBe('line 10\n');
  expect(await content({ path: 'small', offset: -99 })).toBe(numbered(10));
  expect(await content({ path: 'open', offset: -2, line_numbers: true })).toBe('2\tb\n3\tc');
  expect(await content({ path: 'large', offset: -1 })).toBe('line 200000\n');
  expect(await content({ path: 'large', offset: -1, line_numbers: true })).toBe('200000\tline 200000\n');
  for (const line of [150_000, 150_001, 7]) expect(await content({ path: `large:${line}` })).toBe(`line ${line}\n`);
  expect(await content({ path: 'empty' })).toBe('');
  // On Windows such a name means a stream.
  if (has('any name')) expect(await content({ path: 'odd:2' })).toBe('named so');
  expect(await client.fails('invalid_request', 'read', { path: 'small:11-12' })).toContain('has 10 lines');
  expect(await client.fails('invalid_request', 'read', { path: 'small:5-2' })).toContain('ends before it starts');
});

test('pages join up to the file, whatever its text, encoding and line endings', async () => {
  const box = new Sandbox();
  const client = await connect(box, { args: ['--max-reply-bytes', '2000'] });
  const piece = fc.oneof(
    fc.constantFrom('\n', '\r\n', 'a', '日本語', 'ソ\\', '\u0a0a'),
    fc.constantFrom('x', '😀', '語', 'é').map((each) => each.repeat(700)),
  );
  const encodings = fc.constantFrom('utf-8', 'utf-8 bom', 'utf-16le', 'utf-16be', 'utf-32le', 'gb18030', 'base64');
  await fc.assert(
    fc.asyncProperty(
      fc.array(piece, { maxLength: 14 }),
      encodings,
      fc.option(fc.integer({ min: 1, max: 4 })),
      async (pieces, form, limit) => {
        const text = pieces.join('');
        const named = ['gb18030', 'base64'].includes(form);
        const bytes = iconv.encode(text, form === 'base64' ? 'utf-8' : form.replace(' bom', ''), {
          addBOM: !named && form !== 'utf-8',
        });
        box.write({ file: bytes });
        const pages = await allPages(
          client,
          { path: 'file', encoding: named ? form : null, limit: form === 'base64' ? null : limit },
          2000,
        );
        expect(pages.map((page) => page.content).join('')).toBe(form === 'base64' ? bytes.toString('base64') : text);
      },
    ),
    { seed: 1, numRuns: runsOf(80) },
  );
});

test('a cursor stops at the end of its range, fails once the file has changed, and is of no use to another client', async () => {
  const box = new Sandbox({ log: numbered(1000) });
  const client = await connect(box, { args: ['--max-reply-bytes', '2000'] });
  const pages = await allPages(client, { path: 'log:1-500' }, 2000);
  expect(pages.map((page) => page.content).join('')).toBe(numbered(500));
  const cursor = pages[0].next_cursor;
  await (
    await connect(box, { args: ['--read-only', '--read', box.home] })
  ).fails('invalid_request', 'read', { cursor });
  expect(await client.fails('invalid_request', 'read', { cursor, path: 'other' })).toContain('another `path`');
  box.write({ log: numbered(1000).replace('line 9', 'LINE 9') });
  await client.fails('conflict', 'read', { cursor });
});

test('several files share the budget, and one failure spoils no other', async () => {
  const box = new Sandbox({ a: numbered(5000), b: 'short\n', c: numbered(5000), '.env': 'SECRET' });
  const client = await connect(box);
  const pages = await allPages(client, { paths: ['a', 'b', 'missing', '.env', 'c'] }, 32_000);
  const [a, b, missing, secret, c] = pages[0].files;
  expect([b.content, missing.error.code, secret.error.code]).toEqual([
    'short\n',
    'file_not_found',
    'permission_denied',
  ]);
  for (const { content } of [a, c]) expect(content.length).toBeGreaterThan(14_000);
  const ofC = pages.flatMap((page) => page.files).filter((file) => file.path === box.path('c'));
  expect(ofC.map((file) => file.content).join('')).toBe(numbered(5000));
});

test('guesses no encoding, and reads the one that is named', async () => {
  const texts = { shift_jis: 'ソフト表\n', 'euc-kr': '안녕하세요\n', 'windows-1252': 'café €\n' };
  const box = new Sandbox(
    Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, iconv.encode(text, name)])),
  );
  const client = await connect(box);
  for (const [name, text] of Object.entries(texts)) {
    expect((await client.ok('read', { path: name })).text).toMatch(/not UTF-8.*`encoding`/);
    expect((await client.ok('read', { path: name, encoding: name })).data.content).toBe(text);
  }
  await client.fails('invalid_request', 'read', { path: 'euc-kr', encoding: 'klingon' });
});

test('the version follows the content, even when size and time do not', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  for (const size of [10, 2_000_000]) {
    const versions = new Set();
    for (const letter of 'abc') {
      box.write({ file: letter.repeat(size) });
      fs.utimesSync(box.path('file'), 1, 1);
      versions.add((await client.ok('read', { path: 'file' })).data.metadata.version);
      // A large file's version rests on its ctime, which has the kernel's tick.
      await new Promise((resolve) => setTimeout(resolve, 15));
    }
    expect(versions.size).toBe(3);
  }
});

test('gives images and audio as such, and describes other binaries', async () => {
  const wav = Buffer.from('RIFF\0\0\0\0WAVEfmt ');
  const box = new Sandbox({
    'misnamed.jpg': png,
    'a.wav': wav,
    'a.bin': Buffer.from('PK\0\0'),
    'huge.wav': Buffer.concat([wav, Buffer.alloc(4e6)]),
  });
  const client = await connect(box);
  expect((await client.ok('read', { path: 'misnamed.jpg' })).result.content[1]).toEqual({
    type: 'image',
    mimeType: 'image/png',
    data: png.toString('base64'),
  });
  expect((await client.ok('read', { path: 'a.wav' })).result.content[1]).toMatchObject({
    type: 'audio',
    data: wav.toString('base64'),
  });
  expect((await client.ok('read', { path: 'a.bin' })).text).toMatch(/application\/octet-stream; 4 B.*binary/);
  const huge = await client.ok('read', { path: 'huge.wav' });
  expect([huge.result.content.length, huge.text]).toEqual([1, expect.stringContaining('Not played')]);
});

test('takes the text from PDF and DOCX files', async () => {
  const cell = (text: string) => `<w:tc><w:p><w:r><w:t>${text}</w:t></w:r></w:p></w:tc>`;
  const box = new Sandbox({
    'a.pdf': pdfOf(['First page', '', 'Third page']),
    'scan.pdf': pdfOf(['']),
    'jp.pdf': pdfOf(['日本語'], { japanese: true }),
    'broken.pdf': '%PDF-1.4\nnothing more',
    'a.docx': await docxOf(
      `<w:p><w:r><w:t>Größe</w:t></w:r></w:p><w:tbl><w:tr>${cell('a')}${cell('b')}</w:tr></w:tbl>`,
    ),
    'broken.docx': Buffer.from('PK\0\0'),
  });
  const client = await connect(box);
  expect((await client.ok('read', { path: 'a.pdf', pages: '3' })).data).toMatchObject({
    content: 'Third page\n',
    note: 'Page 3 of 3.',
  });
  expect((await client.ok('read', { path: 'a.pdf' })).text).toMatch(/No text on page 2.*First page.*Third page/s);
  expect((await client.ok('read', { path: 'scan.pdf' })).text).toMatch(/No text: .*scan/);
  expect((await client.ok('read', { path: 'jp.pdf' })).data.content).toContain('日本語');
  expect(await client.fails('invalid_request', 'read', { path: 'a.pdf', pages: '4' })).toContain('has 3 pages');
  expect((await client.ok('read', { path: 'a.docx' })).data.content).toBe('Größe\n| a | b |\n');
  for (const path of ['broken.pdf', 'broken.docx'])
    expect(await client.fails('operation_not_supported', 'read', { path })).toContain('damaged');
});

test('refuses a folder and a FIFO without waiting', async () => {
  const box = new Sandbox({ 'folder/': '' });
  const client = await connect(box);
  expect(await client.fails('invalid_request', 'read', { path: 'folder' })).toContain('Use list');
  if (!has('FIFOs')) return;
  execFileSync('mkfifo', [box.path('fifo')]);
  await client.fails('operation_not_supported', 'read', { path: 'fifo' });
  await client.fails('operation_not_supported', 'write', { path: 'fifo', content: 'x', overwrite: true });
});

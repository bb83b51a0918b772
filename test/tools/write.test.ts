import iconv from 'iconv-lite';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

test('creates a file and its parents, and replaces one only when told to', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  const { data } = await client.ok('write', { path: 'new/a/b.txt', content: 'é\n' });
  expect(data).toMatchObject({ path: box.path('new/a/b.txt'), bytes_written: 3, created: true });
  expect(data.version).toBe((await client.ok('read', { path: 'new/a/b.txt' })).data.metadata.version);
  await client.fails('already_exists', 'write', { path: 'new/a/b.txt', content: 'lost' });
  expect(box.read('new/a/b.txt')).toBe('é\n');
  await client.ok('write', { path: 'new/a/b.txt', content: '', overwrite: true });
  expect(box.read('new/a/b.txt')).toBe('');
  expect(Object.keys(box.snapshot())).toEqual(['new/', 'new/a/', 'new/a/b.txt']);
  await client.fails('invalid_request', 'write', { path: 'new/a', content: 'x', overwrite: true });
  await client.fails('invalid_request', 'write', { path: 'new/a/b.txt/c', content: 'x' });
});

test.each([10, 2_000_000])('expected_version guards a file of %i bytes', async (size) => {
  const box = new Sandbox({ file: 'a'.repeat(size) });
  const client = await connect(box);
  const first = (await client.ok('read', { path: 'file' })).data.metadata.version;
  const second = (await client.ok('write', { path: 'file', content: 'b', append: true, expected_version: first })).data
    .version;
  await client.fails('conflict', 'write', { path: 'file', content: 'stale', expected_version: first });
  await client.fails('conflict', 'edit', { path: 'file', old_text: 'b', new_text: 'c', expected_version: first });
  await client.fails('conflict', 'write', { path: 'missing', content: 'stale', expected_version: first });
  expect(box.read('file')).toBe(`${'a'.repeat(size)}b`);
  await client.ok('write', { path: 'file', content: 'fresh', expected_version: second });
  expect(box.read('file')).toBe('fresh');
});

test('writes the named encoding, and refuses what it cannot hold', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  await client.ok('write', { path: 'sjis', content: 'ソ', encoding: 'Shift_JIS' });
  await client.ok('write', { path: 'wide', content: 'é', encoding: 'utf-16le' });
  await client.ok('write', { path: 'bytes', content: 'AP8\nA', encoding: 'base64' });
  expect(['sjis', 'wide', 'bytes'].map((name) => box.bytes(name).toString('hex'))).toEqual([
    '835c',
    'fffee900',
    '00ff00',
  ]);
  expect(
    await client.fails('invalid_request', 'write', { path: 'no', content: 'a日', encoding: 'windows-1252' }),
  ).toContain('U+65E5');
  await client.fails('invalid_request', 'write', { path: 'no', content: 'not base64!', encoding: 'base64' });
  await client.fails('invalid_request', 'write', { path: 'no', content: 'half \ud83d' });
  expect(box.exists('no')).toBe(false);
});

test("appending and rewriting keep a file's byte order mark, and appending its line endings", async () => {
  const wide = (text: string) => iconv.encode(text, 'utf-16be', { addBOM: true });
  const box = new Sandbox({ wide: wide('a\r\n'), marked: '\ufeffa', latin: Buffer.from('caf\xe9', 'latin1') });
  const client = await connect(box);
  await client.ok('write', { path: 'wide', content: 'é\n', append: true });
  await client.ok('write', { path: 'marked', content: 'b', overwrite: true, encoding: 'UTF8' });
  expect([box.bytes('wide'), box.read('marked')]).toEqual([wide('a\r\né\r\n'), '\ufeffb']);
  expect(await client.fails('invalid_request', 'write', { path: 'latin', content: 'é', append: true })).toContain(
    '`encoding`',
  );
  await client.ok('write', { path: 'latin', content: 'é', append: true, encoding: 'latin1' });
  expect(box.bytes('latin').toString('latin1')).toBe('caféé');
});

test('keeps mode and owner, and refuses a file with no write bit', async () => {
  const box = new Sandbox({ script: 'a', private: 'a', locked: 'a' });
  for (const [name, mode] of Object.entries({ script: 0o755, private: 0o600, locked: 0o444 }))
    fs.chmodSync(box.path(name), mode);
  if (process.getuid?.() === 0) fs.chownSync(box.path('script'), 1234, 5678);
  const { uid, gid } = fs.statSync(box.path('script'));
  const client = await connect(box);
  await client.ok('edit', { path: 'script', old_text: 'a', new_text: 'b' });
  await client.ok('write', { path: 'private', content: 'b', overwrite: true });
  expect(await client.fails('permission_denied', 'edit', { path: 'locked', old_text: 'a', new_text: 'b' })).toContain(
    'read-only',
  );
  await client.fails('permission_denied', 'write', { path: 'locked', content: 'b', overwrite: true });
  expect(box.snapshot()).toEqual({ script: '755 b', private: '600 b', locked: '444 a' });
  expect(fs.statSync(box.path('script'))).toMatchObject({ uid, gid });
});

test('does not write through a hard link, and says that it broke it', async () => {
  const box = new Sandbox({ '../outside': 'a' });
  fs.linkSync(box.path('../outside'), box.path('inside'));
  const { text } = await (await connect(box)).ok('edit', { path: 'inside', old_text: 'a', new_text: 'b' });
  expect(text).toMatch(/hard link.*broken/);
  expect([box.read('inside'), box.read('../outside')]).toEqual(['b', 'a']);
});

test('text never takes the place of a document or a binary file, unless its encoding is named', async () => {
  const zip = Buffer.from('PK\x03\x04\0\0binary', 'latin1');
  const box = new Sandbox({ 'a.docx': zip, blob: zip });
  const client = await connect(box);
  const before = box.snapshot();
  for (const path of ['a.docx', 'new.docx', 'new.XLSX', 'new.pdf', 'blob'])
    for (const how of ['overwrite', 'append'])
      expect(await client.fails('operation_not_supported', 'write', { path, content: 'text', [how]: true })).toContain(
        'base64',
      );
  expect(
    await client.fails('operation_not_supported', 'edit', { path: 'a.docx', old_text: 'a', new_text: 'b' }),
  ).toContain('damaged');
  expect(box.snapshot()).toEqual(before);
  await client.ok('write', { path: 'new.docx', content: zip.toString('base64'), encoding: 'base64' });
  await client.ok('write', { path: 'blob', content: 'text', overwrite: true, encoding: 'utf-8' });
  expect([box.bytes('new.docx'), box.read('blob')]).toEqual([zip, 'text']);
});

test('an overwrite keeps line endings and a legacy encoding', async () => {
  const box = new Sandbox({
    crlf: 'a\r\nb\r\n',
    cr: 'a\rb\r',
    typed: 'a\r\n',
    legacy: Buffer.from('café\r\n', 'latin1'),
  });
  const client = await connect(box);
  for (const path of ['crlf', 'cr']) await client.ok('write', { path, content: '1\n2\n', overwrite: true });
  await client.ok('write', { path: 'typed', content: '1\r\n2\n', overwrite: true });
  expect(['crlf', 'cr', 'typed'].map((name) => box.read(name))).toEqual(['1\r\n2\r\n', '1\r2\r', '1\r\n2\n']);
  const request = { path: 'legacy', content: 'thé\n', overwrite: true };
  expect(await client.fails('invalid_request', 'write', request)).toContain('`encoding`');
  await client.ok('write', { ...request, encoding: 'windows-1252' });
  expect(box.bytes('legacy').toString('latin1')).toBe('thé\r\n');
});

test('an edit of ASCII cannot cut a character of an encoding that is not named', async () => {
  const box = new Sandbox({ sj: Buffer.from('\x83\x5c a\\b', 'latin1') });
  const client = await connect(box);
  const edit = { edits: [{ path: 'sj', old_text: '\\', new_text: '/', replace_all: true }] };
  expect(await client.fails('invalid_request', 'edit', edit)).toContain('`encoding`');
  await client.ok('edit', { ...edit, encoding: 'shift_jis' });
  expect(box.bytes('sj').toString('latin1')).toBe('\x83\x5c a/b');
});

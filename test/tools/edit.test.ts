import { applyPatch, createPatch } from 'diff';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { runsOf } from '../support/runs.ts';
import { Sandbox } from '../support/sandbox.ts';

const latin1 = (text: string) => Buffer.from(text, 'latin1');

test('only the matched text changes, and new lines end like their neighbours', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  const cases = [
    ['a\r\nb\r\nc\r\n', 'b', 'x\ny', 'a\r\nx\r\ny\r\nc\r\n'],
    ['a\r\nb\r\nc\r\n', 'a\nb\n', 'a\n', 'a\r\nc\r\n'],
    ['a\r\nb\r\nc\r\n', '\nb', '', 'a\r\nc\r\n'],
    ['a\r\nb\nc\r\nd\n', 'a\nb\nc\n', 'a\nB\nc\n', 'a\r\nB\nc\r\nd\n'],
    ['a\r\nb\nc\r\nd\n', 'a\nb\nc\n', 'a\nnew\nb\nc\n', 'a\r\nnew\nb\nc\r\nd\n'],
    ['a\r\nb\nc\r\n', 'b', 'b\nb2', 'a\r\nb\nb2\nc\r\n'],
    ['a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['a\rb\r', 'a\nb', 'x\ny', 'x\ry\r'],
    ['a\r\nb\r\n', 'a\r\nb\r\n', 'a\nb\n', 'a\nb\n'],
    ['\ufeffa\nb', 'a', 'é', '\ufeffé\nb'],
    ['a\n', 'a', "$& $1 $$ \\n \\\\ $'", "$& $1 $$ \\n \\\\ $'\n"],
  ];
  for (const [before, old_text, new_text, after] of cases) {
    box.write({ file: before! });
    await client.ok('edit', { path: 'file', edits: [{ old_text, new_text }] });
    expect(box.read('file'), JSON.stringify([before, old_text, new_text])).toBe(after);
  }
});

test('a file keeps its encoding, and the bytes that are not text', async () => {
  const wide = (text: string, name: string) => iconv.encode(text, name, { addBOM: true });
  // In Shift_JIS the second byte of ソ is a backslash, and FA4A and 8754 are two spellings of Ⅰ.
  const sjis = (middle: string) => latin1(`\x83\x5c ${middle} \xfa\x4a\x87\x54`);
  const box = new Sandbox({
    le: wide('a\r\nb\r\n', 'utf-16le'),
    be: wide('a😀\n', 'utf-16be'),
    latin: latin1('caf\xe9\nb\n'),
    sjis: sjis('\\'),
    binary: '\0a',
  });
  const client = await connect(box);
  await client.ok('edit', {
    edits: [
      { paths: ['le', 'be'], old_text: 'a', new_text: '日\n本' },
      { path: 'latin', old_text: 'b', new_text: 'c' },
    ],
  });
  await client.ok('edit', { path: 'sjis', old_text: '\\', new_text: '表', encoding: 'shift_jis' });
  expect(await client.fails('invalid_request', 'edit', { path: 'latin', old_text: '\nc', new_text: '\né' })).toContain(
    '`encoding`',
  );
  expect(
    await client.fails('invalid_request', 'edit', {
      path: 'latin',
      old_text: 'é',
      new_text: '日',
      encoding: 'windows-1252',
    }),
  ).toContain('cannot hold');
  await client.fails('operation_not_supported', 'edit', { path: 'binary', old_text: 'a', new_text: 'b' });
  expect(['le', 'be', 'latin', 'sjis'].map((name) => box.bytes(name))).toEqual([
    wide('日\r\n本\r\nb\r\n', 'utf-16le'),
    wide('日\n本😀\n', 'utf-16be'),
    latin1('caf\xe9\nc\n'),
    sjis('\x95\x5c'),
  ]);
});

test('for any bytes around the match, an edit keeps them and undo restores all', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  const noise = fc
    .array(fc.oneof(fc.integer({ min: 1, max: 253 }), fc.constantFrom(10, 13)), { maxLength: 60 })
    .map((bytes) => Buffer.from(bytes));
  await fc.assert(
    fc.asyncProperty(noise, noise, fc.constantFrom('\n', '\r\n'), async (head, tail, ending) => {
      const original = Buffer.concat([head, Buffer.from(`<old${ending}text>`), tail]);
      box.write({ file: original });
      const { data } = await client.ok('edit', {
        path: 'file',
        old_text: '<old\ntext>',
        new_text: '<one\ntwo\nthree>',
      });
      expect(box.bytes('file')).toEqual(Buffer.concat([head, Buffer.from(`<one${ending}two${ending}three>`), tail]));
      await client.ok('undo', { undo_id: data.undo_id });
      expect(box.bytes('file')).toEqual(original);
    }),
    { seed: 2, numRuns: runsOf(100) },
  );
});

test('never guesses between matches, or at a near one', async () => {
  const source = 'function total(items) {\n\tlet sum = 0;\n\treturn sum;\n}\nconst note = “aaa”;\n';
  const box = new Sandbox({ file: source });
  const client = await connect(box);
  const refusal = (old_text: string) =>
    client.fails('invalid_request', 'edit', { path: 'file', old_text, new_text: 'x' });
  expect(await refusal('sum')).toContain('2 times, on lines 2, 3');
  expect(await refusal('aa')).toContain('2 times');
  expect(await refusal('  let sum = 0;\n  return sum;')).toMatch(
    /only in indentation, first on line 2:\n {2}file: "\\tlet sum = 0;"\n {2}sent: " {2}let sum = 0;"/,
  );
  expect(await refusal('note = "aaa"')).toMatch(/look alike.*line 5/);
  expect(await refusal('function total(items) {\n\tlet sum = 1;')).toMatch(/differs, first on line 2/);
  expect(await refusal('unrelated words')).toContain('Nothing in the file is like it');
  expect(await refusal('')).toContain('Use write');
  expect(box.read('file')).toBe(source);
});

test('a character that only looks like the one sent is named', async () => {
  const box = new Sandbox({ file: 'const price = 5\u00a0kg;\nlet to\u200btal = 1;\nuser.n\u0430me = cafe\u0301;\n' });
  const client = await connect(box);
  const refusal = (old_text: string) =>
    client.fails('invalid_request', 'edit', { path: 'file', old_text, new_text: 'x' });
  expect(await refusal('5 kg')).toContain('has U+00A0 (no-break space), and you sent U+0020 (space)');
  expect(await refusal('const\u00a0price')).toContain('has U+0020 (space), and you sent U+00A0');
  expect(await refusal('let total = 1')).toMatch(/cannot be seen[^]*has U\+200B/);
  expect(await refusal('user.name = ')).toContain('has U+0430, and you sent U+0061');
  expect(await refusal('= caf\u00e9')).toContain('has U+0065 U+0301, and you sent U+00E9');
});

test('edits apply in order, to all files or to none, and a dry run writes nothing', async () => {
  const box = new Sandbox({ a: 'id idle größeid id\n', b: 'id\n', link: { link: 'b' } });
  const client = await connect(box);
  const before = box.snapshot();
  const edits = [
    { paths: ['a', 'b'], old_text: 'id', new_text: 'key', replace_all: true, whole_word: true },
    { path: 'link', old_text: 'key', new_text: 'key2' },
  ];
  expect(
    await client.fails('invalid_request', 'edit', {
      edits: [...edits, { path: 'b', old_text: 'absent', new_text: '' }],
    }),
  ).toContain('edits[2]');
  const dry = await client.ok('edit', { edits, dry_run: true });
  expect(box.snapshot()).toEqual(before);
  const { data } = await client.ok('edit', { edits });
  expect(data.diff).toBe(
    '--- a\n+++ a\n@@ -1,1 +1,1 @@\n-id idle größeid id\n+key idle größeid key\n--- b\n+++ b\n@@ -1,1 +1,1 @@\n-id\n+key2\n',
  );
  expect([dry.data.diff, dry.data.undo_id]).toEqual([data.diff, undefined]);
  expect(data.files.map((file: any) => file.replacements)).toEqual([2, 2]);
  expect(box.snapshot()).toMatchObject({
    a: expect.stringContaining('key idle'),
    b: expect.stringContaining('key2'),
    link: '-> b',
  });
});

test('the diff stays short for a long line or many changes', async () => {
  const box = new Sandbox({
    long: `${'x'.repeat(500_000)}needle${'y'.repeat(500_000)}`,
    many: 'some old line\nkept\n'.repeat(900),
  });
  const client = await connect(box);
  const long = await client.ok('edit', { path: 'long', old_text: 'needle', new_text: 'thread' });
  expect(long.text).toMatch(/-…x+needley+…/);
  expect(long.text.length).toBeLessThan(1000);
  const many = await client.ok('edit', { path: 'many', old_text: 'old', new_text: 'new', replace_all: true });
  expect(many.text).toMatch(/^\[cut: .*every edit was made/);
  expect(box.read('many')).toBe('some new line\nkept\n'.repeat(900));
});

test('applies what git diff prints: changes, new files and deletions', async () => {
  const box = new Sandbox({
    'é dit.txt': '\ufeff1\r\n2\r\n3\r\n',
    gone: 'x\n',
    open: 'a\nb',
    endings: 'a\r\n',
  }).commitAll();
  box.write({ 'é dit.txt': '\ufeff1\r\ntwo\r\n3\r\n', 'sub/new': 'n\n', open: 'a\nb\nc\n', blank: '', endings: 'a\n' });
  box.git('rm', 'gone');
  box.git('add', '--all');
  const patch = box.git('diff', '--cached', '--no-renames');
  box.git('stash');
  const client = await connect(box);
  const { data } = await client.ok('edit', { patch });
  box.git('add', '--all');
  expect(box.git('diff', '--cached', '--no-renames')).toBe(patch);
  await client.ok('undo', { undo_id: data.undo_id });
  box.git('reset');
  expect([box.git('status', '--short'), box.exists('sub')]).toEqual(['', false]);
});

test('any diff of two texts turns the one into the other, and so does the diff in the reply', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  const text = fc
    .array(fc.constantFrom('a\n', 'b\n', '\n', '-- c\n', '++ d\n', '@@\n', 'e'), { maxLength: 12 })
    .map((lines) => lines.join(''));
  await fc.assert(
    fc.asyncProperty(text, text, fc.integer({ min: 0, max: 3 }), async (before, after, context) => {
      fc.pre(before !== after);
      box.write({ file: before });
      const { data } = await client.ok('edit', { patch: createPatch('file', before, after, '', '', { context }) });
      expect(box.read('file')).toBe(after);
      expect(applyPatch(before, data.diff)).toBe(after);
    }),
    { seed: 3, numRuns: runsOf(150) },
  );
});

test('a hunk follows the drift of the one before, and no changed line is dropped', async () => {
  const box = new Sandbox({ file: 'new\nnew\nhead\nx\nend\nx\nend\n' });
  const client = await connect(box);
  await client.ok('edit', { path: 'file', patch: '@@ -1 +1 @@\n-head\n+HEAD\n@@ -4,2 +4,2 @@\n-x\n+second\n end\n' });
  for (const gap of ['', '...'])
    await client.fails('invalid_request', 'edit', {
      path: 'file',
      patch: `@@ -3 +3 @@\n-HEAD\n+top\n${gap}\n-second\n+2\n`,
    });
  expect(box.read('file')).toBe('new\nnew\nHEAD\nx\nend\nsecond\nend\n');
});

test('a damaged patch applies whole or is refused with its cause', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  const patch = '--- a/file\n+++ b/file\n@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n';
  box.write({ file: 'top\na\r\nb\r\nc\r\n' });
  await client.ok('edit', { patch: patch.replaceAll('\n', '\r\n') });
  expect(box.read('file')).toBe('top\na\r\nB\r\nc\r\n');
  expect(await client.fails('invalid_request', 'edit', { patch })).toContain('hunk 1');
  await client.fails('operation_not_supported', 'edit', { path: 'file', patch: '@@ -1 +1 @@\n-top\n+\ufefftop\n' });
  await client.fails('permission_denied', 'edit', { patch: patch.replaceAll('/file', '/../outside') });
  await fc.assert(
    fc.asyncProperty(
      fc.nat(patch.length),
      fc.nat(6),
      fc.constantFrom('', '\n', '@@', '-', '9', '\\', '\0'),
      async (at, cut, inserted) => {
        box.write({ file: 'a\nb\nc\n' });
        const { error } = await client.call('edit', { patch: patch.slice(0, at) + inserted + patch.slice(at + cut) });
        expect(error?.code).not.toBe('server_error');
        if (error) expect(box.read('file')).toBe('a\nb\nc\n');
      },
    ),
    { seed: 4, numRuns: runsOf(200) },
  );
});

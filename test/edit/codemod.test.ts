import { rgPath } from '@vscode/ripgrep';
import iconv from 'iconv-lite';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

const latin1 = (text: string) => Buffer.from(text, 'latin1');
const all = { regex: true, replace_all: true };

test('a regex replaces what ripgrep replaces', async () => {
  const text = 'größe = f(1, 2)  \n\n  ΣΊΣ f(a, b) f()\nx٣y 😀 foo_bar foo\n\tend  \n';
  const cases = [
    ['f\\((\\w), (\\w)\\)', 'g($2, $1)'],
    ['(?P<name>\\w+) = (?<call>f)', '${call}_$name $$'],
    ['\\s+$', ''],
    ['^', '// '],
    ['[^a]+', '<$0>'],
    ['(?i)σίσ|GRÖ', '!'],
    ['f\\((\\d)?(.*?)\\)', '[${1}|${2}]'],
    ['\\d|\\p{Emoji_Presentation}', '#'],
    ['\\<foo\\>', 'bar'],
    ['[[:lower:]&&[^o]]{2,}', '-'],
  ] as const;
  const box = new Sandbox(Object.fromEntries(cases.map((_, index) => [`${index}.txt`, text])));
  const client = await connect(box);
  const edits = cases.map(([old_text, new_text], index) => ({ path: `${index}.txt`, old_text, new_text, ...all }));
  await client.ok('edit', { edits });
  for (const [index, [pattern, template]] of cases.entries()) {
    const args = ['--no-config', '--passthru', '-e', pattern, `--replace=${template}`, '-'];
    expect(box.read(`${index}.txt`), pattern).toBe(execFileSync(rgPath, args, { input: text, encoding: 'utf8' }));
  }
});

test('a regex keeps endings, encodings and stray bytes, and spans lines only if it says so', async () => {
  const wide = (text: string) => iconv.encode(text, 'utf-16le', { addBOM: true });
  const cases: [string | Buffer, string, string, string | Buffer][] = [
    ['\ufeffa1\r\nb2\r\n', '^(\\w)(\\d)$', '$2\n$1', '\ufeff1\r\na\r\n2\r\nb\r\n'],
    ['a(\r\n  x)\r\n', '\\(\\r?\\n\\s*(x)', '(\n$1', 'a(\r\nx)\r\n'],
    ['a\r\nb\r\n', '\\r\\n', '\n', 'a\nb\n'],
    ['a \rb \r', ' $', '', 'a\rb\r'],
    ['<\n1\n> <2>', '(?s)<(.*?)>', '[$1]', '[\n1\n] [2]'],
    ['a \n\nb', '[^\\n]\\s+', '', '\n\nb'],
    [wide('😀é1\r\n'), '(é)(\\d)', '$2$1', wide('😀1é\r\n')],
    [latin1('caf\xe9 1 \xf0\x9f 2\n'), '\\d', '$0$0', latin1('caf\xe9 11 \xf0\x9f 22\n')],
    [`${'a'.repeat(5000)}! aa`, '(a+)+$', 'b', `${'a'.repeat(5000)}! b`],
  ];
  const box = new Sandbox(Object.fromEntries(cases.map(([before], index) => [`${index}`, before])));
  box.write({ sjis: latin1('\x83\x5c\xfa\x4a \\ \x95\x5c\n'), latin: latin1('caf\xe9\n') });
  const client = await connect(box);
  await client.ok('edit', {
    edits: cases.map(([, old_text, new_text], index) => ({ path: `${index}`, old_text, new_text, ...all })),
  });
  expect(cases.map((_, index) => box.bytes(`${index}`))).toEqual(cases.map((each) => Buffer.from(each[3])));
  await client.ok('edit', { path: 'sjis', old_text: '(\\\\) (表)', new_text: '$2$1', ...all, encoding: 'shift_jis' });
  expect(box.bytes('sjis')).toEqual(latin1('\x83\x5c\xfa\x4a \x95\x5c\\\n'));
  const whole = { path: 'latin', old_text: '.+', new_text: '[$0]', ...all };
  expect(await client.fails('invalid_request', 'edit', whole)).toContain('`encoding`');
  await client.ok('edit', { ...whole, encoding: 'windows-1252' });
  expect(box.bytes('latin')).toEqual(latin1('[caf\xe9]\n'));
});

test('a slip in a regex or its template is refused', async () => {
  const box = new Sandbox({ a: 'x1 x2\n' });
  const client = await connect(box);
  const refusal = (old_text: string, new_text: string, where: object = { path: 'a' }) =>
    client.fails('invalid_request', 'edit', { ...where, old_text, new_text, regex: true });
  expect(await refusal('(?<=x)1', '', { glob: '*' })).toMatch(/not a valid regex: look-around.*drop `regex`/);
  expect(await refusal('x(1)', '$user')).toContain('Write $$');
  expect(await refusal('x(1)', '\\1')).toContain('written $1');
  expect(await refusal('x\\d', '')).toContain('matches 2 times');
  expect(box.read('a')).toBe('x1 x2\n');
});

test('a glob edits what search would find, in order, says what it skips, and is one undo', async () => {
  const box = new Sandbox({
    '.gitignore': 'dist/\n',
    'a.ts': 'old(1)\n',
    'deep/b.ts': 'old(2) old(3)\n',
    'deep/b.test.ts': 'old(4)\n',
    'vendor/c.ts': 'old(5)\n',
    'none.ts': 'older\n',
    'dist/d.ts': 'old(6)\n',
    'locked/e.ts': 'old(7)\n',
    'locked/f.ts': 'nothing\n',
    'hidden/g.ts': 'old(8)\n',
    'frozen.ts': 'old(9)\n',
  }).commitAll();
  fs.chmodSync(box.path('frozen.ts'), 0o444);
  const file = box.permissions({ c: { read: ['**'], write: ['*.ts', 'deep/**', 'vendor/**'], deny: ['hidden/**'] } });
  const client = await connect(box, { args: ['--permissions', file, '--client', 'c'] });
  const before = box.snapshot();
  const files = { glob: '*.ts', exclude: ['*.test.ts', 'vendor'], replace_all: true };
  const edits = [
    { ...files, old_text: 'old(', new_text: 'fresh(' },
    { ...files, old_text: 'fresh\\((\\d)\\)', new_text: 'fresh([$1])', regex: true },
  ];
  const dry = await client.ok('edit', { edits, dry_run: true });
  expect(box.snapshot()).toEqual(before);
  const { text, data } = await client.ok('edit', { edits });
  expect(data.diff).toBe(dry.data.diff);
  expect(box.git('--no-optional-locks', 'status', '--short')).toBe(' M a.ts\n M deep/b.ts\n');
  expect(box.read('deep/b.ts')).toBe('fresh([2]) fresh([3])\n');
  expect(text).toMatch(/1 file that you may not write, such as locked.e\.ts/);
  expect(text).toMatch(/no write bit, such as frozen\.ts[^]*git ignores, such as dist/);
  expect(text).not.toContain('hidden');
  await client.ok('undo', { undo_id: data.undo_id });
  expect(box.snapshot()).toEqual(before);

  const refusal = (edit: object) =>
    client.fails('invalid_request', 'edit', { old_text: 'old(', new_text: '', ...edit });
  expect(await refusal({ glob: '*.py' })).toContain('matches no file');
  expect(await refusal({ glob: '*.ts', old_text: 'absent' })).toContain("none of the glob's files");
  expect(await refusal({ glob: '*.ts' })).toMatch(/b\.ts, edits\[0\]: old_text matches 2 times/);
  await client.ok('edit', { cwd: 'deep', glob: '*.test.ts', old_text: 'old(4)\n', new_text: 'new\n' });
  expect(box.git('diff', '--name-only')).toBe('deep/b.test.ts\n');
});

test('a glob over files in several encodings gives none of them a second', async () => {
  const box = new Sandbox({ 'old.txt': latin1('caf\xe9\n'), 'new.txt': 'café\n', 'bin.txt': '\0café' });
  const client = await connect(box);
  const edit = { glob: '*.txt', old_text: 'café', new_text: 'thé' };
  expect((await client.ok('edit', { ...edit, dry_run: true })).text).toMatch(/not UTF-8, such as old\.txt/);
  await client.ok('edit', { ...edit, encoding: 'windows-1252' });
  expect([box.bytes('old.txt'), box.read('new.txt'), box.read('bin.txt')]).toEqual([
    latin1('th\xe9\n'),
    'thé\n',
    '\0café',
  ]);
});

test('the replies for many files stay short, with an index as without', async () => {
  const names = Array.from({ length: 300 }, (_, index) => `src/part${index % 12}/file${index}.go`);
  const box = new Sandbox(Object.fromEntries(names.map((name, index) => [name, `// top\nlegacyCall(${index})\n`])));
  const client = await connect(box);
  const edit = { glob: '*.go', old_text: 'legacyCall\\((\\d+)\\)', new_text: 'call(ctx, $1)', ...all };
  const dry = await client.ok('edit', { ...edit, dry_run: true });
  await client.ok('search', { query: 'legacyCall', mode: 'ranked' });
  box.write({ 'src/late.go': 'legacyCall(300)\n' });
  const { text, data } = await client.ok('edit', edit);
  expect([dry.data.total.files, data.total]).toEqual([300, { files: 301, replacements: 301 }]);
  expect(dry.text).toMatch(/Files by folder: src.part\d+ 25[^]*\+call\(ctx, \d+\)/);
  expect(dry.text.length + text.length).toBeLessThan(4000);
  expect(names.filter((name, index) => box.read(name) !== `// top\ncall(ctx, ${index})\n`)).toEqual([]);
});

test('\\A and \\z are the ends of the file', async () => {
  const box = new Sandbox({ f: 'a\nb\n' });
  const client = await connect(box);
  const edit = (old_text: string, new_text: string) => ({
    glob: 'f',
    regex: true,
    replace_all: true,
    old_text,
    new_text,
  });
  await client.ok('edit', { edits: [edit('\\A', '1\n'), edit('\\z', '2\n'), edit('(?-m)^', '0')] });
  expect(box.read('f')).toBe('01\na\nb\n2\n');
});

test('an exclusion holds at any depth with a closing slash, and as replies print it', async () => {
  const paths = ['a/sub/x', 'b/sub/x', 'b/x', 'b/pkg/node_modules/x'];
  const box = new Sandbox(Object.fromEntries(paths.map((path) => [path, 'old'])));
  const client = await connect(box);
  const exclude = ['node_modules/', 'b/sub'];
  const { data } = await client.ok('list', { path: 'b', details: true, exclude });
  expect(data.items.map(({ name, size }: any) => `${name} ${size}`)).toEqual(['pkg 0', 'x 3']);
  await client.ok('edit', { edits: [{ paths: ['a', 'b'], glob: '*', exclude, old_text: 'old', new_text: 'new' }] });
  expect(paths.map((path) => box.read(path))).toEqual(['new', 'old', 'new', 'old']);
});

test.each(['\\A', '\\z', '(?s).*'])('%s matches in an empty file, by path and by glob', async (old_text) => {
  const box = new Sandbox({ 'a.py': '', 'p/b.py': '', 'bom.py': '\ufeff', 'c.txt': '', 'd.txt': '' });
  const client = await connect(box);
  await client.ok('edit', { glob: '*.py', regex: true, old_text, new_text: '#\n' });
  await client.ok('edit', { path: 'c.txt', regex: true, old_text, new_text: '#\n' });
  const names = ['a.py', 'p/b.py', 'bom.py', 'c.txt', 'd.txt'];
  expect(names.map((name) => box.read(name))).toEqual(['#\n', '#\n', '\ufeff#\n', '#\n', '']);
});

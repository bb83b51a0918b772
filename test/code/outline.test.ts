import { expect, test } from 'vitest';
import { connect, type TestClient } from '../support/client.ts';
import { docxOf, pdfOf } from '../support/documents.ts';
import { Sandbox } from '../support/sandbox.ts';
import { utf16 } from '../search/support.ts';

const books = `import x from 'y';
/** The books. */
export class Books<T> extends Base {
  /**
   * Opens one.
   */
  @logged()
  async openLedger(
    name: string, // as typed
  ): Promise<void> {
    log('inside open');
  }
  count = (): number => {
    const local = 1;
    return local;
  };
}
export const LIMIT = 10;
`;
const booksOutline =
  '3-17 export class Books<T> extends Base\n 7-12 async openLedger(name: string): Promise<void>\n 13-16 count = (): number\n18 export const LIMIT = 10\n';

/** For each file: its text and its outline. */
const samples: Record<string, [string, string]> = {
  'a.ts': [books, booksOutline],
  'a.tsx': ['export const App = ({ a }: Props) => (\n  <b>{a}</b>\n);\n', '1-3 export const App = ({ a }: Props)\n'],
  'a.js': [
    "A.prototype.go = function (x) {\n};\ntest('goes', () => {\n});\n",
    "1-2 A.prototype.go = function (x)\n3-4 test('goes'\n",
  ],
  'a.py': [
    'class A(B):\n    @property\n    def größe(self) -> int:\n        return 1\n',
    '1-4 class A(B)\n 2-4 def größe(self) -> int\n',
  ],
  'a.go': [
    'package a\ntype S struct {\n\tx int\n}\nfunc (s *S) Run(a int) error {\n\treturn nil\n}\n',
    '2-4 type S struct\n5-7 func (s *S) Run(a int) error\n',
  ],
  'a.rs': [
    'pub struct S;\nimpl<T> Go for S<T> {\n    fn go(&self) {}\n}\n',
    '1 pub struct S\n2-4 impl<T> Go for S<T>\n 3 fn go(&self)\n',
  ],
  'A.java': [
    'class A {\n  @Override\n  public int go(int a) throws E {\n    return 1;\n  }\n}\n',
    '1-6 class A\n 2-5 public int go(int a) throws E\n',
  ],
  'a.c': [
    'struct s {\n\tint (*f)(void);\n};\nstatic int __init go(char __user *p)\n{\nout:\n\treturn 0;\n}\n',
    '1-3 struct s\n4-8 static int __init go(char __user *p)\n',
  ],
  'a.cpp': [
    'namespace n {\nclass A {\n  void go();\n};\nvoid A::go() {\n}\n}\n',
    '1-7 namespace n\n 2-4 class A\n  3 void go()\n 5-6 void A::go()\n',
  ],
  'A.cs': [
    'class A {\n  public int Size { get; }\n  void Go() => Run();\n}\n',
    '1-4 class A\n 2 public int Size\n 3 void Go()\n',
  ],
  'a.rb': ['module M\n  def self.ok?(a)\n    true\n  end\nend\n', '1-5 module M\n 2-4 def self.ok?(a)\n'],
  'a.php': [
    '<?php\nclass A {\n  public function go($a): int {\n  }\n}\n',
    '2-5 class A\n 3-4 public function go($a): int\n',
  ],
  deploy: ['#!/usr/bin/env bash\ngo() {\n  true\n}\n', '2-4 go()\n'],
  'a.md': ['---\ntitle: x\n---\n# One\n```sh\n# no\n```\nTwo\n---\n# Three\n', '4-9 # One\n 8-9 ## Two\n10 # Three\n'],
};

const outlineOf = async (client: TestClient, path: string) =>
  (await client.ok('read', { path, outline: true })).data.content;

test('outlines each language, however the file was saved', async () => {
  const saved = {
    'crlf.ts': `\ufeff${books.replaceAll('\n', '\r\n')}`,
    'wide.ts': utf16(books),
    'cr.ts': books.replaceAll('\n', '\r'),
  };
  const files = Object.fromEntries(Object.entries(samples).map(([name, [text]]) => [name, text]));
  const client = await connect(new Sandbox({ ...files, ...saved, 'a.csv': 'a,b\n', 'empty.py': '' }));
  for (const [name, [, outline]] of Object.entries(samples))
    expect.soft(await outlineOf(client, name), name).toBe(outline);
  for (const name of Object.keys(saved)) expect.soft(await outlineOf(client, name), name).toBe(booksOutline);
  expect((await client.ok('read', { path: 'empty.py', outline: true })).text).toContain('no definitions');
  expect(await client.fails('operation_not_supported', 'read', { path: 'a.csv', outline: true })).toContain(
    'Search it',
  );
});

test('a file with a lost brace still has all its definitions, and says so', async () => {
  const text =
    'class A {\n  one() {\n    if (x) {\n      go();\n  }\n  two(): number {\n    return 1;\n  }\n}\nfunction three() {\n}\n';
  const { data } = await (await connect(new Sandbox({ 'a.ts': text }))).ok('read', { path: 'a.ts', outline: true });
  expect(data.content).toBe('1-9 class A\n 2-5 one()\n 6-8 two(): number\n10-11 function three()\n');
  expect(data.note).toContain('could not read line');
});

test('outlines documents by their pages and headings', async () => {
  const sandbox = new Sandbox({ 'a.pdf': pdfOf(['First page', 'Second page']), 'a.docx': await docxOf(['Text']) });
  const client = await connect(sandbox);
  expect(await outlineOf(client, 'a.pdf')).toMatch(
    /^1-\d+ page 1 of 2: First page\n[\d-]+ page 2 of 2: Second page\n$/,
  );
  expect((await client.ok('read', { path: 'a.pdf', symbol: 'page 2' })).data.content).toMatch(/^[^F]*Second page/);
  expect((await client.ok('read', { path: 'a.docx', outline: true })).text).toContain('no definitions or headings');
});

test('`symbol` reads a definition with its comment, by any spelling', async () => {
  const twice = 'class A:\n    def run(self): pass\n\n\nclass B:\n    x = 1\n    def run(self): pass\n';
  const sandbox = new Sandbox({
    'books.ts': books,
    'b.py': twice,
    'http/a.go': samples['a.go']![0],
    'a.md': samples['a.md']![0],
  });
  const client = await connect(sandbox);
  const read = async (path: string, symbol: string) => (await client.ok('read', { path, symbol })).data;
  for (const symbol of [
    'openLedger',
    'Books.openLedger',
    'Books#openLedger',
    'books.Books::openLedger()',
    'openledger',
  ])
    expect((await read('books.ts', symbol)).content).toBe(`${books.split('\n').slice(3, 12).join('\n')}\n`);
  for (const symbol of ['Run', '(*S).Run', 'http.S.Run'])
    expect((await read('http/a.go', symbol)).lines).toEqual({ first: 5, last: 7 });
  expect((await read('a.md', '## Two')).content).toBe('Two\n---\n');
  expect((await read('b.py', 'B.run')).lines.first).toBe(7);
  expect((await read('b.py', 'run')).files.map(({ lines }: any) => lines.first)).toEqual([2, 7]);
  expect(await client.fails('invalid_request', 'read', { path: 'books.ts', symbol: 'Books.openLeger' })).toContain(
    '"Books.openLedger"?',
  );
  await client.fails('invalid_request', 'read', { path: 'books.ts', symbol: 'Other.openLedger' });
  expect(await client.fails('invalid_request', 'read', { path: '.', symbol: 'run' })).toContain('ranked');
});

test('a cut read counts the lines and points to the outline, whose pages hold each definition once', async () => {
  const names = Array.from({ length: 300 }, (_, at) => `step_${at}`);
  const sandbox = new Sandbox({ 'a.py': names.map((name) => `def ${name}(first, second):\n    pass\n`).join('') });
  const client = await connect(sandbox, { args: ['--max-reply-bytes', '2000'] });
  expect((await client.ok('read', { path: 'a.py' })).text).toMatch(/`outline`[^]*600 lines in all/);
  let all = '';
  for (let args: object | undefined = { path: 'a.py', outline: true }; args;) {
    const { text, data } = await client.ok('read', args);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(2000);
    all += data.content;
    args = data.next_cursor && { cursor: data.next_cursor };
  }
  expect(all.match(/step_\d+/g)).toEqual(names);
  expect(await outlineOf(client, 'a.py:3-5')).toBe('3-4 def step_1(first, second)\n5-6 def step_2(first, second)\n');
});

test('a path may end as compilers and links write a place', async () => {
  const client = await connect(new Sandbox({ 'a.txt': '1\n2\n3\n4\n' }));
  for (const [place, content] of [
    [':2:5', '2\n'],
    [':2:5:', '2\n'],
    ['#L2', '2\n'],
    ['#L2-L3', '2\n3\n'],
    ['#L2C1-L3C4', '2\n3\n'],
    [':3-', '3\n4\n'],
  ])
    expect((await client.ok('read', { path: `a.txt${place}` })).data.content, place).toBe(content);
});

test("a folder's outline fits one reply, has each part of it, and nothing that is denied", async () => {
  const many = Object.fromEntries(
    Array.from({ length: 60 }, (_, at) => [`app/f${at}.py`, `def made_${at}(a):\n    pass\n`]),
  );
  const sandbox = new Sandbox({
    ...many,
    'lib/books.ts': books,
    'lib/hidden.ts': 'class Marker {}\n',
    'lib/a.bin': '\0',
  });
  const permissions = sandbox.permissions({ one: { read: ['**'], deny: ['lib/hidden.ts'] } });
  const client = await connect(sandbox, { args: ['--permissions', permissions, '--max-reply-bytes', '3000'] });
  const { text } = await client.ok('read', { path: '.', outline: true });
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(3000);
  expect(text).toMatch(/ of 61 source files.* app\/ \d+/);
  expect(text).toContain('made_0');
  expect(text).toContain('openLedger');
  expect(text).not.toMatch(/hidden|Marker/);
  expect(await outlineOf(client, 'lib')).toBe(`lib/books.ts (18 lines)\n${booksOutline.replace(/^(?=.)/gm, ' ')}`);
  await client.fails('permission_denied', 'read', { path: 'lib/hidden.ts', outline: true });
});

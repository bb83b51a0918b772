import { describe, expect, test } from 'vitest';
import { wordsOf } from '../../src/tools/search/ranked/words.ts';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { allResults, filler, placesOf } from './support.ts';

const ranked = (query: string, more: object = {}) => ({ query, mode: 'ranked', ...more });

test.each([
  ['parseHTTPResponse snake_case2', ['pars', 'http', 'respons', 'snak', 'case2']],
  ['libraries library files Привет', ['librar', 'librar', 'file', 'привет']],
  ['API검색을 東京', ['api', '검색', '색을', '東京']],
])('the words of %s', (text, words) => expect(wordsOf(text)).toEqual(words));

describe('ranked', () => {
  test('does not take a return type for a definition', async () => {
    const sandbox = new Sandbox({
      'a.c': 'static struct widget\n*widget_find(int widget)\n{\n}\n',
      'b.h': 'struct widget\n{\n\tint size;\n};\n',
    });
    expect(await placesOf(await connect(sandbox), sandbox, ranked('widget', { output: 'files' }))).toEqual([
      'b.h',
      'a.c',
    ]);
  });

  test('finds a definition that comes after hundreds of assignments', async () => {
    const uses = Array.from({ length: 600 }, (_, at) => [`a/${at}.c`, '\twidget = 1;\n']);
    const sandbox = new Sandbox({ ...Object.fromEntries(uses), 'z.h': 'struct widget {\n\tint size;\n};\n' });
    expect((await placesOf(await connect(sandbox), sandbox, ranked('widget')))[0]).toBe('z.h:1');
  });

  test('puts a definition above uses, declarations, tests and vendored copies', async () => {
    const definitions = {
      'a.ts': ['loadConfig', 'export async function loadConfig(path: string) {\n}\n'],
      'b.go': ['ServeFast', 'func (s *Server) ServeFast(w Writer) {\n}\n'],
      'c.c': ['ring_push', 'static int ring_push(struct ring *r,\n\t\tint value)\n{\n}\n'],
      'd.py': ['Tokenizer', 'class Tokenizer(Base):\n    pass\n'],
      'e.rs': ['Id', 'pub struct Id {\n}\n'],
      'f.java': ['drainQueue', 'class F {\n  private void drainQueue(int most) {\n  }\n}\n'],
    };
    const sandbox = new Sandbox();
    for (const [file, [name, text]] of Object.entries(definitions)) {
      const uses = `int ${name}(void);\nif (${name}(${name})) {\n  return ${name}(1);\n}\n// function ${name} is used\n`;
      sandbox.write({
        [`src/${file}`]: text!,
        [`api/${name}.h`]: uses,
        [`a/tests/${file}`]: text!,
        [`a/vendor/${file}`]: text!,
      });
    }
    const client = await connect(sandbox);
    for (const [file, [name]] of Object.entries(definitions)) {
      const files = await placesOf(client, sandbox, ranked(name!, { output: 'files' }));
      expect(files.slice(0, 3)).toEqual([`src/${file}`, `a/tests/${file}`, `a/vendor/${file}`]);
    }
  });

  test('finds words in names and prose, across roots, with a title and a score', async () => {
    const sandbox = new Sandbox({
      ...filler(600, (at) => `the retry count is ${at}\n`),
      'src/net.ts': 'const a = 1;\n\nfunction retryFailedUploads() {\n  wait();\n}\n',
      'guide.md': `# Guide\n\nRotating keys is covered below.\n${'\nfiller\n'.repeat(60)}\n## Rotating keys\n\nRun it monthly.\n`,
      '../other/jwt.go': 'package auth\n\n// Check the JWT here.\nfunc Verify() {\n}\n',
    });
    const client = await connect(sandbox, { args: ['.', '../other'] });
    const best = async (query: string) => (await client.ok('search', ranked(query))).data.results[0];
    expect(await best('retrying a failed upload')).toEqual({
      path: sandbox.path('src/net.ts'),
      line: 3,
      title: 'retryFailedUploads',
      snippet: 'function retryFailedUploads() {\n  wait();\n}',
      score: expect.any(Number),
    });
    expect(await best('rotate key')).toMatchObject({ line: 125, title: 'Rotating keys' });
    expect(await best('jwt')).toMatchObject({ path: sandbox.path('../other/jwt.go'), line: 3, title: 'Verify' });

    sandbox.write({ 'new.txt': 'uploads that failed are retried: retrying a failed upload\n' });
    expect(await placesOf(client, sandbox, ranked('retrying a failed upload'))).toContain('new.txt:1');
  });

  test.each([
    ['데이터베이스 연결', 'ko.md'],
    ['권한을 확인', 'ko2.md'],
    ['接続を再試行', 'ja.md'],
    ['数据库 密码', 'zh.md'],
    ['猫', 'zh.md'],
    ['ПОДКЛЮЧЕНИЕ', 'ru.md'],
  ])('finds %s', async (query, file) => {
    const sandbox = new Sandbox({
      'ko.md': '데이터베이스에 연결하는 방법입니다.\n',
      'ko2.md': '파일의 권한이 맞는지 확인합니다.\n',
      'ja.md': 'サーバーへの接続に失敗したら再試行します。\n',
      'zh.md': '请勿把数据库的密码告诉小猫咪。\n',
      'ru.md': 'Подключение к серверу.\n',
    });
    expect((await placesOf(await connect(sandbox), sandbox, ranked(query)))[0]).toBe(`${file}:1`);
  });

  test('pages from best to worst without repeats', async () => {
    const client = await connect(new Sandbox(filler(25, (at) => `quota ${'filler '.repeat(at)}exceeded\n`)));
    const results = await allResults(client, ranked('quota exceeded'));
    expect(new Set(results.map(({ path }) => path)).size).toBe(25);
    expect(results.map(({ score }) => score)).toEqual(results.map(({ score }) => score).sort((a, b) => b - a));
    await client.fails('invalid_request', 'search', ranked('quota', { output: 'count' }));
  });
});

test('filename finds a path by its parts, its letters, a slip or a glob', async () => {
  const names = [
    'src/UserService.ts',
    'src/user.ts',
    'test/user.ts',
    'docs/permissions-file.md',
    'package.json',
    'cafe\u0301.txt',
  ];
  const sandbox = new Sandbox(Object.fromEntries(names.map((name) => [name, ''])));
  const client = await connect(sandbox);
  const find = (query: string) => placesOf(client, sandbox, { query, mode: 'filename' });
  expect(await find('user')).toEqual(['src/user.ts', 'test/user.ts', 'src/UserService.ts']);
  expect(await find('test user')).toEqual(['test/user.ts']);
  expect(await find('usrsvc')).toEqual(['src/UserService.ts']);
  expect(await find('pakcage.json')).toEqual(['package.json']);
  expect(await find('docs/premissions')).toEqual(['docs/permissions-file.md']);
  expect(await find('*.md')).toEqual(['docs/permissions-file.md']);
  expect(await find('café')).toEqual(['cafe\u0301.txt']);
  expect(await find('zebra')).toEqual([]);
});

test('auto tries literal, then regex, then ranked, and says which', async () => {
  const client = await connect(
    new Sandbox({ 'a.ts': 'call(a.b);\nfunction openSocket() {}\n// open the door\n', 'b.md': 'A door.\n' }),
  );
  const auto = async (query: string) => {
    const { text, data } = await client.ok('search', { query });
    return { text, mode: data.mode, line: data.results[0]?.line, related: data.related };
  };
  expect(await auto('call(a.')).toEqual({ text: 'a.ts\n1: call(a.b);', mode: 'literal', line: 1 });
  expect(await auto('open\\w+\\(')).toMatchObject({
    mode: 'regex',
    line: 2,
    text: expect.stringContaining('as a regex'),
  });
  expect(await auto('socket opening')).toMatchObject({
    mode: 'ranked',
    line: 2,
    text: expect.stringContaining('nearest passages'),
  });
  expect(await auto('openSocket(host')).toMatchObject({
    mode: 'ranked',
    text: expect.stringContaining('unclosed group'),
  });
  expect(await auto('openSocket() {}\n// open')).toMatchObject({ mode: 'literal', line: 2 });
  expect(await auto('the door')).toMatchObject({
    mode: 'literal',
    related: [{ snippet: 'A door.' }],
    text: expect.stringContaining('Best passages:'),
  });
  for (const exact of [{ output: 'files' }, { whole_word: true }])
    expect((await client.ok('search', { query: 'socketOpen', ...exact })).text).toBe('No matches.');
  expect(await auto('zebra')).toMatchObject({
    line: undefined,
    text: expect.stringContaining('no passage has its words'),
  });
});

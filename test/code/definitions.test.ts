import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { placesOf, relative, untilIndexed } from '../search/support.ts';

test('a hit is titled with the definition or heading that it lies in', async () => {
  const sandbox = new Sandbox({
    'a.c':
      'static int first(int a,\n\t\t int b)\n{\n\teach(a, b) {\n\t\thit();\n\t}\n#ifdef X\nout:\n\thit();\n}\nEXPORT(hit);\n',
    'a.md': '# Über\n```sh\n# comment\nhit\n```\n',
    'a.py': 'class A:\n    hit = 1\n    def run(\n        self,\n    ):\n        if x:\n            hit()\n',
    'a.ts':
      "class A {\n  open(\n    a: string,\n  ): void {\n    hit();\n  }\n}\ntest('it works', () => {\n  hit();\n});\n",
    'long.go': `package a\nfunc (s *S) Long() {\n${'\tstep()\n'.repeat(50_000 / 8)}\thit()\n}\n`,
    'plain.json': '{\n  "hit": 1\n}\n',
  });
  const client = await connect(sandbox);
  for (const isIndexed of [false, true]) {
    if (isIndexed) await untilIndexed(client);
    const { data, text } = await client.ok('search', { query: 'hit' });
    expect(data.results.map(({ path, title }: any) => `${relative(sandbox, path)} ${title}`)).toEqual([
      'a.c first',
      'a.c first',
      'a.c undefined',
      'a.md Über',
      'a.py A',
      'a.py run',
      'a.ts open',
      'a.ts it works',
      'long.go Long',
      'plain.json undefined',
    ]);
    expect(text).toContain('a.c\n@ first\n5: \t\thit();\n9: \thit();\n@ (top level)\n11: EXPORT(hit);');
  }
  sandbox.write({ 'long.go': sandbox.read('long.go').replace('hit()', 'farAway()') });
  await untilIndexed(client);
  for (const mode of ['literal', 'ranked'])
    expect((await client.ok('search', { query: 'farAway', mode })).data.results[0].title).toBe('Long');
});

test('a definition ranks first, however it is wrapped or qualified', async () => {
  const uses =
    'function demo(client) {\n  client.callTool(\n    1,\n  );\n  callTool(2);\n  http.ListenAndServe(a);\n  parse_args(x);\n  onDone();\n}\n';
  const sandbox = new Sandbox({
    'a/uses.ts': uses,
    'a/other.ts': 'export class Server {\n  callTool(a) {\n  }\n}\n',
    'z/client.ts':
      'export class Client {\n  async callTool<T>(\n    params: P,\n  ): Promise<T> {\n  }\n  private onDone = async (a: A) => {\n  };\n}\n',
    'a/rpc.go': 'package rpc\nfunc ListenAndServe() {\n}\n',
    'net/http/server.go':
      'package http\nfunc (s *Server) ListenAndServe() error {\n}\n\n\n\nfunc ListenAndServe(a string) error {\n}\n',
    'a/args.h': 'int parse_args(int a,\n\tint b);\n',
    'z/args.c': 'static int\nparse_args(int a,\n\tint b)\n{\n}\n',
  });
  const client = await connect(sandbox);
  const first = async (query: string) => (await placesOf(client, sandbox, { query, mode: 'ranked' }))[0];
  expect(await first('Client.callTool')).toBe('z/client.ts:2');
  expect(await first('Server#callTool()')).toBe('a/other.ts:2');
  expect(await first('onDone')).toBe('z/client.ts:6');
  expect(await first('http.ListenAndServe')).toBe('net/http/server.go:7');
  expect(await first('Server.ListenAndServe')).toBe('net/http/server.go:2');
  expect(await first('parse_args')).toBe('z/args.c:2');
  const { data } = await client.ok('search', { query: 'http.ListenAndServe' });
  expect([data.mode, data.related[0].line]).toEqual(['literal', 7]);
});

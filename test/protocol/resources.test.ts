import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { limits } from '../../src/base/limits.ts';
import { connect, eras } from '../support/client.ts';
import { inUri, Sandbox } from '../support/sandbox.ts';

const uriIn = (sandbox: Sandbox, path: string) => pathToFileURL(sandbox.path(path)).href;

describe.each(eras)('in the %s era', (era) => {
  test('the list comes in pages, shallow paths first, with only what may be read', async () => {
    const deep = Array.from({ length: 450 }, (_, index) => `a/deep/${1000 + index}`);
    const sandbox = new Sandbox({
      ...Object.fromEntries([...deep, 'z #%.txt', 'a/b', '.env', 'private/c', 'dist/d'].map((path) => [path, ''])),
      '.gitignore': 'dist',
    });
    const { mcp } = await connect(sandbox, { era, args: ['--deny', 'private'] });
    const first = await mcp.request({ method: 'resources/list' });
    expect(first.resources).toHaveLength(limits.resourcesPerPage);
    expect(first.resources[2]).toEqual({ uri: uriIn(sandbox, 'a'), name: 'a', mimeType: 'inode/directory' });
    const expected = ['.', '.gitignore', 'a', 'z #%.txt', 'a/b', 'a/deep', ...deep];
    expect((await mcp.listResources()).resources.map(({ uri }) => uri)).toEqual(
      expected.map((path) => uriIn(sandbox, path)),
    );
    await expect(mcp.listResources({ cursor: 'made-up' })).rejects.toMatchObject({ code: -32602 });
  });

  test('a resource is the whole file, as text or as a blob, or the paths in a folder', async () => {
    const png = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
    const sandbox = new Sandbox({
      'src/a b#.ts': 'let a;\r\n',
      'src/.env': '',
      'src/sub/': '',
      'image.png': png,
      'wide.txt': Buffer.from('\uFEFF한글', 'utf16le'),
      'latin.txt': Buffer.from('caf\xe9', 'latin1'),
    });
    const { mcp } = await connect(sandbox, { era });
    const read = async (path: string) => (await mcp.readResource({ uri: uriIn(sandbox, path) })).contents;
    expect(await read('src/a b#.ts')).toEqual([
      { uri: uriIn(sandbox, 'src/a b#.ts'), mimeType: 'text/typescript', text: 'let a;\r\n' },
    ]);
    expect(await read('image.png')).toMatchObject([{ mimeType: 'image/png', blob: png.toString('base64') }]);
    expect(await read('wide.txt')).toMatchObject([{ text: '한글' }]);
    expect(await read('latin.txt')).toMatchObject([{ blob: sandbox.bytes('latin.txt').toString('base64') }]);
    expect(await read('src')).toMatchObject([{ mimeType: 'inode/directory', text: 'src/a b#.ts\nsrc/sub/\n' }]);
  });

  test('a resource is bounded as it is sent, below the 10 MiB at which the official client hangs up', async () => {
    const size = 8 * 2 ** 20;
    const tree = { text: 'x'.repeat(size), quotes: '"'.repeat(size), blob: Buffer.alloc(size) };
    const sandbox = new Sandbox({ ...tree, small: Buffer.alloc(size - 2 ** 20) });
    const client = await connect(sandbox, { era });
    for (const name of ['text', 'small']) {
      const sent = JSON.stringify(await client.mcp.readResource({ uri: uriIn(sandbox, name) })).length;
      expect([sent > size, sent < 10 * 2 ** 20]).toEqual([true, true]);
    }
    for (const path of ['quotes', 'blob'] as const) {
      await expect(client.mcp.readResource({ uri: uriIn(sandbox, path) })).rejects.toThrow(/read tool.*base64/);
      const { data } = await client.ok('read', { path, encoding: 'base64' });
      expect([Buffer.from(data.content, 'base64')[0], typeof data.next_cursor]).toEqual([
        sandbox.bytes(path)[0],
        'string',
      ]);
    }
  });

  test('a resource that cannot be given is an error that says why', async () => {
    const sandbox = new Sandbox({ huge: '', '.env': 'secret', link: { link: '.env' } });
    fs.truncateSync(sandbox.path('huge'), limits.resourceBytes + 1);
    const { mcp } = await connect(sandbox, { era });
    const refusals = {
      [uriIn(sandbox, 'missing')]: 'resource_not_found',
      huge: 'resource_not_found',
      [uriIn(sandbox, 'huge')]: 'limit_exceeded',
      [uriIn(sandbox, 'link')]: 'permission_denied',
      [uriIn(sandbox, '../home/.gitconfig')]: 'permission_denied',
      'file://elsewhere/a': 'invalid_request',
    };
    for (const [uri, code] of Object.entries(refusals))
      await expect(mcp.readResource({ uri })).rejects.toMatchObject({
        code: -32602,
        message: expect.stringContaining(`${code}: `),
      });
  });

  test('the template completes readable paths, ignored ones too', async () => {
    const many = Object.fromEntries(Array.from({ length: 120 }, (_, index) => [`many/${index}`, '']));
    const sandbox = new Sandbox({
      '.gitignore': 'dist',
      'dist/Read me#1': 'found',
      'dist/real/': '',
      'dist/read.key': '-----BEGIN PRIVATE KEY-----',
      ...many,
    });
    const { mcp } = await connect(sandbox, { era });
    const { uriTemplate } = (await mcp.listResourceTemplates()).resourceTemplates[0]!;
    const complete = async (value: string) =>
      (await mcp.complete({ ref: { type: 'ref/resource', uri: uriTemplate }, argument: { name: 'path', value } }))
        .completion;

    const [root, home] = [sandbox.root, sandbox.home].map(inUri);
    expect((await complete('')).values).toEqual([`${root}/`]);
    const { values } = await complete(`${root}/dist/rea`);
    expect(values).toEqual([`${root}/dist/Read me#1`, `${root}/dist/real/`]);
    expect((await complete('dist/rea')).values).toEqual(values);
    expect(await complete('many/')).toMatchObject({ total: 120, hasMore: true, values: { length: 100 } });
    expect((await complete(`${home}/`)).values).toEqual([]);
    const uri = uriTemplate.replace('{+path}', encodeURI(values[0]!));
    expect((await mcp.readResource({ uri })).contents).toMatchObject([{ text: 'found' }]);
  });
});

test('a result may be cached only by this client, and only while a subscription would say that it is stale', async () => {
  const sandbox = new Sandbox({ a: '', b: '' });
  const { mcp } = await connect(sandbox);
  const hints = async () => {
    const results = await Promise.all([
      ...['a', 'b'].map((path) => mcp.request({ method: 'resources/read', params: { uri: uriIn(sandbox, path) } })),
      mcp.request({ method: 'resources/list' }),
    ]);
    return results.map(({ cacheScope, ttlMs }: any) => `${cacheScope} ${ttlMs}`);
  };
  expect(await hints()).toEqual(['private 0', 'private 0', 'private 0']);
  const subscription = await mcp.listen({ resourceSubscriptions: [uriIn(sandbox, 'a')], resourcesListChanged: true });
  expect(await hints()).toEqual(['private 5000', 'private 0', 'private 5000']);
  await subscription.close();
  await expect.poll(hints).toEqual(['private 0', 'private 0', 'private 0']);
});

import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { connect, eras } from '../support/client.ts';
import { inUri, Sandbox } from '../support/sandbox.ts';
import { connectWith, Inbox, sources } from './support.ts';

const uriIn = (sandbox: Sandbox, path: string) => pathToFileURL(sandbox.path(path)).href;

describe.each(Object.entries(sources))('with %s', (_, source) => {
  test('files and folders are followed, ignored and missing ones too, with no query to help', async () => {
    const sandbox = new Sandbox({
      '.gitignore': 'dist/\nvendor/',
      'src/deep/a': '',
      'dist/js/b': '',
      'vendor/lib/c': '',
      'note~': '',
    });
    const inbox = new Inbox(await connectWith(source, sandbox, { cwd: sandbox.base, args: ['root'] }));
    await inbox.subscribeToLists();
    const uris = ['src', 'src/deep/a', 'dist/js/b', 'vendor', 'not/yet/there', 'note~'].map((path) =>
      uriIn(sandbox, path),
    );
    await inbox.subscribe(...uris);
    expect(await inbox.all()).toEqual([]);

    sandbox.write({ 'src/deep/a': '1', 'dist/js/b': '1', 'vendor/lib/c': '1', 'not/yet/there': '', 'note~': '1' });
    await inbox.hears(...uris, 'resources');
    // On Windows a folder stays until its watch has ended.
    await fs.promises.rm(sandbox.root, { recursive: true, maxRetries: 10 });
    await inbox.hears(...uris, 'resources');
    sandbox.write({ 'not/yet/there': '' });
    await inbox.hears(uris[4]!);
  });
});

describe.each(eras)('in the %s era', (era) => {
  test('an update comes in the spelling that was subscribed to, until that ends', async () => {
    const sandbox = new Sandbox({
      'a b#1/한.txt': '',
      link: { link: 'a b#1/한.txt' },
      other: '',
      '../alias': { link: 'root' },
    });
    const inbox = new Inbox(await connect(sandbox, { era, args: [sandbox.path('../alias')] }), era);
    const uris = [
      uriIn(sandbox, 'a b#1/한.txt'),
      `file://localhost${inUri(sandbox.root)}/a b%231/./한.txt`,
      uriIn(sandbox, '../alias/a b#1/한.txt'),
      `${uriIn(sandbox, 'a b#1')}/`,
      uriIn(sandbox, 'link'),
    ];
    const stop = await inbox.subscribe(...uris);
    sandbox.write({ 'a b#1/한.txt': '1' });
    expect(new Set(await inbox.all())).toEqual(new Set(uris));
    sandbox.write({ other: '1' });
    expect(await inbox.all()).toEqual([]);

    await stop();
    await inbox.all();
    sandbox.write({ 'a b#1/한.txt': '2' });
    expect(await inbox.all()).toEqual([]);
  });

  test('a client hears nothing of what it cannot read', async () => {
    const sandbox = new Sandbox({ 'private/a': '', 'open/a': '' });
    const client = await connect(sandbox, { era, args: ['--deny', 'private'] });
    const inbox = new Inbox(client, era);
    const [root, denied] = [uriIn(sandbox, '.'), uriIn(sandbox, 'private/a')];
    await inbox.subscribeToLists();
    if (era === 'legacy') {
      await inbox.subscribe(root);
      await expect(inbox.subscribe(denied)).rejects.toThrow('permission_denied');
    } else {
      const { honoredFilter } = await client.mcp.listen({
        resourceSubscriptions: [root, denied, 'https://example.com/'],
      });
      expect(honoredFilter).toEqual({ resourceSubscriptions: [root] });
    }
    sandbox.write({ 'private/a': '1', 'private/b': '', '.env': '', 'open/.scopefs-tmp-1': '' });
    sandbox.git('init');
    expect(await inbox.all()).toEqual([]);
    sandbox.write({ 'open/a': '1' });
    expect(new Set(await inbox.all())).toEqual(new Set([root]));
    sandbox.write({ 'open/b': '' });
    expect(new Set(await inbox.all())).toEqual(new Set([root, 'resources']));
  });
});

test("an editor's save by rename is one update, and a burst is a few", async () => {
  const sandbox = new Sandbox({ 'a.txt': '', 'many/': '' });
  const inbox = new Inbox(await connect(sandbox));
  await inbox.subscribe(uriIn(sandbox, 'a.txt'), uriIn(sandbox, 'many'));
  sandbox.write({ 'a.txt.tmp': 'new' });
  fs.renameSync(sandbox.path('a.txt.tmp'), sandbox.path('a.txt'));
  expect(await inbox.all()).toEqual([uriIn(sandbox, 'a.txt')]);

  for (let file = 0; file < 1000; file++) fs.writeFileSync(sandbox.path(`many/${file}`), 'x');
  const { length } = await inbox.all();
  expect(length).toBeGreaterThan(0);
  expect(length).toBeLessThan(250);
});

test('a link is followed to where it leads now', async () => {
  const sandbox = new Sandbox({ 'v1/a': '', 'v2/a': '', current: { link: 'v1' }, '../outside/a': '' });
  const inbox = new Inbox(await connect(sandbox));
  const uri = uriIn(sandbox, 'current/a');
  const point = (link: string) => (
    sandbox.write({ next: { link } }),
    fs.renameSync(sandbox.path('next'), sandbox.path('current'))
  );
  await inbox.subscribe(uri);

  point('../outside');
  await inbox.all();
  sandbox.write({ '../outside/a': '1', 'v1/a': '1' });
  expect(await inbox.all()).toEqual([]);
  point('v2');
  await inbox.hears(uri);
  sandbox.write({ 'v2/a': '1' });
  await inbox.hears(uri);
});

test('in a pipe, a subscription is acknowledged, and ends with the input', () => {
  const sandbox = new Sandbox();
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const request = {
    jsonrpc: '2.0',
    id: 'listen',
    method: 'subscriptions/listen',
    params: { _meta, notifications: { resourceSubscriptions: [uriIn(sandbox, 'a')] } },
  };
  const { status, stdout } = sandbox.run([], JSON.stringify(request));
  const messages = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(messages.map(({ method, id }) => method ?? id)).toEqual([
    'notifications/subscriptions/acknowledged',
    'listen',
  ]);
  expect(status).toBe(0);
});

import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { DiskCache } from '../../src/system/disk-cache.ts';
import { connect, type ConnectOptions } from '../support/client.ts';
import { pdfOf } from '../support/documents.ts';
import { needs } from '../support/needs.ts';
import { tracingFastPaths } from '../support/preload.ts';
import { Sandbox } from '../support/sandbox.ts';
import { plainRipgrep } from './patterns.ts';
import { filler, placesOf, tracingOpens, untilIndexed, utf16 } from './support.ts';

const needle = { query: 'needle', mode: 'literal', ignore_case: false, whole_word: false } as const;
const date = new Date(2020, 0);

/** Only what has lain still for a moment is stored as known. */
const settle = () => sleep(80);

/** Enough files for a first search to sift them, in enough folders for their listings to be stored. */
const many = Object.fromEntries(
  Array.from({ length: 3300 }, (_, at) => [
    `many/${at % 110}/${at}.txt`,
    at % 500 === 0 ? 'needle\n' : `filler ${at}\n`,
  ]),
);

const byRipgrep = (sandbox: Sandbox) => plainRipgrep(sandbox.root, needle)!.map(({ file, line }) => `${file}:${line}`);

/** One search in a process of its own. */
async function first(sandbox: Sandbox, options: ConnectOptions = {}, args: object = needle) {
  const client = await connect(sandbox, options);
  const places = await placesOf(client, sandbox, args);
  await client.mcp.close();
  return places;
}

async function index(sandbox: Sandbox) {
  await settle();
  expect(sandbox.run(['call', 'search', '{"query": "indexed", "mode": "ranked"}']).status).toBe(0);
}

function storedFiles(sandbox: Sandbox) {
  return fs.readdirSync(`${sandbox.state}/cache/index`).map((name) => `${sandbox.state}/cache/index/${name}`);
}

test('a large tree is searched as by ripgrep when it is new, seen before and changed since', async () => {
  const sandbox = new Sandbox({
    ...many,
    '.gitignore': '*.log\n',
    'many/1/built.log': 'needle\n',
    'many/1/large.log': 'needle\n'.repeat(20_000),
    'many/2/tracked.log': 'hay\n',
    'many/2/quiet.log': 'hay\n',
    'many/9/key.pem': '-----BEGIN PRIVATE KEY-----\nhay\n',
    'many/9/public.pem': '-----BEGIN CERTIFICATE-----\nhay\n',
    'many/9/ünïcode.txt': 'needle\n',
    'many/3/wide.txt': utf16('needle\n'),
    'many/4/.env': 'TOKEN=hay\n',
    'many/5/.gitignore': 'hidden.txt\n',
    'many/5/hidden.txt': 'needle\n',
    'many/6/same.txt': 'haystk\n',
    'many/7/report.pdf': pdfOf(['hay']),
    'many/7/broken.pdf': '%PDF-1.4\nnothing more',
    'many/8/alias': { link: '8.txt' },
    'many/8/to-ignored': { link: '../1/built.log' },
  });
  sandbox.git('init');
  sandbox.git('add', '--force', 'many/2/tracked.log');
  fs.utimesSync(sandbox.path('many/6/same.txt'), date, date);
  const trace = tracingFastPaths(sandbox);
  const reply = async (env: Record<string, string>) => {
    const client = await connect(sandbox, { env: { ...trace.env, ...env } });
    const { text } = await client.ok('search', needle);
    await client.mcp.close();
    // Only the index knows whether any file is binary.
    return text.replace(/; any binary files/, '');
  };
  // Each of these has no state folder, and so meets a new tree.
  const unseen = { SCOPEFS_STATE_DIR: sandbox.path('.gitignore/state') };
  const plain = await reply({ ...unseen, SCOPEFS_PLAIN_PATHS: 'first-search' });
  expect(plain).toContain('2 files');
  expect(await reply(unseen)).toBe(plain);
  expect(trace.taken()).toContain('head-start');
  await index(sandbox);
  expect(await reply({})).toBe(plain);
  expect(trace.taken()).toContain('stored-sieve');

  const opens = tracingOpens(sandbox);
  expect(await first(sandbox, opens)).toEqual(byRipgrep(sandbox));
  expect(opens.take(/\.txt$/).length).toBeLessThan(50);

  sandbox.write({ 'many/6/same.txt': 'needle\n', 'many/9/new.txt': 'needle\n', 'many/0/0.txt': 'hay\n' });
  fs.utimesSync(sandbox.path('many/6/same.txt'), date, date);
  fs.writeFileSync(sandbox.path('many/5/.gitignore'), 'other-.txt\n');
  fs.renameSync(sandbox.path('many/60/500.txt'), sandbox.path('many/10/10.txt'));
  fs.renameSync(sandbox.path('many/70'), sandbox.path('many/moved'));
  const expected = byRipgrep(sandbox);
  expect(expected).toEqual(expect.arrayContaining(['many/6/same.txt:1', 'many/5/hidden.txt:1', 'many/10/10.txt:1']));
  expect(await first(sandbox)).toEqual(expected);
  expect(await first(sandbox, { args: ['--deny', 'many/6'] })).toEqual(expected.filter((at) => !at.includes('/6/')));

  // Those that ripgrep does not search by itself.
  sandbox.write({ 'many/2/tracked.log': 'needle\n', 'many/7/report.pdf': pdfOf(['needle']) });
  expect(await first(sandbox, { env: unseen })).toEqual(
    expect.arrayContaining([...expected, 'many/2/tracked.log:1', 'many/7/report.pdf:1']),
  );
});

test('a placeholder is not given to ripgrep by a first search', async ({ skip }) => {
  const sandbox = new Sandbox({ ...many, 'many/1/elsewhere.txt': '' });
  fs.truncateSync(sandbox.path('many/1/elsewhere.txt'), 100_000);
  skip(fs.statSync(sandbox.path('many/1/elsewhere.txt')).blocks > 0, 'this disk has no sparse files');
  const env = process.platform === 'linux' ? { SCOPEFS_PLATFORM: 'darwin' } : undefined;
  // Had ripgrep read it, it would have been ruled out with no word.
  expect((await (await connect(sandbox, { env })).ok('search', needle)).text).toContain('elsewhere.txt');
});

test('a tree seen before is not read again, but for what has changed', async () => {
  const sandbox = new Sandbox({ ...filler(900), 'a.txt': 'needle\n', 'z.txt': 'haystk\n' });
  await index(sandbox);
  const opens = tracingOpens(sandbox);
  const client = await connect(sandbox, opens);
  for (const mode of ['literal', 'ranked', 'literal'])
    expect(await placesOf(client, sandbox, { ...needle, mode })).toEqual(['a.txt:1']);
  expect(opens.take(/filler.*txt$/)).toEqual([]);
  sandbox.write({ 'z.txt': 'needle\n' });
  expect(await placesOf(client, sandbox, needle)).toEqual(byRipgrep(sandbox));
});

test('a stale, damaged or foreign index changes no answer', async () => {
  const sandbox = new Sandbox({ ...filler(600), 'a.txt': 'haystk\n' });
  await index(sandbox);
  const stale = storedFiles(sandbox).map((file) => [file, fs.readFileSync(file)] as const);
  // Another tree takes its place, with the same names, sizes and dates.
  fs.renameSync(sandbox.root, sandbox.path('../before'));
  fs.cpSync(sandbox.path('../before'), sandbox.root, { recursive: true, preserveTimestamps: true });
  const { atime, mtime } = fs.statSync(sandbox.path('a.txt'));
  sandbox.write({ 'a.txt': 'needle\n' });
  fs.utimesSync(sandbox.path('a.txt'), atime, mtime);

  const damages: ((bytes: Buffer, at: number) => Buffer)[] = [
    (bytes) => bytes,
    (bytes) => bytes.subarray(0, bytes.length >> 1),
    (bytes) => Buffer.from(bytes).fill(0, 0, bytes.length >> 1),
    (_, at) => stale[(at + 1) % stale.length]![1],
  ];
  for (const damage of damages) {
    for (const [at, [file, bytes]] of stale.entries()) fs.writeFileSync(file, damage(bytes, at));
    const client = await connect(sandbox);
    for (const mode of ['literal', 'ranked', 'literal'])
      expect(await placesOf(client, sandbox, { ...needle, mode })).toEqual(byRipgrep(sandbox));
    await client.mcp.close();
  }
});

test('signatures that were damaged after they were stored rule nothing out', async () => {
  const sandbox = new Sandbox({ ...filler(50), 'a.txt': 'needle\n' });
  await index(sandbox);
  for (const file of storedFiles(sandbox).filter((each) => fs.statSync(each).size > 4096))
    fs.writeFileSync(file, fs.readFileSync(file).fill(0, 0, 4096));
  expect(await first(sandbox)).toEqual(['a.txt:1']);
});

test('two processes share the index while files change', async () => {
  const sandbox = new Sandbox(filler(600));
  const clients = [await connect(sandbox), await connect(sandbox)];
  for (let round = 0; round < 3; round++) {
    sandbox.write({ [`filler/${round}/${round}.txt`]: 'needle\n', [`filler/${round}/new.txt`]: 'needle\n' });
    await Promise.all(clients.map(untilIndexed));
    for (const client of clients) expect(await placesOf(client, sandbox, needle)).toEqual(byRipgrep(sandbox));
  }
  expect(await first(sandbox)).toEqual(byRipgrep(sandbox));
});

test('the count of protected files does not tell what the target of a protected link holds', async () => {
  needs('symbolic links');
  const sandbox = new Sandbox({
    ...many,
    '.env': { link: 'many/1/settings.txt' },
    'many/1/settings.txt': 'TOKEN=walnut\n',
    '.ssh': { link: 'keys' },
    'keys/deep/work': 'walnut\n',
  });
  await index(sandbox);
  const trace = tracingFastPaths(sandbox);
  const reply = async (query: string) => {
    const client = await connect(sandbox, { env: trace.env });
    const { text } = await client.ok('search', { ...needle, query });
    await client.mcp.close();
    return text.replaceAll(query, '');
  };
  const missed = await reply('almond');
  expect(trace.taken()).toContain('stored-sieve');
  expect(missed).toContain('protect');
  expect(await reply('walnut')).toBe(missed);
});

test('secrets are never read for the index, and are still found by a client that may read them', async () => {
  const sandbox = new Sandbox({ '.env': 'TOKEN=needle\n', '.ssh/config': 'needle\n', 'a.txt': 'hay\n' });
  const opens = tracingOpens(sandbox);
  await untilIndexed(await connect(sandbox, opens));
  expect(opens.take(/\.ssh.config$|a\.txt$/)).toEqual([sandbox.path('a.txt')]);
  expect(await first(sandbox, { args: ['--unprotect', '**'] })).toEqual(['.env:1', '.ssh/config:1']);
});

test('what is stored is private, and holds no more than its limit', async () => {
  const sandbox = new Sandbox(filler(50));
  await index(sandbox);
  if (process.platform !== 'win32')
    for (const path of [`${sandbox.state}/cache`, ...storedFiles(sandbox)])
      expect(fs.statSync(path).mode & 0o077).toBe(0);

  const cache = new DiskCache(sandbox.state, 'small', 10_000);
  for (let at = 0; at < 30; at++) cache.set(`key ${at}`, Buffer.alloc(1000, at));
  const sizes = fs
    .readdirSync(`${sandbox.state}/cache/small`)
    .map((name) => fs.statSync(`${sandbox.state}/cache/small/${name}`).size);
  expect(sizes.length).toBeGreaterThan(5);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(10_000);
});

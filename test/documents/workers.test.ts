import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { deflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { pdfOf, pdfWith, textAt } from '../support/documents.ts';
import { Sandbox, type Tree } from '../support/sandbox.ts';

/** The text of a file is kept only once a second write could not get the same stamp. */
async function settled(tree: Tree) {
  const box = new Sandbox(tree);
  await sleep(100);
  return box;
}

/** Makes a server whose parsers run this first. */
function withParsers(box: Sandbox, code: string) {
  const preload = box.path('../parsers.cjs');
  fs.writeFileSync(
    preload,
    `const threads = require('node:worker_threads');
    threads.Worker = class extends threads.Worker {
      constructor(file, options) {
        const isParser = String(file).includes('documents.worker');
        super(isParser ? ${JSON.stringify(code)} + ';require(' + JSON.stringify(file) + ')' : file, { ...options, eval: isParser });
      }
    };`,
  );
  return connect(box, { env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` } });
}
const onFile = (marker: string, action: string) =>
  `require('node:worker_threads').parentPort.on('message', ({ bytes, argument }) => { if (Buffer.from(bytes).includes('${marker}') && !argument.ranges) { ${action} } })`;
const noParsers = 'throw new Error("a parser ran")';
const found = async (client: any) => (await client.ok('search', { query: 'needle', mode: 'literal' })).text;

test('keeps text and failures for the next launch, until a file changes or the cache is damaged', async () => {
  const many = Array.from({ length: 12 }, (_, at) => [`${at}.pdf`, pdfOf([`needle ${at}`])]);
  const box = await settled({ ...Object.fromEntries(many), 'broken.pdf': '%PDF-1.4\nnothing' });
  const first = await found(await connect(box));
  expect(first.match(/needle/g)).toHaveLength(12);
  expect(first).toContain('damaged or encrypted documents, such as broken.pdf');
  expect(await found(await withParsers(box, noParsers))).toBe(first);

  const cache = path.join(box.env.SCOPEFS_STATE_DIR!, 'cache', 'documents');
  for (const name of fs.readdirSync(cache).slice(0, 5)) fs.truncateSync(path.join(cache, name), 20);
  box.write({ '3.pdf': pdfOf(['needle 9']) });
  // A parser that cannot start says nothing about the file.
  await found(await withParsers(box, noParsers));
  expect(await found(await connect(box))).toBe(first.replace('needle 3', 'needle 9'));
});

test('a document that never ends holds up neither a search nor a read of its pages', async () => {
  const pages = Array.from({ length: 30 }, (_, at) => `needle on ${at + 1}`);
  const long = Buffer.concat([pdfOf(pages), Buffer.from('%endless')]);
  const box = await settled({ 'a.pdf': long, 'b.pdf': pdfOf(['needle b']), 'c.txt': 'needle c' });
  const client = await withParsers(
    box,
    onFile('%endless', 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)'),
  );
  expect(await found(client)).toMatch(/still being parsed, such as a\.pdf[^]*needle b[^]*needle c/);
  expect((await client.ok('read', { path: 'a.pdf', pages: '29' })).data.content).toBe('needle on 29\n');
  expect((await client.ok('read', { path: 'a.pdf' })).data.note).toMatch(/Page 1-20 of 30\..*`pages`/);
});

test('memory that one file takes is held against it alone', async () => {
  const marked = (text: string) => Buffer.concat([pdfOf([`needle ${text}`]), Buffer.from(`%${text}`)]);
  const box = await settled({ 'a.pdf': marked('patient'), 'b.pdf': marked('greedy'), 'c.pdf': marked('plain') });
  const greedy = onFile(
    '%greedy',
    'const memory = new WebAssembly.Memory({ initial: 20000 }); for (;;) new Uint8Array(memory.buffer).fill(1)',
  );
  const patient = onFile('%patient', 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1200)');
  const client = await withParsers(box, `${greedy};${patient}`);
  const read = await client.ok('read', { paths: ['c.pdf'] });
  expect(read.text).toContain('needle plain');
  await Promise.all([
    client.ok('read', { path: 'a.pdf' }),
    expect.poll(() => found(client), { timeout: 50_000 }).toContain('too large to parse, such as b.pdf'),
  ]);
  const later = await withParsers(box, noParsers);
  expect(await found(later)).toMatch(/too large to parse, such as b\.pdf[^]*needle patient[^]*needle plain/);
  expect(await later.fails('limit_exceeded', 'read', { path: 'b.pdf' })).toContain('1 GiB of memory');
});

test('names the cause for a PDF that is encrypted or expands hugely', async () => {
  const content = deflateSync(deflateSync(Buffer.alloc(400 * 2 ** 20), { level: 1 }));
  const key = `<${'ab'.repeat(32)}>`;
  const encrypted = `/Encrypt << /Filter /Standard /V 1 /R 2 /O ${key} /U ${key} /P -4 >> /ID [<00> <00>]`;
  const box = new Sandbox({
    'bomb.pdf': pdfWith([{ content, filter: '[/FlateDecode /FlateDecode]' }]),
    'locked.pdf': pdfWith([{ content: textAt(72, 700, 'a') }], encrypted),
    'fine.pdf': pdfOf(['Fine']),
  });
  const client = await connect(box, { env: { NODE_OPTIONS: '--max-old-space-size=96' } });
  expect(await client.fails('limit_exceeded', 'read', { path: 'bomb.pdf' })).toContain('expands to over 640 MiB');
  expect(await client.fails('operation_not_supported', 'read', { path: 'locked.pdf' })).toContain('password');
  expect((await client.ok('read', { path: 'fine.pdf' })).data.content).toBe('Fine\n');
});

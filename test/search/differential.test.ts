import fc from 'fast-check';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { onWindows } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { line, plainRipgrep, queries, type Query } from './patterns.ts';
import { allResults, relative, untilIndexed, utf16 } from './support.ts';

const encodings: ((text: string) => string | Buffer)[] = [
  (text) => text,
  (text) => `${text}\n`,
  (text) => `\ufeff${text}\n`,
  (text) => `${text}\n`.replaceAll('\n', '\r\n'),
  (text) => utf16(`${text}\r\n`),
  (text) => utf16(text, 'be'),
  (text) => Buffer.from(`caf\xe9 ${text}\n`, 'latin1').filter((byte) => byte !== 0) as Buffer,
];

/** Padding moves lines into later pieces and stretches of their file; the last is one long line. */
const padding = fc.oneof(
  { weight: 150, arbitrary: fc.constant('') },
  fc.constantFrom(`${'='.repeat(4000)}\n`.repeat(5), `${'='.repeat(30_000)}\n`.repeat(9), '='.repeat(300_000)),
);
const content = fc
  .tuple(fc.array(fc.tuple(padding, line), { maxLength: 3 }), fc.constantFrom(...encodings))
  .map(([lines, encode]) => {
    const text = lines.map((parts) => parts.join('')).join('\n');
    // To scopefs, and not to ripgrep, a CR ends a line in a file that starts with no line feed.
    return encode(text.includes('\r') ? `\n${text}` : text);
  });
const name = fc
  .tuple(fc.constantFrom('', 'a/', 'a.b/', 'a/c/', '.d/', 'é f/'), fc.nat(400))
  .map(([folder, at]) => `${folder}${at}.txt`);

/** Opening a file costs several times more on Windows. */
const fileCount = onWindows ? 200 : 800;
const seeds = Array.from({ length: Number(process.env.FUZZ_SEEDS ?? 1) }, (_, at) => at + 1);

test.each(seeds)('results equal plain ripgrep’s before, during and after indexing (seed %i)', async (seed) => {
  const draw = <Value>(arbitrary: fc.Arbitrary<Value>, numRuns: number, round: number) =>
    fc.sample(arbitrary, { seed: seed * 100 + round, numRuns, unbiased: true });
  const sandbox = new Sandbox(Object.fromEntries(draw(fc.tuple(name, content), fileCount, 0)));
  const client = await connect(sandbox, { args: ['--max-reply-bytes', '400000'] });
  let withMatches = 0;

  const compare = async (query: Query, extra: object = {}) => {
    const expected = plainRipgrep(sandbox.root, query);
    if (!expected) {
      await client.fails('invalid_request', 'search', query);
      return;
    }
    const results = await allResults(client, { ...query, ...extra, limit: 400 });
    const found = results.map((result) => `${relative(sandbox, result.path)}:${result.line}`);
    expect(found, JSON.stringify(query)).toEqual(expected.map((match) => `${match.file}:${match.line}`));
    if (expected.length > 0) withMatches++;
  };

  // The walk for ignored files uses no index.
  for (const query of draw(queries(), 10, 1)) await compare(query, { include_ignored: true });
  for (let round = 2; round < 6; round++) {
    for (const query of draw(queries(), 8, round)) await compare(query);
    await untilIndexed(client);
    for (const query of draw(queries(), 14, round + 10)) await compare(query);

    sandbox.write(Object.fromEntries(draw(fc.tuple(name, content), 60, round + 20)));
    for (const file of draw(name, 60, round + 30)) fs.rmSync(sandbox.path(file), { force: true });
    fs.renameSync(sandbox.path('a'), sandbox.path(`moved${round}`));
    sandbox.write({ 'a/new.txt': 'alpha\n' });
  }
  expect(withMatches).toBeGreaterThan(40);
});

import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Guard } from '../../src/guard/guard.ts';
import { Deadline, OutOfTime } from '../../src/tools/search/deadline.ts';
import { ContentIndex } from '../../src/catalog/index/content-index.ts';
import { indexShard } from '../../src/catalog/index/index-shard.ts';
import { Search, type Position, type SearchRequest } from '../../src/tools/search/search.ts';
import { Skipped } from '../../src/tools/search/skipped.ts';
import { Catalog } from '../../src/catalog/catalog.ts';
import { loadAccess } from '../../src/engine/access.ts';
import { Sandbox } from '../support/sandbox.ts';
import { filler } from './support.ts';

const signal = new AbortController().signal;

/** The index and the search without a server, so that their bounds can be set. */
async function open(sandbox: Sandbox, mostBytes?: number) {
  const lists = { dirs: [], read: [], deny: [], unprotect: [], exec: [], allow: [] };
  const flags = { readOnly: true, structured: false, failFast: false, poll: false };
  const { policy } = await loadAccess({ cwd: sandbox.root, environment: {}, umask: 0, ...lists, ...flags } as any);
  const catalog = new Catalog(sandbox.root, true, () => ({ environment: sandbox.env, roots: [sandbox.root] }));
  const index = new ContentIndex(
    sandbox.root,
    catalog,
    { width: 1, indexShard: async (job) => indexShard(job) },
    mostBytes,
  );
  onTestFinished(() => (index.close(), catalog.close()));
  const search = (request: Partial<SearchRequest>, deadline = new Deadline(signal), position?: Position) => {
    const searcher = { guard: new Guard(policy), deadline, skipped: new Skipped(), indexOf: () => index };
    return new Search(searcher, { query: 'needle', mode: 'literal', output: 'lines', ...request }, Infinity).run(
      position,
    );
  };
  return { index, search };
}

test('files past the bound on memory are still found', async () => {
  const sandbox = new Sandbox({ ...filler(1100), 'a.txt': 'needle\n', 'z.txt': 'needle\n' });
  const { index, search } = await open(sandbox, 1);
  expect((await search({ mode: 'ranked' })).results).toHaveLength(2);
  expect((await search({})).results).toHaveLength(2);
  expect(index.status().indexed_files).toBeGreaterThan(0);
  expect(index.status().indexed_files).toBeLessThan(600);
});

test('edits and files that come and go do not grow the index', async () => {
  const sandbox = new Sandbox(filler(100));
  const { index, search } = await open(sandbox);
  await search({ mode: 'ranked' });
  const before = index.status();
  for (let round = 0; round < 5; round++) {
    sandbox.write({
      ...filler(100, () => `round ${round}\n`),
      ...Object.fromEntries(Array.from({ length: 300 * round }, (_, at) => [`passing/${at}`, 'x'])),
    });
    await search({ mode: 'ranked' });
    fs.rmSync(sandbox.path('passing'), { recursive: true, force: true });
  }
  await search({ mode: 'ranked' });
  expect(index.status()).toEqual(before);
});

test('a search that runs out of time says so, and its cursor goes on', async () => {
  const sandbox = new Sandbox(filler(60, (at) => (at % 2 === 0 ? 'needle\n' : 'hay\n')));
  const { search } = await open(sandbox);
  /** Out of time after so many steps. */
  class Brief extends Deadline {
    steps = 20;
    override pace() {
      return --this.steps < 0 ? Promise.reject(new OutOfTime()) : undefined;
    }
  }
  const paths: string[] = [];
  const cuts: string[] = [];
  let position: Position | undefined;
  do {
    const answer = await search({}, new Brief(signal), position);
    paths.push(...answer.results.map(({ path }) => path));
    if (answer.cut) cuts.push(answer.cut);
    position = answer.next;
  } while (position);
  expect(cuts[0]).toContain('the search stopped after');
  expect(paths).toEqual((await search({})).results.map(({ path }) => path));
  expect(paths).toHaveLength(30);
});

import fs from 'node:fs';
import { expect, test } from 'vitest';
import { ContentIndex, createIndex } from '../../src/catalog/index/content-index.ts';
import { indexShard } from '../../src/catalog/index/index-shard.ts';
import { Omissions } from '../../src/tools/omissions.ts';
import { Deadline, OutOfTime } from '../../src/tools/search/deadline.ts';
import { Search, type Position, type SearchRequest } from '../../src/tools/search/search.ts';
import { openWorkspace } from '../support/engine.ts';
import { Sandbox } from '../support/sandbox.ts';
import { filler } from './support.ts';

const signal = new AbortController().signal;

/** The index and the search without a server, so that their bounds can be set. */
async function open(sandbox: Sandbox, mostBytes?: number) {
  const { engine, workspace, root } = await openWorkspace(sandbox, { poll: true });
  const index = new ContentIndex(
    root,
    { width: 1, indexShard: async (job) => indexShard({ ...job, stateFolder: sandbox.state }) },
    mostBytes,
  );
  root.services.set(createIndex, index);
  const search = (request: Partial<SearchRequest>, deadline = new Deadline(signal), position?: Position) => {
    const searcher = {
      guard: workspace.guard,
      runtime: engine,
      signal,
      deadline,
      omissions: new Omissions(workspace.guard, 'searched'),
      rootOf: () => root,
    };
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
  expect(index.status().indexed_files).toBeLessThan(1102);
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

import { rgPath } from '@vscode/ripgrep';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startFinder } from '../support/fff.ts';
import { geometricMean, median, percentile, race, seededRandom, time } from '../support/measure.ts';
import { report } from '../support/report.ts';
import { residentMb, type RpcProcess } from '../support/rpc-process.ts';
import { startScopefsWith, withNewState } from '../support/servers.ts';
import {
  drawMany,
  filesOf,
  pick,
  sameFiles,
  seed,
  sentencesOf,
  textOf,
  withWordsDropped,
} from '../support/tree-text.ts';

interface Query {
  query: string;
  mode: 'literal' | 'regex';
  ignore_case?: boolean;
}

const perKind = 10;
const literalFree = ['\\w{25}\\s+\\w{25}\\s+\\w{25}', '[A-Z]{3}\\d{5}[a-z]', '\\d+\\.\\d+\\.\\d+\\.\\d+', '^\\s+$'];

/** A whole scan: ripgrep cannot stop at the first hundred in path order. */
async function ripgrep(tree: string, { query, mode, ignore_case }: Query, folder = '.') {
  const flags = [...(mode === 'literal' ? ['-F'] : []), ...(ignore_case ? ['-i'] : [])];
  return runRipgrep(tree, [...flags, '-n', '-e', query, folder]);
}

async function runRipgrep(tree: string, args: string[]) {
  const child = spawn(rgPath, [...sameFiles, ...args], { cwd: tree, stdio: ['ignore', 'pipe', 'ignore'] });
  child.stdout.resume();
  return (await once(child, 'close'))[0] === 0;
}

/** fff as its documentation advises for agents, with its cache and content index on. */
async function startFff(tree: string) {
  const start = performance.now();
  const finder = await startFinder(tree);
  const grep = ({ query, mode, ignore_case = false }: Query): unknown[] =>
    finder.grep(query, {
      mode: mode === 'regex' ? 'regex' : 'plain',
      smartCase: ignore_case,
      pageSize: 100,
      maxMatchesPerFile: 100,
    }).value.items;
  return { readyMs: performance.now() - start, grep, close: () => finder.destroy() };
}

/** A ranked search waits for the whole index. */
const indexReady = (server: RpcProcess) => server.call('search', { query: 'index ready', mode: 'ranked' });

/** One with some dozens of files, and no folder in it. */
function smallFolderOf(files: readonly string[]) {
  const folders = files.map((file) => path.dirname(file));
  const counts = new Map<string, number>();
  for (const folder of folders) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const parents = new Set(folders.map((folder) => path.dirname(folder)));
  return [...counts].find(([folder, count]) => count >= 20 && count <= 50 && !parents.has(folder))?.[0] ?? '.';
}

function queriesOf(tree: string, matchesOf: (query: Query) => number) {
  const random = seededRandom(seed);
  const files = filesOf(tree);
  const text = () => textOf(tree, pick(files, random)!);
  const word = (shortest: number) =>
    pick(text().match(new RegExp(`\\b[A-Za-z_]\\w{${shortest - 1},60}\\b`, 'g')) ?? [], random);
  const literal = (query: string | undefined, holds: (matches: number) => boolean) =>
    query && holds(matchesOf({ query, mode: 'literal' })) ? ({ query, mode: 'literal' } as Query) : undefined;
  const shapes = [
    (name: string) => `${name.slice(0, 6)}\\w*${name.slice(-3)}`,
    (name: string) => `\\b${name}\\s*[(=]`,
    (name: string) => `(${name}|${word(8) ?? name})\\b`,
    (name: string) => `^.*${name}.*[;{,]$`,
  ];
  const maybe = <Made>(name: string | undefined, make: (name: string) => Made) => (name ? make(name) : undefined);
  return {
    literals: {
      rare: drawMany(perKind, () => literal(word(6), (matches) => matches < 100)),
      common: drawMany(perKind, () => literal(word(3), (matches) => matches >= 100)),
      absent: drawMany(perKind, () =>
        literal(
          maybe(word(6), (name) => name.slice(0, 8) + (word(6) ?? name).slice(-6)),
          (matches) => matches === 0,
        ),
      ),
      'case-folded': drawMany(perKind, () =>
        maybe(word(6), (name): Query => ({ query: name.toLowerCase(), mode: 'literal', ignore_case: true })),
      ),
    },
    regexes: drawMany(perKind, () =>
      maybe(word(10), (name): Query => ({ query: pick(shapes, random)!(name), mode: 'regex' })),
    ),
    ranked: drawMany(2 * perKind, () =>
      random() < 0.5 ? word(6) : maybe(pick(sentencesOf(text()), random), (each) => withWordsDropped(each, random)),
    ),
    more: drawMany(1000, () => word(4)),
    smallFolder: smallFolderOf(files),
    smallFile: files.find(
      (file) => fs.statSync(path.join(tree, file)).size < 8000 && textOf(tree, file) !== '' && !file.startsWith('.'),
    )!,
  };
}

type Environment = Record<string, string>;

/** The branches of macOS, where this machine would use inotify. */
const withoutInotify: Environment = process.platform === 'linux' ? { SCOPEFS_PLATFORM: 'darwin' } : {};
/** What a first call may take beyond ripgrep's time. */
const allowanceMs = 50;

/** For each query, three launches and their first two searches. `state` is that of a server that has indexed the tree. */
async function timeFirstSearches(tree: string, queries: Query[], smallFolder: string, state: Environment) {
  const cases: [measure: string, environment: () => Environment, atMost: number, folder?: string][] = [
    ['of a tree never seen', withNewState, 1.2],
    ['of a tree never seen, without inotify', () => ({ ...withNewState(), ...withoutInotify }), 1.2],
    ['of a small folder in it', withNewState, 1.2, smallFolder],
    ['of a tree seen before', () => state, 0.8],
    ['of a tree seen before, without inotify', () => ({ ...state, ...withoutInotify }), 0.8],
  ];
  for (const [measure, environment, atMost, folder] of cases) {
    const times = [];
    for (const query of queries) {
      const rounds: number[][] = [];
      for (let round = 0; round < 3; round++) {
        const server = await startScopefsWith(environment(), tree);
        const search = () => time(() => server.call('search', { ...query, path: folder }));
        const [first, second] = [await search(), await search()];
        await server.close();
        rounds.push([first, second, (await time(() => ripgrep(tree, query, folder))) + allowanceMs]);
      }
      const [first, second, theirs] = [0, 1, 2].map((at) => median(rounds.map((each) => each[at]!)));
      times.push({ first: first!, second: second!, theirs: theirs! });
    }
    const worst = times.reduce((a, b) => (b.first / b.theirs > a.first / a.theirs ? b : a));
    const peer = { name: `ripgrep + ${allowanceMs} ms`, value: worst.theirs };
    report({ measure: `slowest first search ${measure}`, ours: worst.first, peer, atMost });
    report({ measure: 'a second search at once', ours: worst.second, peer });
  }
}

async function timeSeenIndex(tree: string, state: Environment, fffReadyMs: number) {
  const ready = [];
  for (let round = 0; round < 3; round++) {
    const server = await startScopefsWith(state, tree);
    ready.push(await time(() => indexReady(server)));
    await server.close();
  }
  const peer = { name: 'fff', value: fffReadyMs };
  report({ measure: 'index ready on a tree seen before', ours: median(ready), peer, atMost: 0.5 });
}

async function timeWithoutInotify(tree: string, query: Query, smallFolder: string, state: Environment) {
  const server = await startScopefsWith({ ...state, ...withoutInotify }, tree);
  for (let round = 0; round < 2; round++) await indexReady(server);
  const cases: [measure: string, atMost: number, ours: () => unknown, theirs: () => unknown][] = [
    ['warm search', 0.33, () => server.call('search', query), () => ripgrep(tree, query)],
    [
      'warm search of a small folder',
      1,
      () => server.call('search', { ...query, path: smallFolder }),
      () => ripgrep(tree, query, smallFolder),
    ],
    ['warm glob', 0.5, () => server.call('list', { glob: '**/*.md' }), () => runRipgrep(tree, ['--files'])],
  ];
  for (const [measure, atMost, ours, theirs] of cases) {
    const times = await race(7, { ours, theirs });
    const peer = { name: 'ripgrep', value: times.theirs };
    report({ measure: `${measure}, without inotify`, ours: times.ours, peer, atMost });
  }
  await server.close();
}

/** Gives the last server and the last fff, both ready. That server's time includes the reads that it answered meanwhile. */
async function timeIndexing(tree: string, smallFile: string) {
  const [ready, theirs, reads]: [number[], number[], number[]] = [[], [], []];
  for (let round = 0; round < 2; round++) {
    const server = await startScopefsWith(withNewState(), tree);
    ready.push(await time(() => indexReady(server)));
    await server.close();
    const peer = await startFff(tree);
    theirs.push(peer.readyMs);
    peer.close();
  }

  const state = withNewState();
  const server = await startScopefsWith(state, tree);
  await server.call('read', { path: smallFile });
  let isReady = false;
  const building = time(() => indexReady(server)).finally(() => (isReady = true));
  for (; !isReady; await sleep(2)) reads.push(await time(() => server.call('read', { path: smallFile })));
  ready.push(await building);
  const fff = await startFff(tree);
  theirs.push(fff.readyMs);
  report({ measure: 'index ready', ours: median(ready), peer: { name: 'fff', value: median(theirs) }, atMost: 1 });
  report({ measure: 'a small read while the index builds, p99', ours: percentile(reads, 0.99), atMost: 20 });
  return { server, fff, state, fffReadyMs: median(theirs) };
}

/** Reports the query that comes closest to, or furthest past, 1.3 times ripgrep's time plus 20 ms. */
function reportWorst(measure: string, times: { ours: number; ripgrep: number }[]) {
  const share = ({ ours, ripgrep: theirs }: (typeof times)[number]) => ours / (1.3 * theirs + 20);
  const worst = times.reduce((a, b) => (share(b) > share(a) ? b : a));
  report({
    measure,
    ours: worst.ours,
    peer: { name: 'ripgrep', value: worst.ripgrep },
    atMost: 1.3 + 20 / worst.ripgrep,
  });
}

export async function run(tree: string) {
  const drawing = await startFff(tree);
  const queries = queriesOf(tree, (query) => drawing.grep(query).length);
  drawing.close();

  const { server, fff, state, fffReadyMs } = await timeIndexing(tree, queries.smallFile);
  for (const [at, query] of queries.more.entries()) {
    await server.call('search', {
      query,
      mode: at % 20 === 0 ? 'ranked' : at % 5 === 0 ? 'regex' : 'literal',
      whole_word: at % 5 === 0,
    });
  }
  if (process.platform === 'linux')
    report({
      measure: `resident memory after ${queries.more.length} queries`,
      ours: residentMb(server.child.pid!),
      unit: 'MB',
      atMost: 250,
    });

  const timeWarm = async (batch: Query[]) => {
    const times = [];
    for (const query of batch) {
      const { ours, theirs } = await race(3, {
        ours: () => server.call('search', query),
        theirs: () => fff.grep(query),
      });
      times.push({ query, ours, fff: theirs });
    }
    return times;
  };
  type Times = Awaited<ReturnType<typeof timeWarm>>;
  const withScans = async (times: Times) => {
    const scanned = [];
    for (const each of times) scanned.push({ ...each, ripgrep: await time(() => ripgrep(tree, each.query)) });
    return scanned;
  };
  const reportMean = <Name extends string>(
    measure: string,
    times: Record<Name | 'ours', number>[],
    name: Name,
    atMost?: number,
  ) => {
    const mean = (of: Name | 'ours') => geometricMean(times.map((each) => each[of]));
    report({ measure, ours: mean('ours'), peer: { name, value: mean(name) }, atMost });
  };

  const literals: Times = [];
  for (const [kind, batch] of Object.entries(queries.literals)) {
    const times = await timeWarm(batch);
    literals.push(...times);
    reportMean(`warm literal, ${kind}`, times, 'fff');
  }
  reportMean(`warm literal, first 100 results, geometric mean (seed ${seed})`, literals, 'fff', 0.5);
  // A scan takes hundreds of times as long as a query, so it is timed for every fourth, and for our slowest.
  const sample = await withScans(literals.filter((_, at) => at % 4 === 0));
  reportMean('every fourth of those, against a whole scan', sample, 'ripgrep', 0.05);
  const regexes = await timeWarm(queries.regexes);
  reportMean('warm regex holding a literal, geometric mean', regexes, 'fff', 0.5);
  const slowest = [...literals, ...regexes].sort((a, b) => b.ours - a.ours).slice(0, 4);
  reportWorst('slowest of all those', await withScans(slowest));
  fff.close();

  const free = [];
  for (const query of literalFree.map((each): Query => ({ query: each, mode: 'regex' })))
    free.push(await race(1, { ours: () => server.call('search', query), ripgrep: () => ripgrep(tree, query) }));
  reportWorst('slowest regex with no literal', free);

  const ranked = [];
  for (const query of queries.ranked) ranked.push(await time(() => server.call('search', { query, mode: 'ranked' })));
  const scan = median(sample.map((each) => each.ripgrep));
  report({ measure: 'ranked, median', ours: median(ranked), peer: { name: 'ripgrep', value: scan }, atMost: 1 / 3 });
  report({ measure: 'ranked, slowest', ours: Math.max(...ranked), peer: { name: 'ripgrep', value: scan } });
  await server.close();

  const oneOfEach = Object.values(queries.literals).flatMap((batch) => batch.slice(0, 1));
  await timeSeenIndex(tree, state, fffReadyMs);
  await timeWithoutInotify(tree, oneOfEach[0]!, queries.smallFolder, state);
  await timeFirstSearches(tree, oneOfEach, queries.smallFolder, state);
}

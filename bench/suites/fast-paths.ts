import fs from 'node:fs';
import path from 'node:path';
import { median, race, time } from '../support/measure.ts';
import { report } from '../support/report.ts';
import { project, scratchFolder, startScopefsWith, withNewState } from '../support/servers.ts';

type Call = [tool: string, args: object];

const start = (root: string, SCOPEFS_PLAIN_PATHS: string, env = {}) =>
  startScopefsWith({ ...env, SCOPEFS_PLAIN_PATHS }, root);
const row = (name: string, fast: number, value: number) =>
  report({ measure: `\`${name}\``, ours: fast, peer: { name: 'the plain path', value } });

/** The first call of a process, with and without a fast path. */
async function cold(root: string, name: string, [tool, args]: Call, isSeen = false) {
  const samples: [number[], number[]] = [[], []];
  for (let round = 0; round < 10; round++) {
    const server = await start(root, round % 2 ? name : '', isSeen ? {} : withNewState());
    samples[round % 2]!.push(await time(() => server.call(tool, args)));
    await server.close();
  }
  row(name, median(samples[0]), median(samples[1]));
}

/** A later call, after `first`. */
async function warm(root: string, name: string, call: Call, rounds: number, first: Call = call) {
  const [fast, plain] = [await start(root, ''), await start(root, name)];
  for (const server of [fast, plain]) for (const each of [first, call, call]) await server.call(...each);
  const times = await race(rounds, { fast: () => fast.call(...call), plain: () => plain.call(...call) });
  row(name, times.fast, times.plain);
  await Promise.all([fast.close(), plain.close()]);
}

export async function run(tree: string) {
  const wide = scratchFolder();
  for (let count = 0; count < 50_000; count++) fs.writeFileSync(path.join(wide, `file-${count}`), '');
  const listAll: Call = ['list', { recursive: true }];
  const indexAll: Call = ['search', { query: 'index everything', mode: 'ranked' }];
  const absent: Call = ['search', { query: 'nowhere_to_be_found', mode: 'literal' }];

  await warm(wide, 'direct-call', ['read', { path: 'file-0' }], 2000);
  await warm(tree, 'whole-folder', ['list', { path: '.' }], 2000);
  await warm(wide, 'large-folder', ['list', { path: '.' }], 11, listAll);
  await cold(tree, 'first-glob', ['list', { glob: '**/*.md' }]);
  await warm(tree, 'glob-by-names', ['list', { glob: '**/*.md' }], 21, listAll);
  await cold(tree, 'first-search', absent);
  await cold(tree, 'head-start', absent);
  await warm(tree, 'index', absent, 5, indexAll);
  await cold(tree, 'stored-sieve', absent, true);
  await cold(tree, 'stored-index', indexAll, true);
  await warm(tree, 'regex-in-process', ['search', { query: 'TODO.*obsolete', mode: 'regex' }], 21, indexAll);
  if (!fs.existsSync(path.join(tree, '.git'))) return;
  await warm(tree, 'status-once', ['git', { args: ['status'] }], 7, listAll);
  await warm(tree, 'untracked-from-catalog', ['git', { args: ['status'] }], 7, listAll);
  await cold(tree, 'index-file', ['git', { args: ['diff'] }]);
  await warm(project, 'standby', ['git', { args: ['log', '-10'] }], 41);
  await warm(project, 'show-at-once', ['git', { args: ['show', 'HEAD'] }], 41);
}

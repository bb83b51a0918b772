import MiniSearch from 'minisearch';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { seededRandom } from '../support/measure.ts';
import { report } from '../support/report.ts';
import { startScopefs } from '../support/servers.ts';
import { drawMany, filesOf, pick, seed, sentencesOf, textOf, withWordsDropped } from '../support/tree-text.ts';

/** A query, and the files that answer it. */
interface Case {
  query: string;
  answers: string[];
}

const cases = 200;
const depth = 20;
/** A full MiniSearch index takes about five times the memory of its text. */
const mostBytes = 150e6;

/** Strict forms of a definition for each language, written apart from the rules that scopefs ranks by. */
const definitions: [files: RegExp, name: RegExp][] = [
  [/\.go$/, /^(?:func (?:\([^)]+\) )?|type )(\w+)/gm],
  [/\.[ch]$/, /^(?:\w[\w *]*[ *])?(\w+)\([^;{}]*\)\n\{|^(?:struct|enum|union) (\w+) \{|^#define (\w+)/gm],
  [/\.[cm]?[jt]sx?$/, /^(?:export )?(?:async )?(?:function|class|interface|type|const) (\w+)/gm],
  [/\.py$/, /^ *(?:def|class) (\w+)/gm],
  [/\.rs$/, /^ *(?:pub )?(?:fn|struct|enum|trait) (\w+)/gm],
];

/** The tree or, if a full index of it would not fit in memory, its largest folder that does. */
function folderOf(tree: string) {
  const sizes = new Map<string, number>();
  for (const file of filesOf(tree)) {
    const { size } = fs.statSync(path.join(tree, file));
    for (const folder of ['', ...(file.includes(path.sep) ? [file.split(path.sep)[0]!] : [])])
      sizes.set(folder, (sizes.get(folder) ?? 0) + size);
  }
  return path.join(tree, [...sizes].filter(([, size]) => size <= mostBytes).sort((a, b) => b[1] - a[1])[0]![0]);
}

/** Names that one file alone defines, drawn by file so that generated lists do not crowd out the rest. */
function identifierCases(texts: Map<string, string>, random: () => number) {
  const namesIn = (file: string) => {
    const form = definitions.find(([files]) => files.test(file))?.[1];
    return form ? Array.from(texts.get(file)!.matchAll(form), (found) => found.slice(1).find(Boolean)!) : [];
  };
  const files = [...texts.keys()];
  const definers = new Map<string, number>();
  for (const file of files)
    for (const name of new Set(namesIn(file))) definers.set(name, (definers.get(name) ?? 0) + 1);
  return drawMany(cases, (): Case | undefined => {
    const file = pick(files, random)!;
    const query = pick(namesIn(file), random);
    return query && definers.get(query) === 1 ? { query, answers: [file] } : undefined;
  });
}

function sentenceCases(texts: Map<string, string>, random: () => number) {
  const files = [...texts.keys()];
  return drawMany(cases, (): Case | undefined => {
    const file = pick(files, random)!;
    const sentence = pick(sentencesOf(texts.get(file)!), random);
    const query = sentence && withWordsDropped(sentence, random);
    return query ? { query, answers: [file] } : undefined;
  });
}

/** The subjects of commits that changed up to three files, which still exist. */
function commitCases(folder: string, texts: Map<string, string>, random: () => number) {
  const args = ['log', '-2000', '--no-merges', '--relative', '--name-only', '--format=%x00%s', '.'];
  const log = spawnSync('git', args, { cwd: folder, encoding: 'utf8', maxBuffer: 2 ** 30 }).stdout ?? '';
  const commits = log.split('\0').flatMap((commit) => {
    const [query, ...answers] = commit.split('\n').filter(Boolean);
    const fits = answers.length >= 1 && answers.length <= 3 && answers.every((file) => texts.has(file));
    return fits && query!.split(' ').length >= 4 ? [{ query: query!, answers, order: random() }] : [];
  });
  return commits.sort((a, b) => a.order - b.order).slice(0, cases);
}

export async function run(tree: string) {
  const folder = folderOf(tree);
  const random = seededRandom(seed);
  const texts = new Map(filesOf(folder).map((file) => [file, textOf(folder, file)]));
  const full = new MiniSearch({ fields: ['id', 'text'], tokenize: (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [] });
  for (const [id, text] of texts) full.add({ id, text });
  const server = await startScopefs(folder);

  const rankers = {
    ours: async (query: string) =>
      (await server.call('search', { query, mode: 'ranked', output: 'files', limit: depth }))
        .split('\n')
        .filter((line) => texts.has(line)),
    theirs: async (query: string) =>
      full
        .search(query)
        .slice(0, depth)
        .map(({ id }): string => id),
  };
  const measure = async (
    name: string,
    batch: Case[],
    valueOf: (rank: number) => number,
    least: (theirs: number) => number,
  ) => {
    if (batch.length < 20) return;
    const mean = { ours: 0, theirs: 0 };
    for (const { query, answers } of batch) {
      // Nothing is timed here, so the two work side by side.
      const rankings = { ours: rankers.ours(query), theirs: rankers.theirs(query) };
      for (const ranker of ['ours', 'theirs'] as const) {
        const rank = (await rankings[ranker]).findIndex((file) => answers.includes(file)) + 1;
        if (rank > 0) mean[ranker] += (100 * valueOf(rank)) / batch.length;
      }
    }
    const verdict = `at least ${least(mean.theirs).toFixed(1)}, ${mean.ours >= least(mean.theirs) ? 'met' : '**missed**'}`;
    report({
      measure: `${name}, ${batch.length} queries (${verdict})`,
      ours: mean.ours,
      unit: '%',
      peer: { name: 'MiniSearch', value: mean.theirs },
    });
  };

  const where = `${path.basename(folder)}, seed ${seed}`;
  await measure(
    `an identifier's defining file is first (${where})`,
    identifierCases(texts, random),
    (rank) => Number(rank === 1),
    () => 90,
  );
  await measure(
    'mean reciprocal rank, comments with words dropped',
    sentenceCases(texts, random),
    (rank) => 1 / rank,
    (theirs) => theirs,
  );
  await measure(
    'mean reciprocal rank, commit subjects',
    commitCases(folder, texts, random),
    (rank) => 1 / rank,
    (theirs) => theirs,
  );
  await server.close();
}

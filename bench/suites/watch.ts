import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { startFinder } from '../support/fff.ts';
import { geometricMean, median, race, seededRandom, time } from '../support/measure.ts';
import { report } from '../support/report.ts';
import { residentMb, type RpcProcess } from '../support/rpc-process.ts';
import { startReference, startScopefs, startScopefsWith, withNewState } from '../support/servers.ts';
import { Likeness, listedPaths } from '../support/tree-paths.ts';
import { pick, seed } from '../support/tree-text.ts';

const random = seededRandom(seed);
const wholeListings = ['--structured', '--max-reply-bytes', '10000000'];

/** Globs of the kinds that people write, each made from a random path of the tree. */
const globKinds: Record<string, (file: path.ParsedPath) => string> = {
  'a name': ({ base }) => `**/${base}`,
  'an extension': ({ ext }) => `**/*${ext}`,
  'part of a name': ({ name }) => `**/*${name.slice(1, 6)}*`,
  'a folder and an extension': ({ dir, ext }) => `${dir.split('/').slice(0, 2).join('/')}/**/*${ext}`,
  'a folder at any depth': ({ dir }) => `**/${path.basename(dir)}/*`,
};

async function firstGlob(tree: string, glob: string) {
  const timeFirst = async (server: RpcProcess, tool: string, args: object) => {
    const elapsed = await time(() => server.call(tool, args));
    await server.close();
    return elapsed;
  };
  const ours: number[] = [];
  for (let round = 0; round < 5; round++)
    ours.push(await timeFirst(await startScopefsWith(withNewState(), tree), 'list', { glob }));
  const theirs = await timeFirst(await startReference(tree), 'search_files', { path: tree, pattern: glob });
  report({
    measure: 'find by glob, first call',
    ours: median(ours),
    peer: { name: 'reference', value: theirs },
    atMost: 0.05,
  });
}

async function warmGlobs(tree: string, files: readonly path.ParsedPath[]) {
  const [server, finder] = [await startScopefs(tree), await startFinder(tree)];
  await server.call('list', { glob: '*' });
  const all: { ours: number; fff: number }[] = [];
  const reportMean = (measure: string, times: typeof all, atMost?: number) => {
    const mean = (name: 'ours' | 'fff') => geometricMean(times.map((each) => each[name]));
    report({ measure, ours: mean('ours'), peer: { name: 'fff', value: mean('fff') }, atMost });
  };
  for (const [kind, globOf] of Object.entries(globKinds)) {
    for (let round = 0; round < 10; round++) {
      const glob = globOf(pick(files, random)!);
      if ((await server.call('list', { glob })).includes('Nothing matches.')) throw new Error(`${glob} found nothing.`);
      all.push(
        await race(7, {
          ours: () => server.call('list', { glob, limit: 100 }),
          fff: () => finder.glob(glob, { pageSize: 100 }),
        }),
      );
    }
    reportMean(`warm glob, ${kind}`, all.slice(-10));
  }
  reportMean(`warm glob, first 100 results, geometric mean (seed ${seed})`, all, 0.5);
  finder.destroy();
  await server.close();
}

async function staleAnswers(likeness: Likeness, server: RpcProcess) {
  let stale = 0;
  for (let round = 0; round < 1000; round++) {
    // One round in four also makes the folders.
    const file = path.posix.join(
      path.dirname(pick(likeness.paths, random) ?? ''),
      round % 4 ? '' : `new${round}/deep`,
      `fresh${round}.txt`,
    );
    likeness.write(file, 'x');
    if (
      (await listedPaths(server, `fresh${round}.txt`)).length === 0 &&
      likeness.git('ls-files', '-o', '--exclude-standard', '--', `:(literal)${file}`)
    )
      stale++;
  }
  report({ measure: 'stale answers in 1,000 rounds of write, then query', ours: stale, unit: '', atMost: 0 });
}

async function notifications(likeness: Likeness, server: RpcProcess) {
  const finder = await startFinder(likeness.root);
  const heard = { ours: () => {}, fff: () => {} };
  server.onNotification = ({ method }) => method.endsWith('/updated') && heard.ours();
  await server.request('resources/subscribe', { uri: pathToFileURL(likeness.root).href });
  finder.watch(() => heard.fff());
  const times = { ours: [] as number[], fff: [] as number[] };
  for (let round = 0; round < 21; round++) {
    const start = performance.now();
    const waits = (['ours', 'fff'] as const).map(async (name) => {
      await new Promise<void>((resolve, reject) => {
        heard[name] = resolve;
        setTimeout(reject, 5000, new Error(`No notification from ${name}.`)).unref();
      });
      times[name].push(performance.now() - start);
    });
    likeness.write('notified.txt', String(round));
    await Promise.all(waits);
    await sleep(100);
  }
  finder.destroy();
  report({ measure: 'write to notification', ours: median(times.ours), atMost: 15 });
  report({
    measure: 'write to notification',
    ours: median(times.ours),
    peer: { name: 'fff', value: median(times.fff) },
    atMost: 0.5,
  });
}

async function idleCpu(pid: number) {
  const tasks = `/proc/${pid}/task`;
  const usedMs = () =>
    fs
      .readdirSync(tasks)
      .reduce((sum, task) => sum + parseInt(fs.readFileSync(`${tasks}/${task}/schedstat`, 'utf8')) / 1e6, 0);
  // V8 tidies its heap for a while after a burst of work.
  const samples: number[] = [];
  for (let second = 0; second < 11; second++) {
    const before = usedMs();
    await sleep(1000);
    samples.push(usedMs() - before);
  }
  report({ measure: 'CPU time in an idle second, subscribed, median of 11', ours: median(samples), atMost: 1 });
  report({ measure: 'memory, with the catalog and the feed', ours: residentMb(pid), unit: 'MB' });
}

async function upheavals(likeness: Likeness, server: RpcProcess) {
  const changed = likeness.paths.filter((each) => !each.endsWith('.gitignore')).slice(0, 50_000);
  likeness.git('switch', '--create', 'after');
  server.child.kill('SIGSTOP');
  for (const [index, each] of changed.entries()) {
    if (index % 3 === 0) likeness.write(each, 'changed');
    else if (index % 3 === 1) fs.rmSync(path.join(likeness.root, each));
    else fs.renameSync(path.join(likeness.root, each), path.join(likeness.root, `${each}.moved`));
  }
  server.child.kill('SIGCONT');
  const count = changed.length.toLocaleString('en');
  report({
    measure: `first answer after ${count} files changed under SIGSTOP`,
    ours: await time(() => server.call('list', { glob: '*', limit: 1 })),
  });
  report({
    measure: 'paths on which the catalog and git then differ',
    ours: await likeness.differences(server),
    unit: '',
    atMost: 0,
  });

  likeness.commit();
  likeness.git('switch', 'before');
  report({
    measure: 'the same, after `git switch` takes those changes back',
    ours: await likeness.differences(server),
    unit: '',
    atMost: 0,
  });
}

export async function run(tree: string) {
  const lister = await startScopefs(tree, ...wholeListings);
  const paths = (await listedPaths(lister, '**')).map((each) => path.relative(tree, each).replaceAll(path.sep, '/'));
  await lister.close();
  const files = paths.filter((each) => /^[\w./-]+\/[\w-]+\.\w+$/.test(each)).map((each) => path.posix.parse(each));
  if (files.length > 0) {
    await firstGlob(tree, globKinds['a name']!(pick(files, random)!));
    await warmGlobs(tree, files);
  }

  const likeness = new Likeness(tree, paths);
  // Built-in protection would hide some of git's paths.
  const server = await startScopefs(likeness.root, '--unprotect', '**', ...wholeListings);
  await server.call('changes');
  await notifications(likeness, server);
  if (process.platform === 'linux') await idleCpu(server.child.pid!);
  await staleAnswers(likeness, server);
  if (process.platform !== 'win32') await upheavals(likeness, server);
  await server.close();
}

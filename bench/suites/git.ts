// GIT_ROWS=REGEX picks rows. GIT_COPY=DIR keeps the clone there for the next run, which discards all changes in it.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { median, time } from '../support/measure.ts';
import { report } from '../support/report.ts';
import { RpcProcess } from '../support/rpc-process.ts';
import { peerPath, scratchFolder, startScopefs } from '../support/servers.ts';

const rounds = 15;
const picked = new RegExp(process.env.GIT_ROWS ?? '');
/** What one server does after its reply must not slow the other. */
const pauseMs = 20;
const identity = {
  GIT_AUTHOR_NAME: 'Bench',
  GIT_AUTHOR_EMAIL: 'bench@example.com',
  GIT_COMMITTER_NAME: 'Bench',
  GIT_COMMITTER_EMAIL: 'bench@example.com',
};

/** A clone to change, so that the tree itself is only read. It has a few commits, edits and untracked files. */
function workingCopy(tree: string) {
  const copy = path.resolve(process.env.GIT_COPY ?? scratchFolder());
  fs.mkdirSync(copy, { recursive: true });
  const git = (...args: string[]) => execFileSync('git', args, { cwd: copy, encoding: 'utf8', maxBuffer: 2 ** 28 });
  if (fs.readdirSync(copy).length === 0)
    git('clone', '--quiet', '--config=checkout.workers=0', '--config=bench.copy=true', tree, '.');
  // This fails in any repository that was not cloned here.
  git('config', '--local', 'bench.copy');
  git('checkout', '--quiet', '--force', '-B', 'start', 'origin/HEAD');
  const sources = git('ls-files', '-z')
    .split('\0')
    .filter((name) => /\.(c|go|ts|js|py|rs|md)$/.test(name) && fs.lstatSync(path.join(copy, name)).isFile());
  const files = [0.2, 0.5, 0.8].map((share) => sources[Math.floor(sources.length * share)]!);
  const edit = (name: string) => fs.appendFileSync(path.join(copy, name), `// ${performance.now()}\n`);
  for (const name of files) {
    edit(name);
    git('commit', '--quiet', '-m', 'Edit', name);
  }
  for (const name of files) fs.rmSync(path.join(copy, `${name}.new.txt`), { force: true });
  git('branch', '--force', 'other', 'HEAD~1');
  return { copy, git, files, edit, isLarge: sources.length > 20_000 };
}

export async function run(tree: string) {
  if (!fs.existsSync(path.join(tree, '.git'))) return console.log('| Skipped: not the top of a git repository |||||');
  Object.assign(process.env, identity);
  const { copy, git, files, edit, isLarge } = workingCopy(tree);
  const [file] = files as [string];
  // Git rereads the files that are as new as its index. Neither server should be timed on that.
  await setTimeout(1100);
  git('status');

  const ours = await startScopefs(copy);
  const peer = await new RpcProcess([peerPath('@cyanheads/git-mcp-server/dist/index.js')], {
    cwd: scratchFolder(),
    env: {
      MCP_TRANSPORT_TYPE: 'stdio',
      MCP_LOG_LEVEL: 'error',
      LOGS_DIR: scratchFolder(),
      // The peer takes any other value, even "false", for yes.
      OTEL_ENABLED: '',
      GIT_SIGN_COMMITS: 'false',
    },
  }).initialize();
  const runOurs = async (tool: string, args: string[]) => {
    const text = await ours.call(tool, { args });
    if (/\[exit code \d+\]$/.test(text)) throw new Error(`git ${args.join(' ')} failed: ${text}`);
  };
  const row = (measure: string, mine: number, value: number, atMost = 1) =>
    report({ measure, ours: mine, peer: { name: 'cyanheads', value }, atMost });

  const inspect = async (measure: string, args: string[], tool: string, input: object, atMost?: number) => {
    if (!picked.test(measure)) return;
    const [mine, theirs]: [number[], number[]] = [[], []];
    for (let round = 0; round < rounds; round++) {
      await setTimeout(pauseMs);
      mine.push(await time(() => runOurs('git', args)));
      await setTimeout(pauseMs);
      theirs.push(await time(() => peer.call(tool, { path: copy, ...input })));
    }
    row(measure, median(mine), median(theirs), atMost);
  };
  /** `prepare` is not timed, and gives both servers the same start. */
  const change = async (measure: string, prepare: () => void, args: string[], tool: string, input: object) => {
    if (!picked.test(measure)) return;
    const [mine, theirs]: [number[], number[]] = [[], []];
    for (let round = 0; round < 5; round++) {
      prepare();
      mine.push(await time(() => runOurs('execute_git', args)));
      prepare();
      theirs.push(await time(() => peer.call(tool, { path: copy, ...input })));
    }
    // A checkpoint may cost 30 ms, and a quarter more in a large repository.
    const allowed = (median(theirs) + 30) * (isLarge ? 1.25 : 1);
    row(measure, median(mine), median(theirs), Number((allowed / median(theirs)).toFixed(2)));
  };

  report({ measure: 'first `status`', ours: await time(() => runOurs('git', ['status'])) });
  await inspect('`status`, clean', ['status'], 'git_status', {}, isLarge ? 0.5 : 1);
  files.forEach(edit);
  for (const name of files) fs.writeFileSync(path.join(copy, `${name}.new.txt`), 'new\n');
  await inspect('`status`, 3 edited and 3 new files', ['status'], 'git_status', {}, isLarge ? 0.5 : 1);
  await inspect('`diff`', ['diff'], 'git_diff', {});
  await inspect('`log -10`', ['log', '-10'], 'git_log', { maxCount: 10 });
  await inspect('`log -- FILE`', ['log', '-10', '--', file], 'git_log', { maxCount: 10, filePath: file });
  await inspect('`show`', ['show', 'HEAD'], 'git_show', { object: 'HEAD' });
  await inspect('`blame`', ['blame', file], 'git_blame', { filePath: file });
  await inspect('`branch`', ['branch'], 'git_branch', { mode: 'list' });

  git('commit', '--quiet', '-am', 'Edits');
  await change('`add FILE`', () => edit(file), ['add', file], 'git_add', { paths: [file] });
  await change('`add -A`', () => edit(file), ['add', '-A'], 'git_add', { paths: ['.'], all: true });
  const stage = () => (edit(file), git('add', file));
  await change('`commit`', stage, ['commit', '-m', 'Bench'], 'git_commit', { message: 'Bench' });
  await change('`checkout BRANCH`', () => git('checkout', '--quiet', 'start'), ['checkout', 'other'], 'git_checkout', {
    target: 'other',
  });
  await Promise.all([ours.close(), peer.close()]);
}

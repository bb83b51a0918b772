import { limits } from '../../../base/limits.ts';
import { isWithin } from '../../../base/paths.ts';
import { abridge } from '../../../base/text.ts';
import { journalAround } from '../../../journal/around.ts';
import { hookSources, isManagersFile, wouldRun, type Trigger } from '../../../repo/hooks.ts';
import { unfinishedOperation } from '../../../repo/repository.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context, GitReply } from '../context.ts';
import { statusEntries } from '../listings.ts';
import { maskCredentials } from '../quoting.ts';
import { lookUp } from '../revisions.ts';
import { requireTrust } from '../trust.ts';
import { entriesAt, type GitAttachment } from '../undo.ts';
import { filesAt, findAtRisk, outermost } from './at-risk.ts';
import { CommandJudge } from './judge.ts';
import type { Changer, Plan } from './plan.ts';

/** Makes a command out of a function that only plans it. */
export function planned(planner: (context: Context) => Promise<Plan>): Changer {
  return async (context) => carryOut(context, await planner(context));
}

export function requireForce({ caller, scope }: Context, action: string): void {
  if (!scope.policy.has('git-force'))
    caller.confirm(`Let git ${action}, in ${scope.top}? This cannot be taken back.`, 'The user can allow git-force.');
}

/** The one way in which a changing command runs: judge, ask, journal, run, and keep hidden names out of its output. */
export async function carryOut(context: Context, plan: Plan): Promise<GitReply> {
  const { caller, scope, git } = context;
  const { entries = [], checkout = [], removes = [] } = plan;
  if (plan.movesBranch) caller.guard.executable(scope.top);

  // While a merge or the like is unfinished, what is staged came from its commits.
  const isResuming = unfinishedOperation(git.repository) !== undefined;
  const verdict = new CommandJudge(context).allowStored([...checkout, ...(plan.stored ?? [])], { unreadable: true });
  verdict.allowStored(
    entries.map((path) => ({ path })),
    { unreadable: isResuming },
  );
  const risk = await findAtRisk(context, plan);
  verdict.allowStored(
    [...risk.unsaved, ...(isResuming ? [] : risk.staged)].map((path) => ({ path })),
    { unreadable: false },
  );
  for (const path of removes) verdict.requireWritable([path, ...(await filesAt(context, path))]);
  verdict.settle();
  for (const path of plan.mentions ?? []) scope.admits(path);

  if (plan.irreversible) requireForce(context, plan.irreversible);
  await git.expectSubmodules(checkout.filter(({ newMode = '160000' }) => newMode === '160000').map(({ path }) => path));
  const trusted = await allowHooks(context, plan);
  const run = (): Promise<GitOutput> => runPlan(context, plan, trusted);

  const onDisk = outermost([...risk.onDisk, ...removes]);
  const inIndex = [...new Set([...risk.staged, ...risk.onDisk, ...(plan.replacesEntries ? entries : [])])];
  if (onDisk.length + inIndex.length === 0) return run();
  const attachment = await attachmentFor(context, inIndex);
  const { result, undoId } = await journalAround(
    caller,
    {
      summary: abridge(`git ${[...context.invocation.argv(), ...context.invocation.allOperands].join(' ')}`, 200),
      targets: onDisk.map((path) => caller.guard.replaceable(scope.absolute(path))),
      attachment,
      attachmentAfter: async () => ({ ...attachment, after: await entriesAt(git, inIndex) }),
    },
    run,
  );
  return { ...result, undoId };
}

async function attachmentFor(context: Context, paths: string[]): Promise<GitAttachment> {
  const [[head], entries] = await Promise.all([lookUp(context, ['HEAD']), entriesAt(context.git, paths)]);
  return { version: 1, top: context.scope.top, cwd: context.cwd, head: head?.id, paths, entries };
}

/** Whether the repository's own hooks and programs are to run. */
async function allowHooks(context: Context, plan: Plan): Promise<boolean> {
  const { caller, scope, git } = context;
  const trigger = plan.args[0] as Trigger;
  if (plan.args.includes('--no-verify') && (await wouldRun(git, [trigger])).length + Number(git.hooks().isUsers) > 0)
    requireForce(context, `${trigger} without the checks of its hooks`);
  const trusted = await requireTrust(caller, git, trigger);
  if (!plan.checkout?.length || scope.policy.has('git-hooks')) return trusted;

  // Trust is in the hooks as they are now, and git would run the ones that it has just checked out.
  const sources = trusted ? await hookSources(git) : git.hooks().isUsers ? [] : [git.hooks().folder];
  const replacesHooks = plan.checkout
    .map(({ path }) => scope.absolute(path))
    .some(
      (file) =>
        (trusted && isManagersFile(file)) || sources.some((source) => isWithin(file, source) || isWithin(source, file)),
    );
  if (!replacesHooks) return trusted;
  caller.confirm(
    `\`git ${abridge(plan.args.join(' '), 200)}\` changes the hooks of ${scope.top}, and may then run the new ones with your full rights. Let it?`,
    'The user can run the command themselves, or allow git-hooks.',
  );
  return true;
}

async function runPlan(context: Context, plan: Plan, trusted: boolean): Promise<GitOutput> {
  const { caller, scope } = context;
  const changed = [...(plan.checkout ?? []).map(({ path }) => path), ...(plan.removes ?? [])];
  const hidesChanges = scope.hidden.size > 0;
  const config = {
    // Only the long form is told by its tabs, below.
    'status.short': 'false',
    // A diffstat shortens names past recognition.
    ...(hidesChanges && { 'merge.stat': 'false', 'rebase.stat': 'false' }),
    ...plan.options?.config,
  };
  const output = await caller.announce(changed.length > 0 ? [scope.top] : [], () =>
    context.git.change(plan.folder ?? caller.guard.silent.executable(context.cwd), plan.args, {
      cwd: context.cwd,
      maxBytes: caller.uncut ? undefined : limits.processOutputBytes,
      // A partial clone fetches what it checks out.
      ...(scope.policy.has('git-network') &&
        !trusted &&
        !context.git.programs.some(({ purpose }) => purpose === 'network') && { protocols: ['https', 'ssh'] }),
      ...plan.options,
      config,
      trusted,
      timeoutMs: caller.timeoutMs ?? limits.processMs,
      stopWhenFull: false,
      onOutput: caller.onOutput,
    }),
  );

  // Git lists the state of the work tree after a tab, and names single paths when it fails or warns.
  const mayName = output.code !== 0 || /\t|^warning:/m.test(`${output.stdout}\n${output.stderr}`);
  if (mayName && plan.args[0] !== 'init' && plan.args[0] !== 'clone') {
    const state = await statusEntries(context, ['--untracked-files=all', '--ignore-submodules=dirty']).catch(() => []);
    for (const { path } of state) scope.admitsEntry(path);
  }
  const stdout = hidesChanges ? output.stdout.replace(/^ \d+ files? changed.*\n/gm, '') : output.stdout;
  scope.withheld ||= stdout !== output.stdout;
  return { ...output, stdout: maskCredentials(scope.scrub(stdout)) };
}

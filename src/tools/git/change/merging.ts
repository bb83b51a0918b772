import { notSupported, type ScopeError } from '../../../base/errors.ts';
import { unfinishedOperation } from '../../../repo/repository.ts';
import type { Context } from '../context.ts';
import type { Invocation } from '../invocation.ts';
import { diffChanges, dirtyEntries, logChanges, pathsOf } from '../listings.ts';
import {
  emptyTree,
  fatal,
  findCommits,
  headOrEmpty,
  pinRanges,
  requireCommits,
  unknownRevision,
} from '../revisions.ts';
import { uncommitted } from './at-risk.ts';
import type { Plan, Target } from './plan.ts';
import { indexTree, mergeTargets, reversed } from './replay.ts';
import { changesTo, previousIfDash } from './switching.ts';

/** The others change where files land, or are not needed. */
const strategyOptions = /^(ours|theirs|patience|renormalize|ignore-(space-change|all-space|space-at-eol|cr-at-eol))$/;

/** What the config may add to a merge without changing where files land. */
const plainMergeOptions = /^(\s*--(no-)?(ff|ff-only|commit|squash|stat|log(=\d+)?|edit|signoff)(?!\S))*\s*$/;

function argsOf({ git }: Context, invocation: Invocation): string[] {
  const steering = git.config.settings.find(
    ({ key, value }) =>
      (key === 'pull.twohead' && !/^(ort|recursive)$/.test(value)) ||
      (invocation.name === 'merge' && /^branch\..*\.mergeoptions$/s.test(key) && !plainMergeOptions.test(value)),
  );
  if (steering)
    throw notSupported(
      `The setting ${steering.key} changes how git merges, so the result cannot be checked. Ask the user to run this.`,
    );
  if (!invocation.values('--strategy-option').every((option) => strategyOptions.test(option)))
    throw notSupported('-X takes ours, theirs, patience, renormalize or one of the ignore-… options.');
  return [...invocation.argv(), ...invocation.operands];
}

/** An autostash takes every local change off the disk, and puts it back later. */
async function withAutostash(context: Context, invocation: Invocation, plan: Plan): Promise<Plan> {
  const byConfig = context.git.config.isOn(`${invocation.name}.autostash`) && !invocation.has('--no-autostash');
  if (!byConfig && !invocation.has('--autostash')) return plan;
  const dirty = await dirtyEntries(context);
  return { ...plan, dirty, checkout: [...(plan.checkout ?? []), ...dirty] };
}

/** What replaying some commits on `ours` may write. */
async function replayTargets(context: Context, selection: string[], ours: string, reverts = false): Promise<Target[]> {
  const changes = await logChanges(context, ['-m', ...selection]);
  const bases = async (): Promise<string[]> =>
    (
      await context.git.text(['log', '--no-show-signature', `--format=${reverts ? '%H' : '%P'}`, ...selection, '--'])
    ).match(/[\da-f]+/g) ?? [];
  return mergeTargets(context, reverts ? reversed(changes) : changes, ours, bases);
}

/** The one head that the last fetch marked for merging. The bare name stands for the first that it saw, marked or not. */
export function fetchedHead(context: Context): string {
  const heads = context.git.stateFile('FETCH_HEAD')?.match(/^[\da-f]+(?=\t\t)/gm) ?? [];
  if (heads.length === 1) return heads[0];
  if (heads.length === 0)
    throw fatal('No branch to merge or rebase onto was fetched. Has it been deleted? See branch -r.');
  throw notSupported('Several branches were fetched. Merge them one at a time, by name.');
}

export async function merge(context: Context, invocation = context.invocation): Promise<Plan> {
  if (invocation.has('--continue', '--abort', '--quit')) return resume(context);
  invocation.expectOperands(0, 1, 'COMMIT');
  const [name = '@{upstream}'] = invocation.operands;
  const [theirs] = await requireCommits(context, [name === 'FETCH_HEAD' ? fetchedHead(context) : previousIfDash(name)]);
  const ours = await headOrEmpty(context);
  const found = (await context.git.run(['merge-base', '--all', ours, theirs!])).stdout.match(/[\da-f]+/g);
  const bases = found ?? [await emptyTree(context)];
  const differing = new Set(pathsOf(await diffChanges(context, [ours, theirs!])));
  const checkout: Target[] = [];
  for (const base of bases) {
    // A path that both sides lack may have been renamed on both.
    const changes = (await diffChanges(context, [base, theirs!])).filter(
      ({ path: changed, status }) => status === 'D' || differing.has(changed),
    );
    checkout.push(...(await mergeTargets(context, changes, ours, () => Promise.resolve([base]))));
  }
  return withAutostash(context, invocation, { args: argsOf(context, invocation), checkout, movesBranch: true });
}

export async function rebase(context: Context, invocation = context.invocation): Promise<Plan> {
  if (invocation.has('--continue', '--abort', '--skip', '--quit')) return resume(context);
  invocation.expectOperands(0, 2, '[--onto COMMIT] [UPSTREAM [BRANCH]]');
  const [typed = '@{upstream}', branch] = invocation.operands;
  const base = previousIfDash(typed);
  const [local] = branch === undefined ? [] : await findCommits(context, [`refs/heads/${branch}`]);
  const [upstream, tip, onto] = await requireCommits(context, [
    base,
    local ?? branch ?? 'HEAD',
    invocation.value('--onto') ?? base,
  ]);
  const checkout = [
    ...(await changesTo(context, onto!)),
    ...(branch === undefined ? [] : await changesTo(context, tip!)),
    ...(await replayTargets(context, ['--no-merges', `${upstream}..${tip}`], onto!)),
  ];
  return withAutostash(context, invocation, { args: argsOf(context, invocation), checkout, movesBranch: true });
}

/** `cherry-pick` and `revert`. */
export async function pick(context: Context): Promise<Plan> {
  const { invocation } = context;
  if (invocation.has('--continue', '--abort', '--skip', '--quit')) return resume(context);
  invocation.expectOperands(1, Infinity, 'COMMIT...');
  const ranges = await pinRanges(context, invocation.operands.map(previousIfDash));
  if (ranges.includes(undefined)) throw unknownRevision(invocation.operands[ranges.indexOf(undefined)]!);
  const selection = ['--no-walk', ...(ranges as string[])];
  const ours = await (invocation.has('--no-commit') ? indexTree : headOrEmpty)(context);
  const checkout = await replayTargets(context, selection, ours, invocation.name === 'revert');
  return { args: argsOf(context, invocation), checkout, movesBranch: true };
}

/** Goes on with, or gives up, an unfinished operation. The user may have started it, so its own files say what is left. */
async function resume(context: Context): Promise<Plan> {
  const { invocation, git } = context;
  invocation.expectOperands(0, 0, '--continue');
  const plan: Plan = { args: invocation.argv(), movesBranch: true };
  const operation = unfinishedOperation(git.repository);
  if (operation === undefined || invocation.has('--quit')) return plan;
  if (operation !== invocation.name) throw fatal(`A ${operation} is in progress, not a ${invocation.name}.`);
  if (operation === 'rebase' && context.git.stateFile('rebase-merge/onto') === undefined)
    throw forTheUser('uses the apply backend');

  // These reset the work tree, and so also reach the files that the user has told git not to watch.
  const resets = operation === 'rebase' && invocation.has('--abort', '--skip');
  const dirty = await (resets ? uncommitted : dirtyEntries)(context);
  const autostash = context.git
    .stateFile(operation === 'rebase' ? 'rebase-merge/autostash' : 'MERGE_AUTOSTASH')
    ?.trim();
  const restored = autostash ? await diffChanges(context, [`${autostash}^`, autostash]) : [];
  const staged = dirty.filter((entry) => entry.staged !== ' ');
  // A rebase resets the whole work tree; the others keep the changes that were never staged.
  const discarded = operation === 'rebase' ? dirty : staged;
  if (invocation.has('--abort')) {
    const start = context.git.stateFile(operation === 'rebase' ? 'rebase-merge/orig-head' : 'sequencer/head')?.trim();
    return { ...plan, dirty, checkout: [...(start ? await changesTo(context, start) : []), ...discarded, ...restored] };
  }
  const checkout = [...(await remainingTargets(context)), ...restored, ...(invocation.has('--skip') ? discarded : [])];
  return { ...plan, dirty, checkout, entries: pathsOf(staged) };
}

async function remainingTargets(context: Context): Promise<Target[]> {
  const isRebase = context.invocation.name === 'rebase';
  const todo = context.git.stateFile(isRebase ? 'rebase-merge/git-rebase-todo' : 'sequencer/todo') ?? '';
  // The sequencer's list still starts with the commit that stopped it.
  const steps = todo
    .split('\n')
    .filter((line) => /^\s*\w/.test(line) && !/^(noop|d|drop|b|break|u|update-ref)\b/.test(line))
    .slice(isRebase ? 0 : 1);
  const commits = steps.map((step) => {
    const id = /^(?:p|pick|revert|r|reword|e|edit|s|squash|f|fixup)(?: -[cC])? ([\da-f]+)\b/.exec(step)?.[1];
    if (id === undefined) throw forTheUser('has a step other than applying a commit');
    return id;
  });
  if (commits.length === 0) return [];
  return replayTargets(
    context,
    ['--no-walk', ...commits],
    await headOrEmpty(context),
    context.invocation.name === 'revert',
  );
}

function forTheUser(reason: string): ScopeError {
  return notSupported(`This rebase ${reason}, which cannot be checked. Ask the user to finish it.`);
}

import { invalidRequest, notSupported, type ScopeError } from '../../../base/errors.ts';
import { emptyObject } from '../../../repo/objects.ts';
import { unfinishedOperation } from '../../../repo/state.ts';
import type { Context } from '../context.ts';
import type { Invocation } from '../invocation.ts';
import { diffChanges, dirtyEntries, logChanges, pathsOf } from '../listings.ts';
import { refusal } from '../parse.ts';
import { fatal, findCommits, headOrEmpty, requireCommits, requireRanges } from '../revisions.ts';
import { uncommitted } from './at-risk.ts';
import type { Plan, Target } from './plan.ts';
import { indexTree, mergeTargets, reversed } from './replay.ts';
import { changesTo, previousIfDash } from './switching.ts';
import { commitOf, readTodo, stepsIn } from './todo.ts';

/** The others change where files land, or are not needed. */
const strategyOptions = /^(ours|theirs|patience|renormalize|ignore-(space-change|all-space|space-at-eol|cr-at-eol))$/;

/** What the config may add to a merge without changing where files land. */
const plainMergeOptions = /^(\s*--(no-)?(ff|ff-only|commit|squash|stat|log(=\d+)?|edit|signoff)(?!\S))*\s*$/;

/** A merge and a rebase keep their names: git writes those into messages, conflict markers and the reflog. */
function argsOf({ git }: Context, invocation: Invocation, operands = invocation.operands): string[] {
  const steering = git.config.settings.find(
    ({ key, value }) =>
      (/^pull\.(twohead|octopus)$/.test(key) && !/^(ort|octopus)$/.test(value)) ||
      (invocation.name === 'merge' && /^branch\..*\.mergeoptions$/s.test(key) && !plainMergeOptions.test(value)),
  );
  if (steering)
    throw notSupported(
      `The setting ${steering.key} changes how git merges, so the result cannot be checked. Ask the user to run this.`,
    );
  if (!invocation.values('--strategy-option').every((option) => strategyOptions.test(option)))
    throw refusal('-X with that option', 'Use ours, theirs, patience, renormalize or one of the ignore-… options.');
  // `recursive` writes files that the index does not show, and any other name is that of a program.
  if (!invocation.values('--strategy').every((name) => /^(ort|ours)$/.test(name)))
    throw refusal('--strategy with that name', 'Use ort or ours.');
  return [...invocation.argv(), ...operands];
}

/** Whether the strategy takes nothing from the other side. A fast-forward, or a first commit, would go round it. */
function keepsOurs({ git }: Context, invocation: Invocation, ours: string): boolean {
  const strategies = invocation.values('--strategy');
  const mayGoRound = invocation.has('--ff', '--ff-only') || ours === emptyObject(git, 'tree');
  return strategies.length > 0 && strategies.every((name) => name === 'ours') && !mayGoRound;
}

/** An autostash takes every local change off the disk, and puts it back later. */
async function withAutostash(context: Context, invocation: Invocation, plan: Plan): Promise<Plan> {
  const byConfig = context.git.config.isOn(`${invocation.name}.autostash`) && !invocation.has('--no-autostash');
  if (!byConfig && !invocation.has('--autostash')) return plan;
  const dirty = await dirtyEntries(context);
  return { ...plan, checkout: [...(plan.checkout ?? []), ...dirty], merges: plan.merges || dirty.length > 0 };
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

/** The heads that the last fetch marked for merging. The bare name stands for the first that it saw, marked or not. */
export function fetchedHeads(context: Context): string[] {
  const heads = context.git.stateFile('FETCH_HEAD')?.match(/^[\da-f]+(?=\t\t)/gm);
  if (heads) return heads;
  throw fatal(
    'No branch to merge or rebase onto was fetched. Has it been deleted, or has this branch no upstream? Write: git pull REMOTE BRANCH',
  );
}

export async function merge(context: Context, invocation = context.invocation): Promise<Plan> {
  if (invocation.has('--continue', '--abort', '--quit')) return resume(context);
  const names = (invocation.operands.length > 0 ? invocation.operands : ['@{upstream}']).flatMap((name) =>
    name === 'FETCH_HEAD' ? fetchedHeads(context) : previousIfDash(name),
  );
  const ours = await headOrEmpty(context);
  const checkout: Target[] = [];
  let merges = names.length > 1;
  const heads = await requireCommits(context, names);
  for (const theirs of keepsOurs(context, invocation, ours) ? [] : heads) {
    const [found, between] = await Promise.all([
      context.git.run(['merge-base', '--all', ours, theirs]),
      diffChanges(context, [ours, theirs]),
    ]);
    const differing = new Set(pathsOf(between));
    for (const base of found.stdout.match(/[\da-f]+/g) ?? [emptyObject(context.git, 'tree')]) {
      if (base === ours) checkout.push(...between);
      if (base === ours || base === theirs) continue;
      merges = true;
      // A path that both sides lack may have been renamed on both.
      const changes = (await diffChanges(context, [base, theirs])).filter(
        ({ path: changed, status }) => status === 'D' || differing.has(changed),
      );
      checkout.push(...(await mergeTargets(context, changes, ours, () => Promise.resolve([base]))));
    }
  }
  const args = argsOf(context, invocation);
  // A merge that fails resets the work tree, and then brings the staged changes back.
  const nearby = pathsOf(await diffChanges(context, ['--cached']));
  return withAutostash(context, invocation, { args, checkout, merges, nearby, movesBranch: true });
}

export async function rebase(context: Context, invocation = context.invocation): Promise<Plan> {
  if (invocation.has('--continue', '--abort', '--skip', '--quit')) return resume(context);
  const { git, stdin } = context;
  if (
    invocation.has('--interactive')
      ? !stdin && !invocation.has('--autosquash') && !git.config.isOn('rebase.autosquash')
      : stdin
  )
    throw invalidRequest(
      'rebase -i takes its to-do list as `stdin`: a line for each commit, oldest first, such as "pick ID" or "fixup ID".',
    );
  const isRoot = invocation.has('--root');
  const [typed = '@{upstream}', branch] = isRoot ? ['HEAD', ...invocation.operands] : invocation.operands;
  const base = previousIfDash(typed);
  const [local] = branch === undefined ? [] : await findCommits(context, [`refs/heads/${branch}`]);
  const [upstream, tip, named] = await requireCommits(context, [
    base,
    local ?? branch ?? 'HEAD',
    invocation.value('--onto') ?? base,
  ]);
  const kept = invocation.has('--keep-base') ? (await git.text(['merge-base', upstream!, tip!])).trim() : undefined;
  const onto = kept ?? (isRoot && !invocation.has('--onto') ? emptyObject(git, 'tree') : named!);
  const todo = stdin ? await readTodo(context) : undefined;
  const walk = [...(invocation.has('--rebase-merges') ? [] : ['--no-merges']), isRoot ? tip! : `${upstream}..${tip}`];
  const checkout = [
    ...(await changesTo(context, onto)),
    ...(branch === undefined ? [] : await changesTo(context, tip!)),
    ...(await replayTargets(context, walk, onto)),
    ...(todo?.commits.length ? await replayTargets(context, ['--no-walk', ...todo.commits], onto) : []),
  ];
  const [command, ...rest] = argsOf(context, invocation);
  // Before git 2.44, only an interactive rebase heeds --autosquash.
  const args = [command!, ...(invocation.has('--autosquash') ? ['--interactive'] : []), ...rest];
  return withAutostash(context, invocation, {
    args,
    checkout,
    merges: true,
    movesBranch: true,
    options: todo?.options,
  });
}

/** `cherry-pick` and `revert`. */
export async function pick(context: Context): Promise<Plan> {
  const { invocation } = context;
  if (invocation.has('--continue', '--abort', '--skip', '--quit')) return resume(context);
  invocation.expectOperands(1, Infinity, 'COMMIT...');
  const ranges = await requireRanges(context, invocation.operands.map(previousIfDash));
  const ours = await (invocation.has('--no-commit') ? indexTree : headOrEmpty)(context);
  // A revert heeds no strategy.
  const reverts = invocation.name === 'revert';
  const checkout =
    !reverts && keepsOurs(context, invocation, ours)
      ? []
      : await replayTargets(context, ['--no-walk', ...ranges], ours, reverts);
  return { args: argsOf(context, invocation, ranges), checkout, merges: true, movesBranch: true };
}

/** Goes on with, or gives up, an unfinished operation. The user may have started it, so its own files say what is left. */
async function resume(context: Context): Promise<Plan> {
  const { invocation, git } = context;
  invocation.expectOperands(0, 0, '--continue');
  const plan: Plan = { args: invocation.argv(), movesBranch: true };
  const unfinished = await unfinishedOperation(git);
  // A merge or a pick may be under way inside another operation.
  const operation = invocation.name;
  if (unfinished === undefined || invocation.has('--quit') || (operation === 'rebase' && unfinished !== 'rebase'))
    return plan;
  if (operation === 'rebase' && context.git.stateFile('rebase-merge/onto') === undefined)
    throw forTheUser('uses the apply backend');

  // These reset the work tree, and so also reach the files that the user has told git not to watch.
  const resets = operation === 'rebase' && invocation.has('--abort', '--skip');
  const dirty = await (resets ? uncommitted : dirtyEntries)(context);
  const staged = dirty.filter((entry) => entry.staged !== ' ');
  // A rebase resets the whole work tree; the others keep the changes that were never staged.
  const discarded = operation === 'rebase' ? dirty : staged;
  if (invocation.has('--abort')) {
    const start = context.git.stateFile(operation === 'rebase' ? 'rebase-merge/orig-head' : 'sequencer/head')?.trim();
    return { ...plan, checkout: [...(start ? await changesTo(context, start) : []), ...discarded] };
  }
  const checkout = [...(await remainingTargets(context)), ...(invocation.has('--skip') ? discarded : [])];
  return { ...plan, checkout, merges: true, nearby: await atLabels(context), entries: pathsOf(staged) };
}

async function remainingTargets(context: Context): Promise<Target[]> {
  const isRebase = context.invocation.name === 'rebase';
  const todo = context.git.stateFile(isRebase ? 'rebase-merge/git-rebase-todo' : 'sequencer/todo') ?? '';
  // The sequencer's list still starts with the commit that stopped it.
  const commits = stepsIn(todo)
    .slice(isRebase ? 0 : 1)
    .flatMap((step) => {
      const id = commitOf(step);
      if (id === false || !/^[\da-f]*$/.test(id ?? '')) throw forTheUser('has a step that runs a program');
      return id ?? [];
    });
  if (commits.length === 0) return [];
  return replayTargets(context, ['--no-walk', ...commits], await headOrEmpty(context), todo.startsWith('revert'));
}

/** Where the commits differ that the rest of a `rebase --rebase-merges` resets to or merges. */
async function atLabels(context: Context): Promise<string[]> {
  const labels = stepsIn(context.git.stateFile('rebase-merge/git-rebase-todo') ?? '').flatMap(
    (step) => /^(?:t|reset|m|merge)(?: -[cC] \S+)? ([^#]*)/.exec(step)?.[1]!.match(/\S+/g) ?? [],
  );
  if (labels.length === 0) return [];
  const names = labels.flatMap((label) => [`refs/rewritten/${label}`, label]);
  const changes: Target[] = [];
  for (const commit of new Set(await findCommits(context, names)))
    if (commit) changes.push(...(await changesTo(context, commit)));
  return pathsOf(changes);
}

function forTheUser(reason: string): ScopeError {
  return notSupported(`This rebase ${reason}, which cannot be checked. Ask the user to finish it.`);
}

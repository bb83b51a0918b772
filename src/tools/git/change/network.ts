import { notSupported } from '../../../base/errors.ts';
import { isWithin } from '../../../base/paths.ts';
import { isOff } from '../../../repo/config.ts';
import { tipsOf } from '../../../repo/restore.ts';
import { GitFailure, type GitOutput } from '../../../repo/start-git.ts';
import { markRefusedFetch } from '../../../repo/trust.ts';
import { Replan } from '../content.ts';
import type { Context, GitReply } from '../context.ts';
import { Invocation, type Flag } from '../invocation.ts';
import { refusal } from '../parse.ts';
import { maskCredentials } from '../quoting.ts';
import { fatal, findCommits, requireCommits } from '../revisions.ts';
import { requireForce, requireTrust } from '../trust.ts';
import { carryOut } from './carry-out.ts';
import { refuseKnownHistory, refuseUncovering } from './copies.ts';
import { installLfsHooks } from './lfs.ts';
import { fetchedHeads, merge, rebase } from './merging.ts';
import type { Plan } from './plan.ts';
import { currentBranch, defaultRemote, farEnd, over, reachRemotes, remoteNames, type Remote } from './remotes.ts';

function readRefspec(refspec: string): { source: string; destination?: string } {
  const [, source, destination] = /^\+?(.*?)(?::([^:]*))?$/s.exec(refspec)!;
  // Git gives other refs a meaning of its own: notes, replacements, stashes.
  if (destination?.startsWith('refs/') && !/^refs\/(heads|tags|remotes|for)\//.test(destination))
    throw notSupported('A refspec may write only branches, tags and remote-tracking refs. Name one of those.');
  return { source: source!, destination };
}

export async function fetch(context: Context, invocation = context.invocation): Promise<Plan> {
  const [given, ...refspecs] = invocation.operands;
  const all = invocation.has('--all');
  const names = all ? remoteNames(context.git.config) : [given ?? (await defaultRemote(context))];
  const local = refspecs
    .map(readRefspec)
    .filter(({ destination }) => destination && !destination.startsWith('refs/remotes/'));
  const ids = refspecs.map((refspec) => readRefspec(refspec).source).filter((source) => /^[\da-f]{40,}$/i.test(source));
  const remotes = await reachRemotes(context, names);
  for (const remote of remotes) if (remote.local) await refuseUncovering(remote.local, context.scope, ids);
  return {
    args: [...invocation.argv(), ...(all ? invocation.operands : [...farEnd(remotes), ...names, ...refspecs])],
    options: over(remotes),
    movesBranch: local.length > 0,
    verify: (delta) => refuseFetched(context, tipsOf({ refs: delta.after.refs })),
  };
}

/** A fetch can bring a history that a rule closes elsewhere. Its objects stay, so ids are no longer taken on trust. */
async function refuseFetched(context: Context, tips: readonly string[]): Promise<void> {
  const { git } = context;
  const fetched = git.stateFile('FETCH_HEAD')?.match(/^[\da-f]+/gm) ?? [];
  const known = new Set(tipsOf(await context.before!.refs));
  const arrived = [...tips, ...fetched].filter((id) => !known.has(id));
  if (arrived.length === 0) return;
  try {
    await refuseKnownHistory(context, ['--stdin'], [...arrived, ...Array.from(known, (id) => `^${id}`), ''].join('\n'));
  } catch (error) {
    markRefusedFetch(git);
    throw error;
  }
}

export function remoteUpdate(context: Context): Promise<Plan> {
  const { flags, operands } = context.invocation;
  return fetch(context, new Invocation('fetch', operands.length > 0 ? flags : [...flags, { name: '--all' }], operands));
}

/** `ls-remote`, and the subcommands of `remote` that ask one what it has. */
export async function askRemote(context: Context): Promise<Plan> {
  const { invocation } = context;
  const { name: command } = invocation;
  const operands =
    command === 'ls-remote' && invocation.operands.length === 0 ? [await defaultRemote(context)] : invocation.operands;
  const isOffline = command === 'remote set-head' ? !invocation.has('--auto') : invocation.has('-n');
  const remotes = await reachRemotes(
    context,
    isOffline ? [] : /show|prune/.test(command) ? operands : operands.slice(0, 1),
  );
  return {
    args: [...invocation.argv(), ...(command === 'ls-remote' ? farEnd(remotes) : []), ...operands],
    options: over(remotes),
    unrecorded: /ls-remote|show/.test(command),
  };
}

export async function push(context: Context): Promise<Plan> {
  const { invocation, git, caller } = context;
  const [name = await defaultRemote(context), ...typed] = invocation.operands;
  const refspecs = (typed.length > 0 ? typed : git.config.all(`remote.${name}.push`)).map(readRefspec);
  // An object id could name a blob, and send it under a name that no rule covers.
  const sources = invocation.has('--delete') ? [] : refspecs.map(({ source }) => source).filter(Boolean);
  const commits = await (sources.some((source) => source.includes(':')) ? requireCommits : findCommits)(
    context,
    sources,
  );

  const remotes = await reachRemotes(context, [name]);
  let runsHooks = false;
  for (const { local } of remotes) {
    if (!local) continue;
    if (
      /^(updateinstead|ignore|warn|false)$/i.test(local.git.config.get('receive.denycurrentbranch') ?? '') &&
      local.scope.top !== local.git.repository.gitDirectory
    )
      throw notSupported('A push may change what that repository has checked out. Pull from there instead.');
    await refuseUncovering(
      context,
      local.scope,
      commits.flatMap((id) => id ?? []),
    );
    runsHooks = (await requireTrust(caller, local.git, 'receive')) || local.git.hooks('receive').isUsers || runsHooks;
  }
  await installLfsHooks(context);
  const rest = [...farEnd(remotes, { runsHooks }), name, ...typed];
  // With none of these, git itself refuses whatever would lose a commit.
  const isPlain =
    !invocation.has('--force', '--force-with-lease', '--delete', '--prune') &&
    !git.config.settings.some(({ key }) => key === `remote.${name}.push` || key === `remote.${name}.mirror`) &&
    typed.every((refspec) => /^[^+:]+$/.test(refspec));
  const mayLose = !isPlain && !invocation.isDryRun && !context.scope.policy.has('git-force');
  const trial = [...invocation.argv('--quiet', '--set-upstream'), '--dry-run', '--porcelain', '--no-verify', ...rest];
  return {
    args: [...invocation.argv(), ...rest],
    options: { ...over(remotes), stockHooks: isWithin(git.hooks().folder, git.repository.commonDirectory) },
    unrecorded: true,
    rehearse: mayLose ? async (run) => judgeTrial(context, remotes, await run(trial)) : undefined,
  };
}

/** Asks if a dry run shows that the remote would lose anything. Gives the run's output if it did not get that far. */
function judgeTrial(context: Context, remotes: readonly Remote[], trial: GitOutput): GitOutput | undefined {
  const updates = [...trial.stdout.matchAll(/^(.)\t.*:([^:\t]+)\t(\S*)/gm)];
  if (trial.code !== 0 && (updates.length === 0 || remotes.length > 1)) return trial;
  const losses = updates.flatMap(([, sign, ref, ids]) =>
    sign === '-' ? `delete ${ref}` : sign === '+' ? `force-push ${ref} (${ids})` : [],
  );
  const where = remotes.map(({ url }) => maskCredentials(url)).join(' and ');
  if (losses.length > 0) requireForce(context, `${losses.join(', ')} at ${where}`);
  return undefined;
}

const fetchFlags = '--all --prune --tags --no-tags --depth --unshallow --verbose --quiet';
const joinFlags = '--autostash --no-autostash --strategy --strategy-option --signoff --no-verify --quiet';
const mergeFlags = `${joinFlags} --ff --no-ff --ff-only --squash --commit --no-commit --stat --no-stat --log --allow-unrelated-histories`;

function partOf(
  { flags }: Invocation,
  name: 'fetch' | 'merge' | 'rebase',
  names: string,
  operands: readonly string[],
  more: Flag[] = [],
): Invocation {
  return new Invocation(name, [...flags.filter((flag) => names.split(' ').includes(flag.name)), ...more], operands);
}

/** A fetch, then a merge or a rebase: what the second would change is known only after the first. One undo takes back both. */
export async function pull(context: Context): Promise<GitReply> {
  const { invocation, git, caller, scope } = context;
  caller.guard.executable(scope.top);
  const branch = await currentBranch(context);
  const tracksIt =
    git.config.get(`branch.${branch}.merge`) !== undefined &&
    [undefined, git.config.get(`branch.${branch}.remote`)].includes(invocation.operands[0]);
  if (invocation.operands.length < 2 && !tracksIt)
    throw fatal('There is no tracking information for the current branch. Write: git pull REMOTE BRANCH');

  const given = invocation.has('--no-rebase')
    ? 'false'
    : invocation
        .values('--rebase')
        .map((value) => value || 'true')
        .at(-1);
  const choice = given ?? git.config.get(`branch.${branch}.rebase`) ?? git.config.get('pull.rebase');
  const fastForward = invocation.has('--ff', '--no-ff', '--ff-only') ? undefined : git.config.get('pull.ff');
  // A branch with no commit yet has nothing to rebase.
  const rebases =
    (await context.before!.refs).headId !== undefined &&
    !isOff(choice ?? '') &&
    !invocation.has('--ff-only') &&
    (given !== undefined || fastForward !== 'only');
  if (rebases && /^(i|interactive)$/.test(choice!))
    throw refusal('pull --rebase=interactive', 'Fetch, then run rebase -i.');
  // Read before the fetch moves the upstream, which may have been rewritten.
  const [remote, wanted] = invocation.operands;
  const upstream = wanted === undefined ? '@{upstream}' : `refs/remotes/${remote}/${wanted}`;
  const forkPoint = rebases ? (await git.run(['merge-base', '--fork-point', upstream, 'HEAD'])).stdout.trim() : '';

  const fetching = await fetch(context, partOf(invocation, 'fetch', fetchFlags, invocation.operands));
  const fetched = await carryOut(context, { ...fetching, unrecorded: true });
  const recordFetch = (): Promise<GitReply> => carryOut(context, { args: [] });
  if (fetched.code !== 0) return { ...fetched, undoId: (await recordFetch()).undoId };
  let joined: GitReply;
  try {
    const plan = await (rebases ? planRebase(context, choice!, forkPoint) : planMerge(context, choice, fastForward));
    joined = await carryOut(context, plan);
  } catch (error) {
    if (error instanceof Replan) throw error;
    const { undoId } = await recordFetch();
    if (!(error instanceof GitFailure)) throw error;
    joined = { ...error.output, undoId };
  }
  if (joined.stderr.includes('Not possible to fast-forward'))
    context.notes.push('The branches have diverged. Pull with --rebase or --no-rebase.');
  return { ...joined, stdout: fetched.stdout + joined.stdout, stderr: fetched.stderr + joined.stderr };
}

async function planRebase(context: Context, choice: string, forkPoint: string): Promise<Plan> {
  const [tip, ...others] = await requireCommits(context, fetchedHeads(context));
  if (others.length > 0) throw fatal('Cannot rebase onto multiple branches.');
  const { invocation, git } = context;
  // As git does, it only moves the branch where that is enough, which a change to another file does not stop.
  if ((await git.run(['merge-base', '--is-ancestor', 'HEAD', tip!])).code === 0) {
    const stashes =
      git.config.isOn('rebase.autostash') && !invocation.has('--no-autostash') ? [{ name: '--autostash' }] : [];
    return merge(context, partOf(invocation, 'merge', joinFlags, ['FETCH_HEAD'], [{ name: '--ff-only' }, ...stashes]));
  }
  const more = [{ name: '--onto', value: tip }, ...(/^(m|merges)$/.test(choice) ? [{ name: '--rebase-merges' }] : [])];
  return rebase(context, partOf(invocation, 'rebase', joinFlags, [forkPoint || tip!], more));
}

/** Git refuses to choose between a merge and a rebase for branches that have diverged. */
function planMerge(context: Context, choice: string | undefined, fastForward: string | undefined): Promise<Plan> {
  const { invocation } = context;
  const isChosen = choice !== undefined || fastForward !== undefined || invocation.has('--ff', '--no-ff', '--ff-only');
  const style = fastForward === 'only' || !isChosen ? ['--ff-only'] : isOff(fastForward ?? 'true') ? ['--no-ff'] : [];
  return merge(
    context,
    partOf(
      invocation,
      'merge',
      mergeFlags,
      ['FETCH_HEAD'],
      style.map((name) => ({ name })),
    ),
  );
}

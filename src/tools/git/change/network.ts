import { notSupported } from '../../../base/errors.ts';
import { isWithin } from '../../../base/paths.ts';
import { tipsOf } from '../../../repo/restore.ts';
import { withSpareObjects } from '../../../repo/scratch.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import { markRefusedFetch } from '../../../repo/trust.ts';
import { closedRemotes } from '../closed-settings.ts';
import type { Context } from '../context.ts';
import { Invocation } from '../invocation.ts';
import { maskCredentials } from '../quoting.ts';
import { fetchedIds, findCommits, requireCommits } from '../revisions.ts';
import { requireForce, requireTrust } from '../trust.ts';
import { refuseKnownHistory, refuseUncovering } from './copies.ts';
import { installLfsHooks } from './lfs.ts';
import type { Plan } from './plan.ts';
import { defaultRemote, farEnd, over, reachRemotes, remoteNames, type Remote } from './remotes.ts';
import { requirePushedSubmodules } from './unpushed.ts';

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
  const skipped = all ? closedRemotes(context) : [];
  context.scope.withheld ||= skipped.length > 0;
  const names = all
    ? remoteNames(context.git.config).filter((name) => !skipped.includes(name))
    : [given ?? (await defaultRemote(context))];
  const local = refspecs
    .map(readRefspec)
    .filter(({ destination }) => destination && !destination.startsWith('refs/remotes/'));
  const ids = refspecs.map((refspec) => readRefspec(refspec).source).filter((source) => /^[\da-f]{40,}$/i.test(source));
  const remotes = await reachRemotes(context, names);
  for (const remote of remotes) if (remote.local) await refuseUncovering(remote.local, context.scope, ids);
  return {
    args: [...invocation.argv(), ...(all ? invocation.operands : [...farEnd(remotes), ...names, ...refspecs])],
    options: {
      ...over(remotes),
      config: Object.fromEntries(skipped.map((name) => [`remote.${name}.skipFetchAll`, 'true'])),
    },
    movesBranch: local.length > 0,
    // A dry run downloads all the same, and nothing would judge that.
    rehearse: invocation.isDryRun
      ? (run) => withSpareObjects(context.git, (options) => run(undefined, options))
      : undefined,
    verify: (delta) => refuseFetched(context, tipsOf({ refs: delta.after.refs })),
  };
}

/** A fetch can bring a history that a rule closes elsewhere. Its objects stay, so ids are no longer taken on trust. */
async function refuseFetched(context: Context, tips: readonly string[]): Promise<void> {
  const { git } = context;
  const known = new Set(tipsOf(await context.before!.refs));
  const arrived = [...tips, ...fetchedIds(git)].filter((id) => !known.has(id));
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
    movesBranch: command === 'remote set-head',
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
  const sets = [...(invocation.has('--all') ? ['--branches'] : []), ...invocation.only('--tags')];
  const patterns = sources.filter((source) => source.includes('*')).map((source) => `--glob=${source}`);
  const isImplied = refspecs.length + sets.length === 0;
  await requirePushedSubmodules(
    context,
    name,
    isImplied ? ['HEAD'] : [...commits.flatMap((id) => id ?? []), ...sets, ...patterns],
  );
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

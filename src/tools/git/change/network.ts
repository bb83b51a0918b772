import { notSupported } from '../../../base/errors.ts';
import { isOff } from '../../../repo/config.ts';
import type { RunOptions } from '../../../repo/git.ts';
import type { Context, GitReply } from '../context.ts';
import { Invocation } from '../invocation.ts';
import { maskCredentials } from '../quoting.ts';
import { fatal, findCommits, lookUp, requireCommits } from '../revisions.ts';
import { requireTrust } from '../trust.ts';
import { carryOut } from './carry-out.ts';
import { refuseUncovering } from './copies.ts';
import { fetchedHead, merge, rebase } from './merging.ts';
import type { Plan } from './plan.ts';
import { reachRemotes, remoteNames, type Remote } from './remotes.ts';

/** Git may use just the transports that were judged. */
export function over(remotes: readonly Remote[]): RunOptions {
  return { protocols: remotes.map((remote) => remote.protocol) };
}

async function currentBranch({ git }: Context): Promise<string> {
  return (await git.run(['symbolic-ref', '--quiet', 'HEAD'])).stdout.trim().replace('refs/heads/', '');
}

/** The remote that git would choose. It is then named to git, so that both agree. */
async function defaultRemote(context: Context): Promise<string> {
  const { config } = context.git;
  const branch = await currentBranch(context);
  const forPush = context.invocation.name === 'push' ? [`branch.${branch}.pushremote`, 'remote.pushdefault'] : [];
  const names = remoteNames(config);
  const chosen = [...forPush, `branch.${branch}.remote`].map((key) => config.get(key)).find(Boolean);
  if (chosen === undefined && names.length !== 1 && !names.includes('origin'))
    throw fatal('No remote is configured for this branch. Name a remote or a URL.');
  return chosen ?? (names.length === 1 ? names[0]! : 'origin');
}

function readRefspec(refspec: string): { isForced: boolean; source: string; destination?: string } {
  const [, plus, source, destination] = /^(\+?)(.*?)(?::([^:]*))?$/s.exec(refspec)!;
  // Git gives other refs a meaning of its own: notes, replacements, stashes.
  if (destination?.startsWith('refs/') && !/^refs\/(heads|tags|remotes|for)\//.test(destination))
    throw notSupported('A refspec may write only branches, tags and remote-tracking refs. Name one of those.');
  return { isForced: plus === '+', source: source!, destination };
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
  const overwrites =
    local.some(({ isForced }) => isForced || invocation.has('--force', '--prune')) ||
    (invocation.has('--force') && invocation.has('--tags'));
  return {
    args: [...invocation.argv(), ...(all ? invocation.operands : [...names, ...refspecs])],
    options: over(remotes),
    movesBranch: local.length > 0,
    irreversible: overwrites ? `overwrite local refs by fetching ${refspecs.join(' ') || 'tags'}` : undefined,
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
    await requireTrust(caller, local.git, 'receive');
  }
  const deletes =
    invocation.has('--delete') || refspecs.some(({ source, destination }) => source === '' && destination);
  const forces =
    invocation.has('--force', '--force-with-lease') ||
    refspecs.some(({ isForced }) => isForced) ||
    git.config.isOn(`remote.${name}.mirror`);
  const what = `${typed.join(' ') || (await currentBranch(context))} at ${remotes.map(({ url }) => maskCredentials(url)).join(' and ')}`;
  return {
    args: [...invocation.argv(), name, ...typed],
    options: over(remotes),
    irreversible:
      (deletes || forces) && !invocation.has('--dry-run') ? `${deletes ? 'delete' : 'force-push'} ${what}` : undefined,
  };
}

/** A fetch, then a merge or a rebase: what the second would change is known only after the first. */
export async function pull(context: Context): Promise<GitReply> {
  const { invocation, git, caller, scope } = context;
  invocation.expectOperands(0, 2, '[REMOTE [BRANCH]]');
  caller.guard.executable(scope.top);
  const branch = await currentBranch(context);
  const tracksIt =
    git.config.get(`branch.${branch}.merge`) !== undefined &&
    [undefined, git.config.get(`branch.${branch}.remote`)].includes(invocation.operands[0]);
  if (invocation.operands.length < 2 && !tracksIt)
    throw fatal('There is no tracking information for the current branch. Write: git pull REMOTE BRANCH');
  const part = (name: 'fetch' | 'merge' | 'rebase', flags: string, operands: readonly string[]): Invocation =>
    new Invocation(
      name,
      invocation.flags.filter((flag) => flags.split(' ').includes(flag.name)),
      operands,
    );

  const configured = git.config.get(`branch.${branch}.rebase`) ?? git.config.get('pull.rebase');
  const fastForward = invocation.has('--ff', '--no-ff', '--ff-only') ? undefined : git.config.get('pull.ff');
  const [head] = await lookUp(context, ['HEAD']);
  // A branch with no commit yet has nothing to rebase.
  const rebases =
    head !== undefined &&
    !invocation.has('--no-rebase', '--ff-only') &&
    (invocation.has('--rebase') || (!isOff(configured ?? '') && fastForward !== 'only'));
  if (rebases && !invocation.has('--rebase') && /^(m|merges|i|interactive)$/.test(configured ?? ''))
    throw notSupported(
      `A pull that rebases with "${configured}" is not offered. Pull with --rebase, which flattens merges, or --no-rebase.`,
    );
  // Read before the fetch moves the upstream, which may have been rewritten.
  const forkPoint =
    rebases && invocation.operands.length < 2
      ? (await git.run(['merge-base', '--fork-point', '@{upstream}', 'HEAD'])).stdout.trim()
      : '';

  const fetched = await carryOut(
    context,
    await fetch(context, part('fetch', '--prune --tags --quiet', invocation.operands)),
  );
  if (fetched.code !== 0) return fetched;
  let plan: Plan;
  if (rebases) {
    const [tip] = await requireCommits(context, [fetchedHead(context)]);
    const { flags } = part('rebase', '--autostash --no-autostash --strategy-option --quiet', []);
    plan = await rebase(
      context,
      new Invocation('rebase', [...flags, { name: '--onto', value: tip }], [forkPoint || tip!]),
    );
  } else {
    const { flags } = part(
      'merge',
      '--ff --no-ff --ff-only --squash --no-commit --no-stat --autostash --no-autostash --allow-unrelated-histories --strategy-option --quiet',
      [],
    );
    // Git refuses to choose between a merge and a rebase for branches that have diverged.
    const isChosen =
      configured !== undefined ||
      fastForward !== undefined ||
      invocation.has('--no-rebase', '--ff', '--no-ff', '--ff-only');
    const style =
      fastForward === 'only' || !isChosen
        ? '--ff-only'
        : fastForward !== undefined && isOff(fastForward)
          ? '--no-ff'
          : undefined;
    plan = await merge(
      context,
      new Invocation('merge', [...flags, ...(style ? [{ name: style }] : [])], ['FETCH_HEAD']),
    );
  }
  const joined = await carryOut(context, plan);
  if (joined.stderr.includes('Not possible to fast-forward'))
    context.notes.push('The branches have diverged. Pull with --rebase or --no-rebase.');
  return { ...joined, stdout: fetched.stdout + joined.stdout, stderr: fetched.stderr + joined.stderr };
}

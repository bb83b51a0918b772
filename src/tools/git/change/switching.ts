import { invalidRequest } from '../../../base/errors.ts';
import { emptyObject } from '../../../repo/objects.ts';
import type { Context } from '../context.ts';
import { diffChanges, dirtyEntries, pathsOf, type GitChange } from '../listings.ts';
import { findCommits, headOrEmpty, requireCommits, splitOperands, unknownRevision } from '../revisions.ts';
import { uncommitted } from './at-risk.ts';
import { scopedPathspecs } from './globs.ts';
import type { Plan } from './plan.ts';
import { remoteNames } from './remotes.ts';

/** What differs between HEAD and a commit. */
export async function changesTo(context: Context, commit: string): Promise<GitChange[]> {
  return diffChanges(context, [await headOrEmpty(context), commit]);
}

/** What a checkout of a commit touches when it also discards every local change. */
async function forcedCheckout(context: Context, commit: string): Promise<Pick<Plan, 'checkout'>> {
  const [changes, dirty] = await Promise.all([changesTo(context, commit), uncommitted(context)]);
  return { checkout: [...changes, ...dirty] };
}

/** `-` is the previous branch. */
export function previousIfDash(name: string): string {
  return name === '-' ? '@{-1}' : name;
}

/** The commit of a branch to switch to. As git does, it takes a name that just one remote has for that branch. */
export async function findTarget(context: Context, name: string): Promise<string | undefined> {
  const tip = (await context.before?.refs)?.refs[`refs/heads/${name}`];
  if (tip && !tip.startsWith('ref:')) return tip;
  // A branch comes before a tag of the same name here, unlike everywhere else.
  const [branch, other] = await findCommits(context, [`refs/heads/${name}`, previousIfDash(name)]);
  if (branch ?? other) return branch ?? other;
  const remotes = remoteNames(context.git.config);
  const preferred = context.git.config.get('checkout.defaultremote');
  const guesses = await findCommits(
    context,
    remotes.map((remote) => `refs/remotes/${remote}/${name}`),
  );
  return guesses[remotes.indexOf(preferred!)] ?? guesses.find(Boolean);
}

export async function switchBranch(context: Context, found?: string): Promise<Plan> {
  const { invocation } = context;
  invocation.expectOperands(0, 1, '[-c NEW] [BRANCH]');
  const [name] = invocation.operands;
  const args = [...invocation.argv(), ...invocation.operands, ...(invocation.name === 'checkout' ? ['--'] : [])];
  const isForced = invocation.has('--force', '--discard-changes');
  const isEmptied = invocation.name === 'switch' && invocation.has('--orphan');
  if (name === undefined && !isForced && !isEmptied) return { args, movesBranch: true };

  const target = isEmptied ? emptyObject(context.git, 'tree') : (found ?? (await findTarget(context, name ?? 'HEAD')));
  if (target === undefined) throw unknownRevision(name ?? 'HEAD');
  // To merge the local changes, git takes them all off the disk.
  const merges = invocation.has('--merge', '--conflict');
  if (isForced || merges) return { args, merges, movesBranch: true, ...(await forcedCheckout(context, target)) };
  return { args, movesBranch: true, checkout: await changesTo(context, target), sparesChanges: true };
}

export async function checkout(context: Context): Promise<Plan> {
  const { invocation } = context;
  const { operands, paths = [] } = invocation;
  if (operands.length < 2 && paths.length === 0) {
    const target = operands[0] && (await findTarget(context, operands[0]));
    if (target || operands.length === 0 || invocation.has('-b', '-B', '--orphan'))
      return switchBranch(context, target || undefined);
  }
  const [source] = await (invocation.paths ? requireCommits : findCommits)(context, operands.slice(0, 1));
  const pathspecs = invocation.allOperands.slice(source === undefined ? 0 : 1);
  const command = [...invocation.argv(), ...(source === undefined ? [] : [source])];
  return restorePaths(context, command, pathspecs, { source, workTree: true, keepsOthers: true });
}

export async function restore(context: Context): Promise<Plan> {
  const { invocation } = context;
  const typed = invocation.value('--source');
  const [given] = typed === undefined ? [] : await requireCommits(context, [typed]);
  const source = given ?? (invocation.has('--staged') ? await headOrEmpty(context) : undefined);
  const args = [...invocation.argv('--source'), ...(given ? [`--source=${given}`] : [])];
  const workTree = invocation.has('--worktree') || !invocation.has('--staged');
  return restorePaths(context, args, invocation.allOperands, { source, workTree });
}

/** `source` is a commit, or else the index. With `keepsOthers`, a path that it lacks is left alone. */
async function restorePaths(
  context: Context,
  command: string[],
  typed: string[],
  { source, workTree, keepsOthers }: { source?: string; workTree: boolean; keepsOthers?: boolean },
): Promise<Plan> {
  const among = source === undefined ? [] : [`--with-tree=${source}`];
  const pathspecs = await scopedPathspecs(context, typed, { among, mustMatch: command[0] !== 'reset' });
  const args = [...command, '--', ...pathspecs];
  if (pathspecs.length === 0) return { args };
  const fromSource = source === undefined ? [] : await diffChanges(context, ['--cached', '-R', source], pathspecs);
  if (!workTree) return { args, entries: pathsOf(fromSource) };
  const dirty = await uncommitted(context, pathspecs);
  const changes = fromSource.filter((change) => !keepsOthers || change.status !== 'D');
  return { args, within: pathspecs, checkout: [...changes, ...dirty.filter((entry) => entry.unstaged !== ' ')] };
}

export async function reset(context: Context): Promise<Plan> {
  const { invocation } = context;
  const { revisions, pathspecs } = await splitOperands(context);
  if (!/^[\da-f]*$/.test(revisions.join(' '))) throw invalidRequest('Name one commit, not a range.');
  const target = revisions[0] ?? (await headOrEmpty(context));
  // By its name, so that the reflog reads as it would have.
  const args = [...invocation.argv(), ...invocation.operands.slice(0, revisions.length), '--', ...pathspecs];
  if (pathspecs.length > 0)
    return restorePaths(context, args.slice(0, args.indexOf('--')), pathspecs, { source: target, workTree: false });

  const movesBranch = revisions.length > 0 && target !== (await headOrEmpty(context));
  if (invocation.has('--hard')) return { args, movesBranch, ...(await forcedCheckout(context, target)) };
  const committed = await changesTo(context, target);
  if (invocation.has('--merge')) {
    // Git keeps what was never staged. ` A` is a file of which the index has only the name.
    const discarded = (await dirtyEntries(context)).filter(
      ({ staged, unstaged }) => staged !== ' ' || unstaged === 'A',
    );
    return { args, movesBranch, checkout: [...committed, ...discarded] };
  }
  if (invocation.has('--soft') && !invocation.has('--mixed', '--keep')) return { args, movesBranch, stored: committed };
  const staged = pathsOf(await diffChanges(context, ['--cached']));
  return {
    args,
    movesBranch,
    entries: staged,
    [invocation.has('--keep') ? 'checkout' : 'stored']: committed,
  };
}

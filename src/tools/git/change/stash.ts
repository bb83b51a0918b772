import { permissionDenied } from '../../../base/errors.ts';
import type { Context } from '../context.ts';
import { diffChanges, filesOf, type GitChange } from '../listings.ts';
import { fatal, findCommits, stashName } from '../revisions.ts';
import { uncommitted } from './at-risk.ts';
import { scopedPathspecs } from './globs.ts';
import type { Plan, Target } from './plan.ts';
import { indexTree, mergeTargets } from './replay.ts';
import { wouldClean } from './staging.ts';
import { changesTo } from './switching.ts';
import { writeRefusal } from './write-refusal.ts';

export async function stashPush(context: Context): Promise<Plan> {
  const { invocation } = context;
  const takesNew = invocation.has('--include-untracked', '--all');
  const among = ['--with-tree=HEAD', ...(takesNew ? ['--others'] : [])];
  const pathspecs = await scopedPathspecs(context, invocation.allOperands, { among });
  // With --staged, git takes all that is staged off the disk, whatever paths are named.
  const isStaged = invocation.has('--staged');
  const dirty = await uncommitted(context, pathspecs.length > 0 && !isStaged ? pathspecs : undefined);
  const flags = ['-d', ...(invocation.has('--all') ? ['-x'] : [])];
  return {
    args: [...invocation.argv(), '--', ...pathspecs],
    checkout: isStaged ? dirty.filter((entry) => entry.staged !== ' ') : dirty,
    removes: takesNew ? await wouldClean(context, flags, pathspecs.length > 0 ? pathspecs : [':/']) : [],
  };
}

/** A stash's parents are the commit that it was made on, its index, and its untracked files. */
async function readStash(context: Context, ours?: string): Promise<{ base: string; checkout: Target[] }> {
  const name = stashName(context.invocation);
  const [stash, base, index, untracked] = await findCommits(
    context,
    ['', '^1', '^2', '^3'].map((parent) => name + parent),
  );
  if (!stash || !base || !index) throw fatal(`${name} is not a stash entry. See stash list.`);
  const changes = [...(await diffChanges(context, [base, stash])), ...(await diffChanges(context, [base, index]))];
  const pending =
    ours && !context.invocation.has('--index') ? await withoutSettled(context, changes, base, ours) : changes;
  const merged = await mergeTargets(context, pending, ours ?? base, () => Promise.resolve([base]));
  const checkout = [...merged, ...(untracked ? await filesOf(context, untracked) : [])];
  // These were never committed, so the exception for protected files does not hold.
  if (checkout.filter(({ path }) => context.scope.refusal(path)).length > 0)
    throw permissionDenied(
      'This stash holds a path that this client may not read. Ask the user to apply it, or take back your own stash push with undo.',
    );
  return { base, checkout };
}

/** A stash of some paths also records all else that is staged. While that is still staged, git has nothing to write there. */
async function withoutSettled(
  context: Context,
  changes: readonly GitChange[],
  base: string,
  ours: string,
): Promise<GitChange[]> {
  const closed = changes.filter(({ path }) => writeRefusal(context.scope, { path }));
  if (closed.length === 0) return [...changes];
  const keyOf = ({ path, newId, newMode }: GitChange): string => `${newMode} ${newId} ${path}`;
  const staged = new Set((await diffChanges(context, [base, ours])).map(keyOf));
  const settled = new Set(closed.filter((change) => staged.has(keyOf(change))));
  for (const { path } of settled) context.scope.admits(path);
  return changes.filter((change) => !settled.has(change));
}

/** `apply` and `pop`. */
export async function stashApply(context: Context): Promise<Plan> {
  const { invocation } = context;
  const { checkout } = await readStash(context, await indexTree(context));
  return { args: [...invocation.argv(), ...invocation.operands], checkout, merges: true };
}

export async function stashBranch(context: Context): Promise<Plan> {
  const { invocation } = context;
  const { base, checkout } = await readStash(context);
  return {
    args: [...invocation.argv(), ...invocation.operands],
    checkout: [...(await changesTo(context, base)), ...checkout],
    merges: true,
    movesBranch: true,
  };
}

export function stashDrop({ invocation }: Context): Plan {
  if (invocation.name === 'stash drop') stashName(invocation);
  return { args: [...invocation.argv(), ...invocation.operands], movesBranch: true };
}

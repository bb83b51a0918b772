import { permissionDenied } from '../../../base/errors.ts';
import type { Context } from '../context.ts';
import { diffChanges, filesOf, pathsOf, statusEntries } from '../listings.ts';
import { checkPathspecs } from '../pathspecs.ts';
import { fatal, findCommits, stashName } from '../revisions.ts';
import { uncommitted } from './at-risk.ts';
import type { Plan } from './plan.ts';
import { indexTree, mergeTargets } from './replay.ts';

export async function stashPush(context: Context): Promise<Plan> {
  const { invocation } = context;
  const pathspecs = invocation.allOperands;
  checkPathspecs(context, pathspecs);
  const dirty = await uncommitted(context, pathspecs.length > 0 ? pathspecs : undefined);
  const state = invocation.has('--include-untracked')
    ? await statusEntries(context, ['--untracked-files=all'], pathspecs)
    : [];
  return {
    args: [...invocation.argv(), '--', ...pathspecs],
    checkout: invocation.has('--staged') ? dirty.filter((entry) => entry.staged !== ' ') : dirty,
    // Git leaves a nested repository, which is listed as a folder, where it is.
    removes: pathsOf(state.filter((entry) => entry.staged === '?' && !entry.path.endsWith('/'))),
  };
}

/** `apply` and `pop`. A stash's parents are the commit that it was made on, its index, and its untracked files. */
export async function stashApply(context: Context): Promise<Plan> {
  const { invocation } = context;
  const name = stashName(invocation);
  const [stash, base, index, untracked] = await findCommits(
    context,
    ['', '^1', '^2', '^3'].map((parent) => name + parent),
  );
  if (!stash || !base || !index) throw fatal(`${name} is not a stash entry. See stash list.`);
  const changes = [...(await diffChanges(context, [base, stash])), ...(await diffChanges(context, [base, index]))];
  const merged = await mergeTargets(context, changes, await indexTree(context), () => Promise.resolve([base]));
  const checkout = [...merged, ...(untracked ? await filesOf(context, untracked) : [])];
  // These were never committed, so the exception for protected files does not hold.
  if (checkout.some(({ path }) => context.scope.refusal(path)))
    throw permissionDenied('This stash holds a path that this client may not read. Ask the user to apply it.');
  return { args: [...invocation.argv(), ...invocation.operands], checkout };
}

export async function stashDrop(context: Context): Promise<Plan> {
  const { invocation, git } = context;
  const isOne = invocation.name === 'stash drop';
  if (!isOne) invocation.expectOperands(0, 0, '');
  const name = isOne ? stashName(invocation) : 'refs/stash';
  const [id] = await findCommits(context, [name]);
  const count = isOne || !id ? '' : (await git.text(['rev-list', '--walk-reflogs', '--count', name, '--'])).trim();
  return {
    args: [...invocation.argv(), ...invocation.operands],
    movesBranch: true,
    irreversible: id && `drop ${isOne ? name : `all stashes (${count})`} at ${id.slice(0, 12)}`,
  };
}

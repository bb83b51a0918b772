import { invalidRequest } from '../../../base/errors.ts';
import type { Context } from '../context.ts';
import { findCommits, requireCommits } from '../revisions.ts';
import type { Plan } from './plan.ts';

/** Says what is lost if some branches are deleted or moved to `kept`: nothing, where other refs hold their commits. */
export async function losesCommits(
  context: Context,
  branches: readonly string[],
  kept?: string,
): Promise<string | undefined> {
  const prefix = context.invocation.has('--remotes') ? 'refs/remotes/' : 'refs/heads/';
  const refs = branches.map((name) => prefix + name);
  if (branches.some((name) => name === '-' || name.includes('@{')))
    throw invalidRequest('Name the branch itself, so that it is clear which one is lost.');
  const tips = (await findCommits(context, refs)).flatMap((id) => id ?? []);
  if (tips.length === 0) return undefined;
  const others = ['heads', 'remotes', 'tags'].flatMap((kind) => [
    ...refs.map((ref) => `--exclude=${ref}`),
    `--glob=refs/${kind}/*`,
  ]);
  const held = kept ? [...others, kept] : others;
  const lost = await context.git.text(['rev-list', '--count', ...tips, '--not', ...held, '--']);
  if (Number(lost) === 0) return undefined;
  return `drop the unmerged branch ${branches.join(', ')} (at ${tips.map((id) => id.slice(0, 12)).join(', ')})`;
}

export async function branch(context: Context): Promise<Plan> {
  const { invocation } = context;
  const { operands } = invocation;
  const args = [...invocation.argv(), ...operands];
  const isForced = invocation.has('--force', '-D', '-M');
  if (invocation.has('--delete', '-D'))
    return { args, movesBranch: true, irreversible: isForced ? await losesCommits(context, operands) : undefined };
  if (invocation.has('--set-upstream-to', '--unset-upstream')) {
    await requireCommits(context, invocation.values('--set-upstream-to'));
    return { args, movesBranch: true };
  }
  invocation.expectOperands(1, 2, 'NAME [START]');
  const isRenamed = invocation.has('--move', '-M', '--copy');
  const [name, start = 'HEAD'] = isRenamed ? operands.toReversed() : operands;
  if (!isForced && (isRenamed || operands.length === 1)) return { args, movesBranch: isRenamed };
  const [kept] = await (isRenamed ? findCommits : requireCommits)(context, [start]);
  return {
    args,
    movesBranch: isForced,
    irreversible: isForced ? await losesCommits(context, [name!], kept) : undefined,
  };
}

export async function tag(context: Context): Promise<Plan> {
  const { invocation, git } = context;
  const { operands } = invocation;
  const args = [...invocation.argv(), ...operands];
  if (invocation.has('--delete')) return { args, movesBranch: true };
  invocation.expectOperands(1, 2, '[-m MESSAGE] NAME [COMMIT]');
  const isAnnotated =
    invocation.has('--annotate', '--sign') || (git.config.isOn('tag.gpgsign') && !invocation.has('--no-sign'));
  if (isAnnotated && !invocation.has('--message'))
    throw invalidRequest('git would open an editor, and there is none. Pass -m MESSAGE.');
  await requireCommits(context, operands.slice(1));
  return { args, movesBranch: invocation.has('--force') };
}

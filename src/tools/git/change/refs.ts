import { invalidRequest } from '../../../base/errors.ts';
import { otherHeadsOn } from '../../../repo/repository.ts';
import type { Context } from '../context.ts';
import { readInput } from '../patch-input.ts';
import { requireCommits } from '../revisions.ts';
import type { Plan } from './plan.ts';
import { currentBranch } from './remotes.ts';

/** The command and its flags, with the message of `-F` read through the guard. */
export function withMessageFile(context: Context): Required<Pick<Plan, 'args' | 'options'>> {
  const { invocation } = context;
  const file = invocation.value('--file');
  if (file === undefined) return { args: invocation.argv(), options: {} };
  return { args: [...invocation.argv('--file'), '--file=-'], options: { input: readInput(context, [file]) } };
}

export async function branch(context: Context): Promise<Plan> {
  const { invocation } = context;
  const args = [...invocation.argv(), ...invocation.operands];
  await requireCommits(context, invocation.values('--set-upstream-to'));
  if (invocation.has('--delete', '-D', '--set-upstream-to', '--unset-upstream')) return { args, movesBranch: true };
  invocation.expectOperands(1, 2, 'NAME [START]');
  const isRenamed = invocation.has('--move', '-M', '--copy');
  if (!isRenamed) await requireCommits(context, invocation.operands.slice(1));
  if (!invocation.has('--move', '-M')) return { args, movesBranch: isRenamed || invocation.has('--force') };
  // Git takes each work tree that is on the branch along.
  const old = invocation.operands.length > 1 ? invocation.operands[0]! : await currentBranch(context);
  return { args, movesBranch: true, extras: { trees: otherHeadsOn(context.git.repository, old), folders: [] } };
}

export async function tag(context: Context): Promise<Plan> {
  const { invocation, git } = context;
  const { operands } = invocation;
  const { args, options } = withMessageFile(context);
  if (invocation.has('--delete')) return { args: [...args, ...operands], movesBranch: true };
  invocation.expectOperands(1, 2, '[-m MESSAGE] NAME [COMMIT]');
  const isAnnotated =
    invocation.has('--annotate', '--sign') || (git.config.isOn('tag.gpgsign') && !invocation.has('--no-sign'));
  if (isAnnotated && !invocation.has('--message', '--file'))
    throw invalidRequest('git would open an editor, and there is none. Pass -m MESSAGE.');
  await requireCommits(context, operands.slice(1));
  return { args: [...args, ...operands], options, movesBranch: invocation.has('--force') };
}

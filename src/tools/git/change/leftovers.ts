// What an earlier merge has left for a later command to finish, whichever command that is.
import path from 'node:path';
import { lstatOrNone } from '../../../system/real-path.ts';
import type { Context } from '../context.ts';
import { diffChanges } from '../listings.ts';
import { findCommits } from '../revisions.ts';
import type { Plan } from './plan.ts';

/** These end a merge, or may run a `git commit`, which does. Any other command moves the autostash to the stash list. */
const mayConclude = /^(commit|merge|rebase|cherry-pick|revert|am)$/;

/** Adds the autostash that a command may apply, and the resolutions that rerere may record. */
export async function withLeftovers(context: Context, plan: Plan): Promise<Plan> {
  const { git, invocation, before } = context;
  const [command = ''] = plan.args;
  if (!before || !mayConclude.test(command) || invocation.isDryRun || invocation.has('--quit')) return plan;

  const pending = [
    git.stateFile('MERGE_AUTOSTASH') ?? (await before.refs).refs.MERGE_AUTOSTASH,
    command === 'rebase' ? git.stateFile('rebase-merge/autostash') : undefined,
  ].flatMap((id) => id?.trim() ?? []);
  let whole = withoutHiddenConflicts(context, plan);
  for (const stash of pending.length > 0 ? await findCommits(context, pending) : []) {
    const restored = stash ? await diffChanges(context, [`${stash}^`, stash]) : [];
    whole = { ...whole, checkout: [...(whole.checkout ?? []), ...restored], merges: true };
  }

  const resolutions = rerereConflicts(git.stateFile('MERGE_RR'))
    .map(({ id, variant }) => path.join(git.repository.commonDirectory, 'rr-cache', id, `postimage${variant}`))
    .filter((file) => !lstatOrNone(file));
  return resolutions.length > 0 ? { ...whole, extras: { trees: resolutions, folders: [] } } : whole;
}

/** The message that git has prepared lists the conflicts in comments, which stay in it unless it is edited. */
function withoutHiddenConflicts({ git, scope, invocation }: Context, plan: Plan): Plan {
  if (invocation.has('--message', '--file', '--reuse-message')) return plan;
  const conflicts = git.stateFile('MERGE_MSG')?.match(/(?<=^\S+\t).+/gm) ?? [];
  if (!conflicts.some((name) => scope.refusal(name))) return plan;
  const args = plan.args.map((arg) => (arg.startsWith('--cleanup=') ? '--cleanup=strip' : arg));
  return {
    ...plan,
    args,
    options: { ...plan.options, config: { ...plan.options?.config, 'commit.cleanup': 'strip' } },
  };
}

/** The conflicts in the text of MERGE_RR, which rerere waits to see resolved. */
export function rerereConflicts(text = ''): { id: string; variant: string; path: string }[] {
  return Array.from(text.matchAll(/([\da-f]+)(\.\d+)?\t([^\0]*)\0/g), ([, id, variant = '', name]) => ({
    id: id!,
    variant,
    path: name!,
  }));
}

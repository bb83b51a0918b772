import { Git } from '../../../repo/git.ts';
import { discardClone, repositoryAt, repositoryToBe } from '../../../repo/repository.ts';
import type { Context, GitReply } from '../context.ts';
import { filesOf } from '../listings.ts';
import { findCommits } from '../revisions.ts';
import { Scope } from '../scope.ts';
import { carryOut } from './carry-out.ts';
import { refuseUncovering } from './copies.ts';
import { over } from './network.ts';
import { reachRemotes } from './remotes.ts';
import { emptyWorkTree } from './worktrees.ts';

/** Fetches first and checks out second, since the paths can be judged only in between. */
export async function clone(context: Context): Promise<GitReply> {
  const { invocation, caller, cwd } = context;
  invocation.expectOperands(1, 2, 'URL [FOLDER]');
  const [url, typed = /([^/:\\]+?)(\/?\.git)?[/\\]*$/.exec(url!)?.[1] ?? '.'] = invocation.operands;
  const target = emptyWorkTree(context, typed);
  const [folder, existed] = [target.real, target.stat() !== undefined];
  const remotes = await reachRemotes(context, [url!], cwd);
  const scope = new Scope(caller.guard, repositoryToBe(folder));
  if (remotes[0]!.local) await refuseUncovering(remotes[0]!.local, scope);

  return caller.announce([folder], async () => {
    // Without --no-local git would copy every object of a local repository, and its alternates too.
    const args = [...invocation.argv(), '--no-checkout', '--no-local', '--', url!, folder];
    const cloned = await carryOut(context, { args, folder: target, options: over(remotes) });
    const repository = repositoryAt(folder);
    if (cloned.code !== 0 || !repository) return cloned;
    const git = await Git.open(repository, caller.host);
    const there: Context = { ...context, git, scope, cwd: folder };
    try {
      const [head] = await findCommits(there, ['HEAD']);
      if (head === undefined) return cloned;
      const plan = { args: ['checkout', '--quiet', '--force'], checkout: await filesOf(there, head), dirty: [] };
      const checkedOut = await carryOut(there, plan);
      return { ...checkedOut, stderr: cloned.stderr + checkedOut.stderr };
    } catch (error) {
      // Nothing but what git has just fetched is there. After a confirmation the call starts again.
      discardClone(target, !existed);
      throw error;
    }
  });
}

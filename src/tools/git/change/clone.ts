import { rmSync } from 'node:fs';
import { Git } from '../../../repo/git.ts';
import { repositoryAt, repositoryToBe } from '../../../repo/repository.ts';
import { removeEmptyFolders } from '../../../system/mutations.ts';
import { lstatOrNone } from '../../../system/real-path.ts';
import type { Context, GitReply } from '../context.ts';
import { filesOf } from '../listings.ts';
import { findCommits } from '../revisions.ts';
import { Scope } from '../scope.ts';
import { carryOut } from './carry-out.ts';
import { refuseUncovering } from './copies.ts';
import { over } from './network.ts';
import { reachRemotes } from './remotes.ts';
import { newWorkTree, requireEmpty } from './worktrees.ts';

/** Fetches first and checks out second, since the paths can be judged only in between. */
export async function clone(context: Context): Promise<GitReply> {
  const { invocation, caller, cwd } = context;
  invocation.expectOperands(1, 2, 'URL [FOLDER]');
  const [url, typed = /([^/:\\]+?)(\/?\.git)?[/\\]*$/.exec(url!)?.[1] ?? '.'] = invocation.operands;
  const folder = newWorkTree(context, typed);
  requireEmpty(context, folder);
  const existed = lstatOrNone(folder) !== undefined;
  const remotes = await reachRemotes(context, [url!], cwd);
  const scope = new Scope(caller.guard, repositoryToBe(folder));
  if (remotes[0]!.local) await refuseUncovering(remotes[0]!.local, scope);

  return caller.changing([folder], async () => {
    // Without --no-local git would copy every object of a local repository, and its alternates too.
    const args = [...invocation.argv(), '--no-checkout', '--no-local', '--', url!, folder];
    const cloned = await carryOut(context, { args, options: over(remotes) });
    const repository = repositoryAt(folder);
    if (cloned.code !== 0 || !repository) return cloned;
    const git = await Git.open(repository, caller.host);
    const there: Context = { ...context, git, scope, cwd: folder, print: (each, options) => git.run(each, options) };
    try {
      const [head] = await findCommits(there, ['HEAD']);
      if (head === undefined) return cloned;
      const plan = { args: ['checkout', '--quiet', '--force'], checkout: await filesOf(there, head), dirty: [] };
      const checkedOut = await carryOut(there, plan);
      return { ...checkedOut, stderr: cloned.stderr + checkedOut.stderr };
    } catch (error) {
      // Nothing but what git has just fetched is there. After a confirmation the call starts again.
      rmSync(repository.gitDirectory, { recursive: true, force: true });
      if (!existed) removeEmptyFolders([folder]);
      throw error;
    }
  });
}

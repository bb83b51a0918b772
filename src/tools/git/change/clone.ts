import { makingRepositories } from '../../../journal/git-work.ts';
import { discardClone, repositoryAt, repositoryToBe } from '../../../repo/repository.ts';
import { openHarmlessFiles } from '../content.ts';
import type { Context, GitReply } from '../context.ts';
import { filesOf } from '../listings.ts';
import { openRepository } from '../open.ts';
import { findCommits } from '../revisions.ts';
import { Scope } from '../scope.ts';
import { carryOut } from './carry-out.ts';
import { refuseKnownHistory, refuseUncovering } from './copies.ts';
import { installLfsHooks } from './lfs.ts';
import { farEnd, over, reachRemotes } from './remotes.ts';
import { emptyWorkTree } from './worktrees.ts';

export interface Cloning {
  url: string;
  folder?: string;
  flags: readonly string[];
  /** To check out, detached, in the place of the remote's HEAD. */
  commit?: string;
}

export function folderFor(url: string): string {
  return /([^/:\\]+?)(\/?\.git)?[/\\]*$/.exec(url)?.[1] ?? '.';
}

/** Fetches first and checks out second, since the paths can be judged only in between. `there` is the new repository. */
export async function cloneInto(
  outer: Context,
  { url, folder: typed = folderFor(url), flags, commit }: Cloning,
): Promise<{ reply: GitReply; there?: Context }> {
  const context = { ...outer, before: undefined };
  const { caller, cwd } = context;
  const target = emptyWorkTree(context, typed);
  const [folder, existed] = [target.real, target.stat() !== undefined];
  const remotes = await reachRemotes(context, [url], cwd);
  if (remotes[0]!.local) await refuseUncovering(remotes[0]!.local, new Scope(caller.guard, repositoryToBe(folder)));

  return makingRepositories(caller, [folder], async () => {
    // Without --no-local git would copy every object of a local repository, and its alternates too.
    const args = ['clone', ...flags, ...farEnd(remotes), '--no-checkout', '--no-local', '--', url, folder];
    const cloned = await carryOut(context, { args, folder: target, options: over(remotes), unrecorded: true });
    const repository = repositoryAt(folder);
    if (cloned.code !== 0 || !repository) return { reply: cloned };
    try {
      const there: Context = { ...context, ...(await openRepository(caller, repository)), cwd: folder };
      there.git.lazyProtocols = over(remotes).protocols;
      const [head] = await findCommits(there, [commit ?? 'HEAD']);
      await refuseKnownHistory(there, ['--all']);
      if (head === undefined || flags.includes('--no-checkout')) return { reply: cloned, there };
      const checkout = await filesOf(there, head);
      for (const { path } of checkout) there.scope.refusal(path);
      await openHarmlessFiles(there);
      const command = ['checkout', '--quiet', '--force', ...(commit ? ['--detach', head] : [])];
      const checkedOut = await carryOut(there, { args: command, checkout, sparesChanges: true, unrecorded: true });
      await installLfsHooks(there);
      return { reply: { ...checkedOut, stderr: cloned.stderr + checkedOut.stderr }, there };
    } catch (error) {
      // Nothing but what git has just fetched is there. After a confirmation the call starts again.
      discardClone(target, !existed);
      throw error;
    }
  });
}

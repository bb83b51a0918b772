import path from 'node:path';
import { below, isWithin, withSlashes } from '../base/paths.ts';
import { isInGitDirectory } from '../guard/git-directory.ts';
import { textIn } from '../system/files.ts';
import { linksBelow } from '../system/git-files.ts';
import { realPath } from '../system/real-path.ts';
import type { Git } from './git.ts';
import { alternatesOf } from './repository.ts';

/** Hooks have their own check, a submodule or another work tree is checked when it is opened, and the rest is named by hash. */
const skipped = /^(hooks|modules|worktrees|rr-cache|lfs\/objects|objects\/[\da-f]{2})$/;

/**
 * How a repository reaches past its own git directory, in words for the user, if it does. One from an archive, or one
 * that a client has put together, could so borrow the history or the files of any other.
 */
export function strayPartOf({ repository, config, host }: Git): string | undefined {
  const { top, gitDirectory, commonDirectory } = repository;
  const pointsTo = (target: string | undefined, wanted: string): boolean =>
    target !== undefined && realPath(path.resolve(gitDirectory, target)) === wanted;
  const isInRoots = (real: string): boolean => host.roots.some((root) => isWithin(real, root));

  const marker = path.join(top, '.git');
  if (gitDirectory !== commonDirectory) {
    const isRegistered =
      path.dirname(gitDirectory) === path.join(commonDirectory, 'worktrees') &&
      pointsTo(textIn(path.join(gitDirectory, 'gitdir'))?.trimEnd(), marker);
    if (!isRegistered) return 'it claims to be a work tree of a repository that does not list it';
  } else if (gitDirectory !== marker && gitDirectory !== top && !pointsTo(config.get('core.worktree'), top))
    return 'its .git leads to a git directory that does not point back to it';

  const isOwn = (real: string): boolean =>
    isWithin(real, commonDirectory) || (isInRoots(real) && isInGitDirectory(real));
  if (!alternatesOf(repository).every(isOwn)) return 'it borrows objects from a folder outside the roots';
  for (const folder of new Set([gitDirectory, commonDirectory])) {
    const counts = (real: string): boolean => !skipped.test(withSlashes(below(real, folder)));
    const links = linksBelow(folder, counts).filter((link) => link !== path.join(folder, 'hooks'));
    // `realPath` follows a link that dangles too, through which git would create a file.
    if (!links.every((link) => isOwn(realPath(link)))) return 'a link in its git directory leads out of it';
  }
  return undefined;
}

import { ScopeError } from '../../base/errors.ts';
import type { Git } from '../../repo/git.ts';
import { logChanges, pathsOf } from '../listings.ts';
import type { Scope } from '../scope.ts';

/**
 * Rules are on paths, so a copy of a history is readable by the rules of its new place. Refuses the copy if that would
 * open any path that is closed at the source. `commits` are copied too, though perhaps no ref leads to them.
 */
export async function refuseUncovering(
  source: { git: Git; scope: Scope },
  destination: Scope,
  commits: readonly string[] = [],
): Promise<void> {
  const { git, scope } = source;
  const paths = pathsOf(await logChanges({ git, cwd: git.repository.top }, ['--all', '--reflog', '-m', ...commits]));
  if (!paths.some((path) => scope.refusal(path) && !destination.refusal(path))) return;
  throw new ScopeError(
    'permission_denied',
    `The history of ${scope.show('')} holds paths that this client may not read, and at ${destination.show('')} it could. Ask the user to run this.`,
  );
}

import { permissionDenied, type ScopeError } from '../../../base/errors.ts';
import { childOf } from '../../../base/paths.ts';
import { walkFolder } from '../../../catalog/walk.ts';
import { isProtection } from '../../../policy/policy.ts';
import { Git } from '../../../repo/git.ts';
import { findRepository, repositoryAt, type Repository } from '../../../repo/repository.ts';
import { logChanges, pathsOf } from '../listings.ts';
import type { Opened } from '../open.ts';
import { lookUp } from '../revisions.ts';
import type { Scope } from '../scope.ts';

function uncovers(history: string, destination: Scope): ScopeError {
  return permissionDenied(
    `${history} holds paths that this client may not read, and at ${destination.show('')} it could. Ask the user to run this.`,
  );
}

async function pathsInHistory(git: Git, walk: readonly string[], input?: string): Promise<string[]> {
  return pathsOf(await logChanges({ git, cwd: git.repository.top }, ['-m', ...walk], [], input));
}

/**
 * Rules are on paths, so a copy of a history is readable by the rules of its new place. Refuses the copy if that would
 * open any path that is closed at the source. `commits` are copied too, though perhaps no ref leads to them.
 */
export async function refuseUncovering(
  { git, scope }: Opened,
  destination: Scope,
  commits: readonly string[] = [],
): Promise<void> {
  const opened = (await pathsInHistory(git, ['--all', '--reflog', ...commits])).filter(
    (path) => !destination.refusal(path),
  );
  if (opened.some((path) => scope.refusal(path))) throw uncovers(`The history of ${scope.show('')}`, destination);
}

/**
 * A server or a bare copy knows no rules, so those of the work trees with the same history stand for it. Refuses a
 * history that has just arrived if one of them closes a path that is open here. `input` is for `--stdin` in `walk`.
 */
export async function refuseKnownHistory(
  { git, scope }: Opened,
  walk: readonly string[],
  input?: string,
): Promise<void> {
  const first = (await git.text(['rev-list', '--max-parents=0', ...walk, '--'], { input })).match(/\w+/g);
  if (!first) return;
  const others = (await repositoriesInRoots(git.host)).filter(
    ({ commonDirectory }) => commonDirectory !== git.repository.commonDirectory,
  );
  if (others.length === 0) return;
  const opened = (await pathsInHistory(git, walk, input)).filter((path) => !scope.refusal(path));
  for (const repository of others) {
    const closes = (path: string): boolean => {
      const refusal = scope.policy.refusal('read', childOf(repository.top, path));
      return refusal !== undefined && !isProtection(refusal);
    };
    // Git's own refusal would name a repository that may be hidden.
    if (opened.some(closes) && (await sharesHistory(git, first, repository).catch(() => true)))
      throw uncovers('That history', scope);
  }
}

async function repositoriesInRoots({
  roots,
  signal = new AbortController().signal,
}: Git['host']): Promise<Repository[]> {
  const found = roots.map(findRepository);
  for (const root of roots) {
    const { entries } = await walkFolder(root, { signal, enter: (folder) => !folder.endsWith('node_modules') });
    for (const { path, type } of entries) if (type === 'directory') found.push(repositoryAt(childOf(root, path)));
  }
  return found.filter((repository) => repository !== undefined);
}

/** Both ways are tried, since either may be shallow. */
async function sharesHistory(git: Git, first: readonly string[], repository: Repository): Promise<boolean> {
  const other = await Git.open(repository, git.host);
  if ((await lookUp({ git: other }, first)).some(Boolean)) return true;
  const theirs = (await other.text(['rev-list', '--max-parents=0', '--all', '--'])).match(/\w+/g) ?? [];
  return (await lookUp({ git }, theirs)).some(Boolean);
}

import { permissionDenied } from '../../../base/errors.ts';
import { childOf } from '../../../base/paths.ts';
import { walkFolder } from '../../../catalog/walk.ts';
import { Git } from '../../../repo/git.ts';
import { findRepository, repositoryAt, type Repository } from '../../../repo/repository.ts';
import { logChanges, pathsOf } from '../listings.ts';
import { lookUp } from '../revisions.ts';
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
  const opened = paths.filter((path) => !destination.refusal(path));
  if (!opened.some((path) => scope.refusal(path)) && !(await isDeniedInWorkTree(source, opened))) return;
  throw permissionDenied(
    `The history of ${scope.show('')} holds paths that this client may not read, and at ${destination.show('')} it could. Ask the user to run this.`,
  );
}

/** A bare repository has no paths of its own, so the rules of the work trees with the same history stand for it. */
async function isDeniedInWorkTree({ git, scope }: { git: Git; scope: Scope }, paths: string[]): Promise<boolean> {
  if (git.repository.top !== git.repository.gitDirectory) return false;
  for (const repository of await repositoriesInRoots(git.host)) {
    if (!paths.some((path) => scope.policy.refusal('read', childOf(repository.top, path))?.kind === 'deny')) continue;
    // Git's own refusal would name a repository that may be hidden.
    if (await sharesHistory(git, repository).catch(() => true)) return true;
  }
  return false;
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
async function sharesHistory(git: Git, repository: Repository): Promise<boolean> {
  const other = await Git.open(repository, git.host);
  return (await hasFirstCommitOf(git, other)) || hasFirstCommitOf(other, git);
}

async function hasFirstCommitOf(git: Git, other: Git): Promise<boolean> {
  const first = (await other.text(['rev-list', '--max-parents=0', '--all', '--'])).match(/\w+/g) ?? [];
  return (await lookUp({ git }, first)).some(Boolean);
}

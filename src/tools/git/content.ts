import { looksSecret } from '../../policy/secrets.ts';
import { readBlobs } from '../../repo/blobs.ts';
import type { Context } from './context.ts';
import { logChanges } from './listings.ts';
import { covering } from './pathspecs.ts';

/** Stops a command that has changed nothing yet, so that it is planned again with more paths open. */
export class Replan extends Error {}

/**
 * Judges by their content the files that the scope has so far hidden for an ambiguous name, such as `*.pem`. One is
 * opened only if no version holds a secret: not on the disk, in the index, in a stash or in any commit that has been
 * named or that a ref leads to. Gives whether any was opened.
 */
export async function openHarmlessFiles({ git, scope }: Pick<Context, 'git' | 'scope'>): Promise<boolean> {
  const paths = scope.takeUndecided();
  if (paths.length === 0) return false;
  const pathspecs = covering(paths);
  const walk = ['--all', '--reflog', '--full-history', '-m', ...scope.commits];
  const [changes, entries] = await Promise.all([
    logChanges({ git, cwd: scope.top }, walk, pathspecs),
    git.records(['ls-files', '-z', '--stage', '--', ...pathspecs]),
  ]);
  const versions = new Map(paths.map((path) => [path, new Set<string>()]));
  for (const { path, newId, status } of changes) if (status !== 'D') versions.get(path)?.add(newId);
  for (const entry of entries) versions.get(entry.slice(entry.indexOf('\t') + 1))?.add(entry.split(' ')[1]!);
  const blobs = await readBlobs(
    git,
    [...versions.values()].flatMap((ids) => [...ids]),
  );
  const harmless = paths.filter((path) =>
    [...versions.get(path)!].every(
      (id) => blobs.has(id) && !looksSecret(blobs.get(id)!, scope.policy.contentDecides(scope.absolute(path))),
    ),
  );
  return scope.open(harmless);
}

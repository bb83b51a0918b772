import path from 'node:path';
import { matchesNothing, type Git } from './git.ts';
import { limits } from './limits.ts';
import { locateGit } from './start-git.ts';

export interface State {
  /** Absent when HEAD is detached. */
  branch?: string;
  upstream?: { name: string; ahead: number; behind: number };
  conflicts: string[];
}

/** Where a repository stands. Looking for conflicts means reading the index, which is what takes the time. */
export async function readState(git: Git, { withConflicts }: { withConflicts: boolean }): Promise<State> {
  const { simpleGit } = await import('simple-git');
  // An index that does not exist is empty, so it has no submodules either.
  const noIndex = { environment: { GIT_INDEX_FILE: path.join(git.repository.gitDirectory, 'no-index') } };
  const environment = await (withConflicts ? git.environmentFor('status', {}) : git.environmentFor('branch', noIndex));
  const client = simpleGit({
    baseDir: git.repository.top,
    binary: locateGit(git.host),
    abort: git.host.signal,
    timeout: { block: limits.gitQueryMs },
    // These are scopefs's own settings, which turn programs off.
    allowEnvironment: Object.keys(environment),
    allowConfig: ['*'],
    unsafe: { allowUnsafeCustomBinary: true },
    completion: { onClose: true, onExit: false },
  }).env(environment);
  const { current, detached, tracking, ahead, behind, conflicted } = await client.status([
    '--untracked-files=no',
    '--no-renames',
    '--',
    withConflicts ? ':/' : matchesNothing,
  ]);
  return {
    branch: detached ? undefined : (current ?? undefined),
    upstream: tracking ? { name: tracking, ahead, behind } : undefined,
    conflicts: conflicted,
  };
}

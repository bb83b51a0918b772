import type { Git } from './git.ts';
import { limits } from './limits.ts';
import { locateGit } from './start-git.ts';

export interface State {
  /** Absent when HEAD is detached. */
  branch?: string;
  upstream?: { name: string; ahead: number; behind: number };
  conflicts: string[];
}

/** Where a repository stands. Only `pathspecs` are compared with the disk, which is what takes the time. */
export async function readState(git: Git, pathspecs: readonly string[]): Promise<State> {
  const { simpleGit } = await import('simple-git');
  const environment = await git.environmentFor('status', {});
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
    ...pathspecs,
  ]);
  return {
    branch: detached ? undefined : (current ?? undefined),
    upstream: tracking ? { name: tracking, ahead, behind } : undefined,
    conflicts: conflicted,
  };
}

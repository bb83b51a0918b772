import path from 'node:path';
import { limits } from '../base/limits.ts';
import { exists } from '../system/files.ts';
import type { Git } from './git.ts';
import { findObjects } from './objects.ts';
import { locateGit } from './start-git.ts';

export type Operation = 'rebase' | 'am' | 'merge' | 'cherry-pick' | 'revert';

/** What has stopped half way, by the signs that `git status` goes by. */
export async function unfinishedOperation(git: Git): Promise<Operation | undefined> {
  const has = (name: string): boolean => exists(path.join(git.repository.gitDirectory, name));
  if (has('rebase-apply/applying')) return 'am';
  if (has('rebase-merge') || has('rebase-apply')) return 'rebase';
  if (has('MERGE_HEAD')) return 'merge';
  const heads = ['REVERT_HEAD', 'CHERRY_PICK_HEAD'];
  const [reverts, picks] = git.hasReftable ? await findObjects(git, heads) : heads.map(has);
  const next = git.stateFile('sequencer/todo');
  if (reverts || next?.startsWith('revert')) return 'revert';
  return picks || next !== undefined ? 'cherry-pick' : undefined;
}

export interface State {
  /** Absent when HEAD is detached. */
  branch?: string;
  upstream?: { name: string; ahead: number; behind: number };
  conflicts: string[];
}

/** Gives nothing before the first commit. */
async function readBranch(git: Git): Promise<State | undefined> {
  const format = '--format=%(HEAD)%(refname) %(upstream:short) %(upstream:track)';
  const listed = (await git.run(['branch', '--list', '--no-column', '--points-at=HEAD', format])).stdout;
  const line = listed.split('\n').find((each) => each.startsWith('*'));
  if (line === undefined) return undefined;
  const [, branch, name, track = ''] = /^\*refs\/heads\/([^ ]+) ([^ ]*) (.*)/s.exec(line) ?? [];
  const count = (word: string): number => Number(new RegExp(`${word} (\\d+)`).exec(track)?.[1] ?? 0);
  return {
    branch,
    upstream: name ? { name, ahead: count('ahead'), behind: count('behind') } : undefined,
    conflicts: [],
  };
}

/** Where a repository stands. Looking for conflicts means reading the index, which is what takes the time. */
export async function readState(git: Git, { withConflicts }: { withConflicts: boolean }): Promise<State> {
  const state = withConflicts ? undefined : await readBranch(git);
  if (state) return state;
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
    unsafe: { allowUnsafeCustomBinary: true, allowUnsafeConfigEnvCount: true },
    completion: { onClose: true, onExit: false },
  }).env(environment);
  const { current, detached, tracking, ahead, behind, conflicted } = await client.status([
    '--untracked-files=no',
    '--no-renames',
  ]);
  return {
    branch: detached ? undefined : (current ?? undefined),
    upstream: tracking ? { name: tracking, ahead, behind } : undefined,
    conflicts: conflicted,
  };
}

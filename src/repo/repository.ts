import path from 'node:path';
import type { Executable } from '../guard/checked-path.ts';
import { exists, namesInFolder, remove, textIn } from '../system/files.ts';
import { removeEmptyFolders } from '../system/mutations.ts';
import { lstatOrNone, realPath } from '../system/real-path.ts';

/** All paths are real and absolute. */
export interface Repository {
  /** The top of the work tree. For a bare repository, its git directory. */
  top: string;
  /** Holds HEAD and the index of this work tree. */
  gitDirectory: string;
  /** Holds the objects, refs, hooks and config that linked worktrees share. */
  commonDirectory: string;
}

function withGitDirectory(top: string, gitDirectory: string): Repository | undefined {
  if (!exists(path.join(gitDirectory, 'HEAD'))) return undefined;
  const common = textIn(path.join(gitDirectory, 'commondir'))?.trimEnd();
  const commonDirectory = common === undefined ? gitDirectory : realPath(path.resolve(gitDirectory, common));
  const isWhole = ['objects', 'refs'].every((name) => exists(path.join(commonDirectory, name)));
  return isWhole ? { top, gitDirectory, commonDirectory } : undefined;
}

/** The repository whose work tree starts at this very folder. No git is started. */
export function repositoryAt(folder: string): Repository | undefined {
  const marker = path.join(folder, '.git');
  if (!exists(marker)) return undefined;
  const pointer = /^gitdir: (.*)/.exec(textIn(marker) ?? '')?.[1];
  return withGitDirectory(folder, realPath(pointer === undefined ? marker : path.resolve(folder, pointer)));
}

export function bareRepositoryAt(folder: string): Repository | undefined {
  return withGitDirectory(folder, folder);
}

/** Stands for a repository that does not exist yet. Only the user's own config applies to it. */
export function repositoryToBe(top: string): Repository {
  const gitDirectory = path.join(top, '.git');
  return { top, gitDirectory, commonDirectory: gitDirectory };
}

/** The nearest repository whose work tree holds a real folder. */
export function findRepository(folder: string): Repository | undefined {
  const parent = path.dirname(folder);
  return repositoryAt(folder) ?? (parent === folder ? undefined : findRepository(parent));
}

export function indexFile(repository: Repository): string {
  return path.join(repository.gitDirectory, 'index');
}

export function infoExcludeFile(repository: Repository): string {
  return path.join(repository.commonDirectory, 'info', 'exclude');
}

/** The object folders of other repositories that this one borrows from. */
export function alternatesOf(repository: Repository): string[] {
  const objects = path.join(repository.commonDirectory, 'objects');
  const lines = textIn(path.join(objects, 'info', 'alternates'))?.split('\n') ?? [];
  return lines.filter((line) => /^[^#]/.test(line)).map((line) => realPath(path.resolve(objects, line)));
}

/** The tops of the repository's linked work trees. */
export function linkedWorkTreesOf({ commonDirectory }: Repository): string[] {
  const folder = path.join(commonDirectory, 'worktrees');
  return namesInFolder(folder).flatMap((name) => {
    const marker = textIn(path.join(folder, name, 'gitdir'))?.trimEnd();
    return marker ? [realPath(path.resolve(folder, name, marker, '..'))] : [];
  });
}

export type Operation = 'rebase' | 'am' | 'merge' | 'cherry-pick' | 'revert';

/** What has stopped half way, by the files that `git status` looks at. */
export function unfinishedOperation({ gitDirectory }: Repository): Operation | undefined {
  const has = (name: string): boolean => exists(path.join(gitDirectory, name));
  if (has('rebase-apply/applying')) return 'am';
  if (has('rebase-merge') || has('rebase-apply')) return 'rebase';
  if (has('MERGE_HEAD')) return 'merge';
  const next = textIn(path.join(gitDirectory, 'sequencer', 'todo'));
  if (has('REVERT_HEAD') || next?.startsWith('revert')) return 'revert';
  return has('CHERRY_PICK_HEAD') || next !== undefined ? 'cherry-pick' : undefined;
}

export function isVacant({ real }: Executable): boolean {
  return lstatOrNone(real)?.isDirectory() !== false && namesInFolder(real).length === 0;
}

/** Takes back a clone that has checked nothing out yet. */
export function discardClone({ real }: Executable, withFolder: boolean): void {
  remove(path.join(real, '.git'));
  if (withFolder) removeEmptyFolders([real]);
}

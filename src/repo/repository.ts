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
  const found = new Set([path.join(repository.commonDirectory, 'objects')]);
  // Git follows the alternates of alternates, and reads a line in quotes as a C string, which is taken for the worst.
  for (const objects of found) {
    const lines = textIn(path.join(objects, 'info', 'alternates'))?.split('\n') ?? [];
    for (const line of lines.filter((each) => /^[^#]/.test(each)))
      found.add(realPath(path.resolve(objects, line.startsWith('"') ? '/' : line)));
  }
  return [...found].slice(1);
}

/** The folder in which git keeps each linked work tree's own files, and the top that it names. */
export function workTreeRecords({ commonDirectory }: Repository): { record: string; top?: string }[] {
  const folder = path.join(commonDirectory, 'worktrees');
  return namesInFolder(folder).map((name) => {
    const record = path.join(folder, name);
    const marker = textIn(path.join(record, 'gitdir'))?.trimEnd();
    return { record, top: marker ? realPath(path.resolve(record, marker, '..')) : undefined };
  });
}

/** The HEAD files of the other work trees that are on a branch. */
export function otherHeadsOn(repository: Repository, branch: string): string[] {
  return [repository.commonDirectory, ...workTreeRecords(repository).map(({ record }) => record)]
    .filter((folder) => folder !== repository.gitDirectory)
    .map((folder) => path.join(folder, 'HEAD'))
    .filter((file) => textIn(file) === `ref: refs/heads/${branch}\n`);
}

export function linkedWorkTreesOf(repository: Repository): string[] {
  return workTreeRecords(repository).flatMap(({ top }) => top ?? []);
}

export function namesBesideGit(top: string): string[] {
  return namesInFolder(top).filter((name) => name !== '.git');
}

export function isVacant({ real }: Executable): boolean {
  return lstatOrNone(real)?.isDirectory() !== false && namesInFolder(real).length === 0;
}

/** Takes back a clone that has checked nothing out yet. */
export function discardClone({ real }: Executable, withFolder: boolean): void {
  remove(path.join(real, '.git'));
  if (withFolder) removeEmptyFolders([real]);
}

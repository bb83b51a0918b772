import path from 'node:path';
import { limits } from '../../base/limits.ts';
import { below, childOf } from '../../base/paths.ts';
import { userGitFolder } from '../../repo/config.ts';
import { Git } from '../../repo/git.ts';
import { indexFile, infoExcludeFile, repositoryToBe, type Repository } from '../../repo/repository.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import { startOf } from '../../system/descriptor.ts';
import { realPath } from '../../system/real-path.ts';

/** The ignore rules that reach a folder from outside it. */
export interface OuterRules {
  /** Absent outside a repository, and where git is missing or refuses it. */
  git: Git | undefined;
  ignoreCase: boolean;
  /** From the one that counts least, each with the folder that its patterns start from. */
  files: { folder: string; text: string }[];
}

/** Like git, it follows no link. */
export function readIgnoreFile(real: string): string {
  return startOf(real, limits.ignoreFileBytes).toString();
}

/** The folders from a top down to one below it, that one left out. */
export function foldersAbove(real: string, top: string): string[] {
  const names = below(real, top).split(path.sep).filter(Boolean);
  return names.map((_, depth) => path.join(top, ...names.slice(0, depth)));
}

/** `note` is told of each file that the result depends on, before that is read. */
export async function readOuterRules(
  real: string,
  repository: Repository | undefined,
  host: GitEnvironment,
  note: (file: string) => void,
): Promise<OuterRules> {
  const subject = repository ?? repositoryToBe(real);
  const open = (): Promise<Git | undefined> => Git.open(subject, host).catch(() => undefined);
  // Only git knows which config files it reads. Asking again starts no git, unless one of them has changed.
  const first = await open();
  for (const file of first?.config.files ?? [path.join(subject.commonDirectory, 'config')]) note(file);
  const git = first && (await open());

  const read = (folder: string, file: string, followsLinks: boolean): OuterRules['files'][number] => {
    note(file);
    return { folder, text: readIgnoreFile(followsLinks ? realPath(file) : file) };
  };
  const files = [
    read(subject.top, git?.globalExcludesFile() ?? path.join(userGitFolder(host.environment), 'ignore'), true),
  ];
  if (repository) {
    note(indexFile(repository));
    files.push(
      read(repository.top, infoExcludeFile(repository), true),
      ...foldersAbove(real, repository.top).map((folder) => read(folder, childOf(folder, '.gitignore'), false)),
    );
  }
  return { git: repository && git, ignoreCase: git?.config.isOn('core.ignorecase') ?? false, files };
}

import path from 'node:path';
import { childOf } from '../base/paths.ts';
import { exists } from '../system/files.ts';

/** Git's own test (`is_git_directory`), short of reading HEAD, given which names a folder has. */
export function looksLikeGitDirectory(has: (name: string) => boolean): boolean {
  return has('HEAD') && (has('commondir') || (has('objects') && has('refs')));
}

export function isGitDirectory(real: string): boolean {
  return looksLikeGitDirectory((name) => exists(childOf(real, name)));
}

/** Whether a real path is or lies in a git directory of any name, such as a bare repository. Folders above `top` are not looked at. */
export function isInGitDirectory(real: string, top?: string): boolean {
  for (let folder = real, last = ''; folder !== last && last !== top; last = folder, folder = path.dirname(folder)) {
    if (isGitDirectory(folder)) return true;
  }
  return false;
}

import { ScopeError, systemCode } from '../base/errors.ts';
import type { Folder } from '../files/descriptor.ts';
import { looksLikeGitDirectory } from '../files/git-directory.ts';
import { peek } from '../files/real-path.ts';
import { Leaf } from './leaf.ts';
import { isNeverListed, join, typeOf } from './snapshot.ts';

export interface FolderContent {
  found: Leaf[];
  /** Whether the folder is the top of a work tree. */
  hasGit: boolean;
  /** Whether the folder is a git directory. Nothing is then found in it. */
  isGit: boolean;
  /** The paths whose names are not UTF-8, which Node cannot give back to the system. */
  misnamed: string[];
}

/** `path` is what the folder is called in the paths of its entries. */
export function readFolder(folder: Folder, path: string): FolderContent {
  const content: FolderContent = { found: [], hasGit: false, isGit: false, misnamed: [] };
  const above = join(path, '');
  for (const entry of folder.entries()) {
    const { name } = entry;
    if (isNeverListed(name)) content.hasGit ||= name === '.git';
    else if (name.includes('\uFFFD') && !peek(folder.at(name))) content.misnamed.push(above + name);
    else content.found.push(new Leaf(above, name, typeOf(entry)));
  }
  const isGit = looksLikeGitDirectory((name) => content.found.some((leaf) => leaf.name === name));
  return isGit ? { found: [], hasGit: false, isGit, misnamed: [] } : content;
}

/** Whether a change to this name alters more than its own entry. */
export function needsWholeFolder(name: string): boolean {
  return /^(\.gitignore|HEAD|commondir|objects|refs)$|\uFFFD/.test(name);
}

/** Whether a folder could not be opened because it is no longer there, or no longer a folder. */
export function isGone(error: unknown): boolean {
  return error instanceof ScopeError || ['ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '');
}

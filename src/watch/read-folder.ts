import { ScopeError, systemCode } from '../base/errors.ts';
import type { Folder } from '../files/descriptor.ts';
import { looksLikeGitDirectory } from '../files/git-directory.ts';
import { peek } from '../files/real-path.ts';
import { isNeverListed, typeOf, type ItemType } from './snapshot.ts';

export interface FolderContent {
  types: Map<string, ItemType>;
  /** Whether the folder is the top of a work tree. */
  hasGit: boolean;
  /** Whether the folder is a git directory. It then has no `types`. */
  isGit: boolean;
  /** Names that are not UTF-8, which Node cannot give back to the system. */
  misnamed: string[];
}

export function readFolder(folder: Folder): FolderContent {
  const types = new Map<string, ItemType>();
  const misnamed: string[] = [];
  let hasGit = false;
  for (const entry of folder.entries()) {
    const { name } = entry;
    if (isNeverListed(name)) hasGit ||= name === '.git';
    else if (name.includes('\uFFFD') && !peek(folder.at(name))) misnamed.push(name);
    else types.set(name, typeOf(entry));
  }
  const isGit = looksLikeGitDirectory((name) => types.has(name));
  return isGit ? { types: new Map(), hasGit: false, isGit, misnamed: [] } : { types, hasGit, isGit, misnamed };
}

/** Whether a change to this name alters more than its own entry. */
export function needsWholeFolder(name: string): boolean {
  return /^(\.git|\.gitignore|HEAD|commondir|objects|refs)$|\uFFFD/.test(name);
}

/** Whether a folder could not be opened because it is no longer there, or no longer a folder. */
export function isGone(error: unknown): boolean {
  return error instanceof ScopeError || ['ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '');
}

import { typeOf } from '../base/entries.ts';
import { ScopeError, systemCode } from '../base/errors.ts';
import { join } from '../base/relative-paths.ts';
import { looksLikeGitDirectory } from '../guard/git-directory.ts';
import type { Folder } from '../system/descriptor.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { EntryNode } from './nodes.ts';
import { isNeverListed } from './snapshot.ts';

/** Names that say something of their whole folder. */
const telling = ['.gitignore', 'HEAD', 'commondir', 'objects', 'refs'];

export interface FolderContent {
  found: EntryNode[];
  /** The names of regular files that are not in `found`, joined by slashes. */
  bare?: string;
  /** Whether the folder is the top of a work tree. */
  hasGit: boolean;
  hasIgnoreFile: boolean;
  /** Whether the folder is a git directory. Nothing is then found in it. */
  isGit: boolean;
  /** The paths whose names are not UTF-8, which Node cannot give back to the system. */
  misnamed: string[];
}

/** `path` is what the folder is called in the paths of its entries. Only the regular files that `keeps` passes get an entry. */
export function readFolder(
  folder: Pick<Folder, 'entries' | 'at'>,
  path: string,
  keeps?: (name: string) => boolean,
): FolderContent {
  const content = nothingFound();
  const above = join(path, '');
  const told: string[] = [];
  for (const entry of folder.entries()) {
    const { name } = entry;
    if (telling.includes(name)) {
      told.push(name);
      content.hasIgnoreFile ||= name === '.gitignore' && entry.isFile();
    }
    if (isNeverListed(name)) content.hasGit ||= name === '.git';
    else if (name.includes('\uFFFD') && !lstatOrNone(folder.at(name))) content.misnamed.push(above + name);
    else if (!keeps || !entry.isFile() || keeps(name)) content.found.push(new EntryNode(above, name, typeOf(entry)));
  }
  return looksLikeGitDirectory((name) => told.includes(name)) ? { ...nothingFound(), isGit: true } : content;
}

/** The same with the regular files `bare`. */
export function readBare(folder: Pick<Folder, 'entries' | 'at'>, path: string): FolderContent {
  const files: string[] = [];
  const content = readFolder(folder, path, (name) => (files.push(name), false));
  content.bare = content.isGit ? '' : files.join('/');
  return content;
}

/** Entries for files of a folder. */
export function filesNamed(folder: string, names: readonly string[]): EntryNode[] {
  const above = join(folder, '');
  return names.map((name) => new EntryNode(above, name, 'file'));
}

export function namesIn(joined: string): string[] {
  return joined === '' ? [] : joined.split('/');
}

export function nothingFound(): FolderContent {
  return { found: [], hasGit: false, hasIgnoreFile: false, isGit: false, misnamed: [] };
}

/** Whether a change to this name alters more than its own entry. */
export function needsWholeFolder(name: string): boolean {
  return telling.includes(name) || name.includes('\uFFFD');
}

/** Whether a folder could not be opened because it is no longer there, or no longer a folder. */
export function isGone(error: unknown): boolean {
  return error instanceof ScopeError || ['ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '');
}

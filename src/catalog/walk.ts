import { entryAt, filesAmong, sortEntries, type Entry } from '../base/entries.ts';
import { limits } from '../base/limits.ts';
import { childOf } from '../base/paths.ts';
import { pacer } from '../base/scheduling.ts';
import { Folder } from '../system/descriptor.ts';
import { isGone, readFolder } from './read-folder.ts';

/** Like a snapshot, with paths relative to the folder that was walked. No scope is applied. */
export interface Walk {
  files: string[];
  entries: Entry[];
  unreadable: string[];
  /** Whether the walk stopped at its limit. The deepest folders are the ones left out. */
  partial: boolean;
}

export interface WalkOptions {
  signal: AbortSignal;
  /** Whether to list the content of a folder. */
  enter?(relative: string): boolean;
  /** Passes the name of every file that is wanted. */
  names?: RegExp;
}

/** Lists all below a real folder, ignored or not, but for git directories. It follows no link. */
export async function walkFolder(real: string, { signal, enter, names }: WalkOptions): Promise<Walk> {
  const found: Entry[] = [];
  const unreadable: string[] = [];
  const pace = pacer(signal);
  const queue = [entryAt('', 'directory')];
  let partial = false;
  for (const folder of queue) {
    const { path } = folder;
    partial = found.length >= limits.walkEntries;
    if (partial) break;
    await pace();
    try {
      // Even a folder that is not entered is read, since it may be a git directory.
      const content = Folder.with(childOf(real, path), (open) => readFolder(open, path, names));
      if (content.isGit) continue;
      if (path !== '') found.push(folder);
      if (path !== '' && enter?.(path) === false) continue;
      unreadable.push(...content.misnamed);
      for (const entry of content.found) (entry.type === 'directory' ? queue : found).push(entry);
    } catch (error) {
      if (path === '') throw error;
      if (isGone(error)) continue;
      found.push(folder);
      if (enter?.(path) !== false) unreadable.push(path);
    }
  }
  const entries = sortEntries(found);
  return { files: filesAmong(entries), entries, unreadable, partial };
}

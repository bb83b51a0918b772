import { pacer } from '../base/pace.ts';
import { childOf } from '../base/paths.ts';
import { Folder } from '../files/descriptor.ts';
import { limits } from './limits.ts';
import { isGone, readFolder } from './read-folder.ts';
import { join, sortEntries, type Entry } from './snapshot.ts';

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
}

/** Lists all below a real folder, ignored or not, but for git directories. It follows no link. */
export async function walkFolder(real: string, { signal, enter }: WalkOptions): Promise<Walk> {
  const found: Entry[] = [];
  const unreadable: string[] = [];
  const pace = pacer(signal);
  const queue = [''];
  let partial = false;
  for (const path of queue) {
    partial = found.length >= limits.walkEntries;
    if (partial) break;
    await pace();
    try {
      // Even a folder that is not entered is read, since it may be a git directory.
      const { types, isGit, misnamed } = Folder.with(childOf(real, path), readFolder);
      if (isGit) continue;
      if (path !== '') found.push({ path, type: 'directory' });
      if (path !== '' && enter?.(path) === false) continue;
      unreadable.push(...misnamed.map((name) => join(path, name)));
      for (const [name, type] of types) {
        if (type === 'directory') queue.push(join(path, name));
        else found.push({ path: join(path, name), type });
      }
    } catch (error) {
      if (path === '') throw error;
      if (isGone(error)) continue;
      found.push({ path, type: 'directory' });
      if (enter?.(path) !== false) unreadable.push(path);
    }
  }
  const entries = sortEntries(found);
  return { files: entries.filter(({ type }) => type === 'file').map(({ path }) => path), entries, unreadable, partial };
}

import { entryAt, sortEntries, type Entry } from '../base/entries.ts';
import { limits } from '../base/limits.ts';
import { childOf } from '../base/paths.ts';
import { depthOf, isAtOrBelow } from '../base/relative-paths.ts';
import { pacer } from '../base/scheduling.ts';
import { isGitDirectory } from '../guard/git-directory.ts';
import type { Glob } from '../policy/glob.ts';
import { Folder } from '../system/descriptor.ts';
import { isGone, readFolder } from './read-folder.ts';

/** Like a snapshot, with paths relative to the folder that was walked. No scope is applied. */
export interface Walk {
  entries: Entry[];
  /** The entries of each folder that was read. */
  siblings: Entry[][];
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
  const siblings: Entry[][] = [];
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
      if (path !== '' && enter?.(path) === false) {
        if (!isGitDirectory(childOf(real, path))) found.push(folder);
        continue;
      }
      const content = new Folder(childOf(real, path)).use((open) =>
        readFolder(open, path, names && ((name) => names.test(name))),
      );
      if (content.isGit) continue;
      if (path !== '') found.push(folder);
      siblings.push(content.found);
      unreadable.push(...content.misnamed);
      for (const entry of content.found) (entry.type === 'directory' ? queue : found).push(entry);
    } catch (error) {
      if (path === '') throw error;
      if (isGone(error)) continue;
      found.push(folder);
      unreadable.push(path);
    }
  }
  return { entries: sortEntries(found), siblings, unreadable, partial };
}

/** Tells the folders in which a glob could match. fast-glob finds where each of its alternatives starts. */
export async function reachOfGlob({ text, negated }: Glob): Promise<(folder: string) => boolean> {
  if (negated || !text.includes('/') || !/^[\w/.*?{,}-]+$/.test(text) || /(^|[/{,])\.[/,}]/.test(text))
    return () => true;
  const { default: fastGlob } = await import('fast-glob');
  const patterns = fastGlob.generateTasks(text).flatMap(({ base, positive }) =>
    positive.map((pattern) => ({
      base: base === '.' ? '' : base,
      depth: pattern.includes('**') ? Infinity : depthOf(pattern),
    })),
  );
  return (folder) =>
    patterns.some(
      ({ base, depth }) => isAtOrBelow(base, folder) || (isAtOrBelow(folder, base) && depthOf(folder) < depth),
    );
}

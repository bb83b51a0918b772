import fastGlob, { type FileSystemAdapter } from 'fast-glob';
import path from 'node:path';
import { entryAt, sortEntries, typeOf, type Entry } from '../base/entries.ts';
import { limits } from '../base/limits.ts';
import { below, childOf, withSlashes } from '../base/paths.ts';
import { parentOf } from '../base/relative-paths.ts';
import { isGitDirectory, isInGitDirectory } from '../guard/git-directory.ts';
import type { Glob } from '../policy/glob.ts';
import { Folder } from '../system/descriptor.ts';
import { isGone, readFolder } from './read-folder.ts';
import type { Walk, WalkOptions } from './walk.ts';

/** fast-glob's wildcards stop at a line break, and it takes a backslash for a separator. */
function mask(name: string): string {
  return name.replace(/[%\\\n\r\u2028\u2029]/g, encodeURIComponent);
}

/** Patterns that match at least what the glob does, in the syntax that fast-glob and `compileGlob` read alike. */
function widen({ text: written, negated }: Glob): string[] {
  if (negated || /\\|\{[^}]*[/{]|\[[^\]]*\/|[^/]\*\*|\*\*[^/]/.test(written)) return ['**'];
  const names = written
    .split('/')
    .filter((name) => name !== '.' && name !== '')
    .map((name) => (/^[\w.*-]+$/.test(name) ? name : '*'));
  // `a/**` matches `a` too. A last name is never fixed, or fast-glob would look it up by itself.
  const last = names.findLastIndex((name) => name !== '**');
  const itself = [...names.slice(0, Math.max(0, last)), '*'].join('/');
  return names.at(-1) === '**' ? [itself, names.join('/')] : [itself];
}

function direntOf({ name, type }: Entry): object {
  return {
    name: mask(name),
    isFile: () => type === 'file',
    isDirectory: () => type === 'directory',
    isSymbolicLink: () => type === 'symlink',
  };
}

/**
 * The matches of a glob below a real folder, ignored or not. fast-glob chooses the folders worth reading. Left to
 * itself it would follow a link that a pattern names, so it reads them through verified descriptors.
 */
export async function walkGlob(real: string, glob: Glob, options: WalkOptions): Promise<Omit<Walk, 'files'>> {
  const unreadable: string[] = [];
  const read = new Set(['']);
  let seen = 0;
  let partial = false;

  const list = (folder: string): object[] => {
    partial ||= seen >= limits.walkEntries;
    if (partial || options.signal.aborted || (folder !== '' && options.enter?.(folder) === false)) return [];
    // The fixed start of a pattern is jumped to, past the folders above it.
    if (!read.has(parentOf(folder)) && isInGitDirectory(childOf(real, folder))) return [];
    read.add(folder);
    try {
      const { found, misnamed } = Folder.with(childOf(real, folder), (open) => readFolder(open, folder));
      seen += found.length;
      unreadable.push(...misnamed);
      return found.map(direntOf);
    } catch (error) {
      if (!isGone(error)) unreadable.push(folder);
      return [];
    }
  };
  // It is given a start of its own, so that no character of the real one is taken for syntax.
  const cwd = path.resolve('/walk');
  const readdir = (asked: string, _: unknown, done: (error: null, entries: object[]) => void): void => {
    setImmediate(() => done(null, list(decodeURIComponent(withSlashes(below(asked, cwd))))));
  };

  const found = await fastGlob(widen(glob), {
    cwd,
    fs: { readdir: readdir as unknown as FileSystemAdapter['readdir'] },
    dot: true,
    onlyFiles: false,
    objectMode: true,
    followSymbolicLinks: false,
  });
  options.signal.throwIfAborted();
  const entries = found
    .map((each) => entryAt(decodeURIComponent(each.path), typeOf(each.dirent)))
    .filter(
      (each) =>
        glob.matches(each.path, each.type === 'directory') &&
        !(each.type === 'directory' && isGitDirectory(childOf(real, each.path))),
    );
  return { entries: sortEntries(entries), unreadable, partial };
}

import { sep } from 'node:path';
import { parentOf } from '../base/relative-paths.ts';
import { compileGlob, type Glob } from './glob.ts';

/** Stands between the globs of a list that was given for one. No name can hold it. */
export const globSeparator = '\0';

export interface Selector {
  glob?: string;
  /** Globs too. One that matches a folder excludes all below it. */
  exclude?: readonly string[];
  ignoreCase?: boolean;
  /** How replies name the folder that the globs start from. An exclusion may begin with it. */
  folder?: string;
}

/** The arguments by which a call picks files, as one glob. Nothing if they pick all. */
export function compileSelector({ glob, exclude = [], ignoreCase = false, folder }: Selector): Glob | undefined {
  // A sigma is lowered by its place in the word, which differs between a glob and a name.
  const fold = (text: string): string => (ignoreCase ? text.toLowerCase().replaceAll('ς', 'σ') : text);
  const globs = (glob?.split(globSeparator) ?? []).map((each) => compileGlob(fold(each)));
  if (exclude.length === 0 && globs.length <= Number(!ignoreCase)) return globs[0];

  const [wanted, negated] = [globs.filter((each) => !each.negated), globs.filter((each) => each.negated)];
  const excluded = exclude.flatMap((each) => readingsOf(each, folder)).map((each) => compileGlob(fold(each)));
  const excludes = (path: string, isFolder?: boolean): boolean =>
    excluded.some((each) => each.matches(path, isFolder) !== each.negated);
  // Paths come in order, so the last folder is mostly the next one too.
  let [lastFolder, isLastExcluded] = ['', false];
  const excludesFolder = (parent: string): boolean => {
    if (parent === lastFolder) return isLastExcluded;
    const isExcluded = parent !== '' && (excludes(parent, true) || excludesFolder(parentOf(parent)));
    [lastFolder, isLastExcluded] = [parent, isExcluded];
    return isExcluded;
  };
  return {
    // What rules files out by the text alone may rely on it only if it is the one glob, as written.
    text: wanted.length === 1 && !ignoreCase ? wanted[0]!.text : '**',
    negated: false,
    matches(relative, isFolder) {
      const path = fold(relative);
      return (
        (wanted.length === 0 || wanted.some((each) => each.matches(path, isFolder))) &&
        negated.every((each) => each.matches(path, isFolder)) &&
        !excludesFolder(parentOf(path)) &&
        !excludes(path, isFolder)
      );
    },
  };
}

/** An exclusion that misses would let an edit through, so each way to mean it counts. */
function readingsOf(glob: string, folder: string | undefined): string[] {
  // As in .gitignore, a closing slash does not tie a name to the top.
  if (/^[^/]+\/$/.test(glob) && !/^!|^\.\/$/.test(glob)) return [`**/${glob}`];
  const start = `${folder?.replaceAll(sep, '/')}/`;
  const spelled = glob.replace(/^\.\//, '');
  return folder !== undefined && spelled.startsWith(start) ? [glob, `./${spelled.slice(start.length)}`] : [glob];
}

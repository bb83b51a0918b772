// A three-way merge writes files under names that neither side has, and git overwrites an ignored file without a word.
// Such a name is always made of the sides' own: a file follows a renamed folder, or is set aside as `NAME~SIDE`. So the
// renames need not be foreseen. Each untracked file whose name could be made so is copied first.
import { join, nameOf, parentOf } from '../../../base/relative-paths.ts';
import { namesBesideGit } from '../../../repo/repository.ts';
import { entriesOf, pathOfEntry, type LiveSnapshot } from '../../../repo/snapshot.ts';
import type { Context } from '../context.ts';
import { pathsOf } from '../listings.ts';
import type { Scope } from '../scope.ts';
import type { Target } from './plan.ts';

/** What a merge of these targets may overwrite beside them. */
export async function displacedByMerge(
  { git, scope }: Context,
  targets: readonly Target[],
  before: LiveSnapshot,
): Promise<string[]> {
  const paths = pathsOf(targets);
  const folders = foldersOf(paths);
  const places = new Set([...paths, ...folders]);
  const setAside = ['', ...folders]
    .flatMap((folder) => childrenOf(scope, folder))
    .filter((path) => stemsOf(path).some((stem) => places.has(stem)));

  const moving = mayFollowFolder(targets, before);
  if (moving.length === 0) return setAside;
  const fileNames = new Set(moving.map(nameOf));
  const folderNames = new Set(Array.from(foldersOf(moving), nameOf));
  const inTheWay = (path: string): string[] => {
    const name = nameOf(path);
    if (fileNames.has(name) || stemsOf(name).some((stem) => fileNames.has(stem) || folderNames.has(stem)))
      return [path];
    if (!folderNames.has(name) && !folders.has(path)) return [];
    return scope.stat(path)?.isDirectory() ? childrenOf(scope, path).flatMap(inTheWay) : [path];
  };
  // Not only the ignored ones: a rebase may bring other rules on its way.
  const untracked = await git.records(['ls-files', '-z', '--others', '--directory']);
  return [...setAside, ...untracked.flatMap((path) => inTheWay(path.replace(/\/$/, '')))];
}

/** The files that may be new in a folder which the other side no longer has. A target with no status may be anything. */
export function mayFollowFolder(targets: readonly Target[], before: LiveSnapshot): string[] {
  const nested = targets.filter(({ path }) => path.includes('/'));
  const [added, removed] = ['A', 'D'].map((letter) =>
    pathsOf(nested.filter(({ status = letter }) => status === letter)),
  );
  if (added!.length + removed!.length === 0) return [];
  const tracked = entriesOf(before).map(pathOfEntry);
  const [present, leaving] = [foldersOf(tracked), foldersOf(removed!)];
  const mayLeave = (path: string): boolean => leaving.has(path.split('/', 1)[0]!);
  return [...added!.filter((path) => !present.has(parentOf(path)) || mayLeave(path)), ...tracked.filter(mayLeave)];
}

function foldersOf(paths: readonly string[]): Set<string> {
  const folders = new Set<string>();
  for (const path of paths)
    for (let folder = parentOf(path); folder !== '' && !folders.has(folder); folder = parentOf(folder))
      folders.add(folder);
  return folders;
}

function childrenOf(scope: Scope, folder: string): string[] {
  if (!scope.isPlainFolder(folder) || !scope.stat(folder)?.isDirectory()) return [];
  return namesBesideGit(scope.absolute(folder)).map((name) => join(folder, name));
}

/** Each way to read a path as `STEM~SIDE`. */
function stemsOf(path: string): string[] {
  return Array.from(path.matchAll(/~(?=[^/]+$)/g), ({ index }) => path.slice(0, index));
}

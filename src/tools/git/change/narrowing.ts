// Undo puts a copy in the place of whatever a change names. Another user's folder may not let itself be replaced, and
// its copy would be this user's. So git's work is journalled in a form that leaves such a folder the same folder.
import { childOf } from '../../../base/paths.ts';
import { nameOf } from '../../../base/relative-paths.ts';
import { isSameTree, type FileChange } from '../../../journal/checkpoint.ts';
import type { Tree } from '../../../journal/entry.ts';
import type { Scope } from '../scope.ts';
import type { Plan } from './plan.ts';

function holdsForeignEntry(tree: Tree): boolean {
  const user = process.getuid?.();
  return (
    user !== undefined &&
    tree.some(({ uid = user }) => uid !== user) &&
    // Undo handles a git directory only together with its work tree.
    !tree.some((entry) => entry.isGitDirectory || nameOf(entry.path) === '.git')
  );
}

/** The trees of a folder's children, by name. */
function childrenIn(tree: Tree): Map<string, Tree> {
  const children = new Map<string, Tree[number][]>();
  for (const entry of tree.slice(1)) {
    const name = entry.path.split('/', 1)[0]!;
    if (!children.has(name)) children.set(name, []);
    children.get(name)!.push({ ...entry, path: entry.path.slice(name.length + 1) });
  }
  return children;
}

/** Of a folder that has stayed, only what has changed in it. */
export function withinStayingFolders(change: FileChange): FileChange[] {
  const [[old], [now]] = [change.before, change.after];
  if (old?.type !== 'directory' || now?.type !== 'directory' || old.mode !== now.mode) return [change];
  if (!holdsForeignEntry(change.after)) return [change];
  const [before, after] = [childrenIn(change.before), childrenIn(change.after)];
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((name) => ({ path: childOf(change.path, name), before: before.get(name) ?? [], after: after.get(name) ?? [] }))
    .filter((child) => !isSameTree(child.before, child.after))
    .flatMap(withinStayingFolders);
}

/** What git has renamed as one change, which undo renames back. */
export function withRenames(scope: Scope, { moves = [] }: Plan, changes: readonly FileChange[]): FileChange[] {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  for (const { from, to } of moves) {
    const [source, target] = [byPath.get(scope.absolute(from)), byPath.get(scope.absolute(to))];
    if (!source || !target || source.after.length > 0 || !holdsForeignEntry(target.after)) continue;
    if (!isSameTree(source.before, target.after)) continue;
    byPath.delete(source.path);
    byPath.set(target.path, { ...target, from: source.path });
  }
  return [...byPath.values()];
}

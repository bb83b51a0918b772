// What a change may not create, though each of its paths is in scope.
import path from 'node:path';
import { ScopeError } from '../base/errors.ts';
import { childOf, componentsOf } from '../base/paths.ts';
import { looksLikeGitDirectory } from '../guard/git-directory.ts';
import type { Guard } from '../guard/guard.ts';
import { gitDirectoryRule } from '../policy/compile.ts';
import { foldForDenial } from '../policy/names.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { Draft, nodeOf, nodesIn, treeOf } from './draft.ts';
import type { Tree } from './entry.ts';

const gitDirectoryParts = new Set(['head', 'objects', 'refs', 'commondir']);

/** Two changes could each add part of a git directory, so such a name locks its whole folder. */
export function lockFor(real: string): string {
  const components = componentsOf(real);
  const part = components.findIndex((name) => gitDirectoryParts.has(foldForDenial(name)));
  return part === -1 ? real : path.join(...components.slice(0, part));
}

/** The outermost first. */
export function missingParents(reals: readonly string[]): string[] {
  const missing = new Set<string>();
  for (const real of reals) {
    for (let parent = path.dirname(real); !missing.has(parent) && !lstatOrNone(parent); parent = path.dirname(parent))
      missing.add(parent);
  }
  return [...missing].toSorted((a, b) => a.length - b.length);
}

/** A new folder with some trees at real paths below it. As in a scan, what would be a git directory is marked. */
export function folderHolding(real: string, mode: number, trees: Iterable<readonly [string, Tree]>): Tree {
  const draft = new Draft(() => mode);
  draft.tops.set(real, undefined);
  for (const [inner, tree] of trees) draft.set(inner, nodeOf(tree));
  for (const [, { entry, children }] of nodesIn(draft.get(real))) {
    const names = new Set([...(children?.keys() ?? [])].map((name) => foldForDenial(name)));
    entry.isGitDirectory = looksLikeGitDirectory((name) => names.has(foldForDenial(name)));
  }
  return treeOf(draft.get(real));
}

/** Creating a root would put files on the disk below an empty mount point. */
export function refuseMissingRoot({ policy }: Guard, real: string): void {
  if (policy.rootOf(real) && !policy.roots.some((root) => root.path === real)) return;
  throw new ScopeError(
    'file_not_found',
    'The root of this path is missing: is the drive plugged in? Ask the user to bring it back.',
  );
}

export function refuseNewGitDirectory(guard: Guard, created: readonly string[]): void {
  const folded = new Set(created.map((each) => foldForDenial(each)));
  for (const real of created.filter((each) => gitDirectoryParts.has(foldForDenial(path.basename(each))))) {
    const sibling = (name: string): string => childOf(path.dirname(real), name);
    if (
      looksLikeGitDirectory(
        (name) => folded.has(foldForDenial(sibling(name))) || lstatOrNone(sibling(name)) !== undefined,
      )
    )
      throw guard.deny('write', real, gitDirectoryRule);
  }
}

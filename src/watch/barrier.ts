import { peek } from '../files/real-path.ts';
import { identityOf } from './branch.ts';
import type { Chores } from './chores.ts';
import { nameOf } from './snapshot.ts';
import type { Tree } from './tree.ts';

/** How much a pass proves: only what the source has reported, or which paths exist, or their contents too. */
export const depths = { reported: 0, names: 1, contents: 2 } as const;
export type Depth = (typeof depths)[keyof typeof depths];

/** Adds the chores that no watch would: all that may have changed with nothing said. */
export function addUnreported(tree: Tree, chores: Chores, depth: Depth): void {
  // A folder above the root may have been moved.
  const root = peek(tree.root);
  if (root ? identityOf(root) !== tree.top.identity : tree.top.unwatch) chores.renew(tree.top);

  for (const top of tree.workTreeTops) {
    const workTree = top.workTree!;
    if (workTree.haveRulesChanged()) chores.list(top);
    else if (workTree.hasIndexChanged()) {
      for (const branch of tree.branches) {
        if (branch.rules?.workTree === workTree && branch.sorted.some((leaf) => leaf.excluded)) chores.list(branch);
      }
    }
  }
  if (!tree.isFull) for (const branch of tree.beyondLimit) chores.list(branch);

  if (depth >= depths.names) for (const branch of tree.unwatched) chores.list(branch, depth === depths.contents);
  if (depth === depths.contents)
    for (const [leaf, branch] of tree.linked) chores.name(branch, nameOf(leaf.path), false);
}

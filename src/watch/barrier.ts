import { peek } from '../files/real-path.ts';
import type { Chores } from './chores.ts';
import type { Tree } from './tree.ts';

/** How much a pass proves: only what the source has reported, or which paths exist, or their contents too. */
export const depths = { reported: 0, names: 1, contents: 2 } as const;
export type Depth = (typeof depths)[keyof typeof depths];

/** Adds the chores that no watch would: all that may have changed with nothing said. */
export function addUnreported(tree: Tree, chores: Chores, depth: Depth): void {
  // A folder above the root may have been moved.
  const root = peek(tree.root);
  if (root ? !tree.top.is(root) : tree.top.unwatch) chores.renew(tree.top);

  // The root comes first, and passes its doubt on to the others.
  for (const top of tree.workTreeTops) if (top.workTree!.isInDoubt()) chores.list(top);
  if (!tree.isFull) for (const branch of tree.beyondLimit) chores.list(branch);

  if (depth >= depths.names) for (const branch of tree.unwatched) chores.list(branch, depth === depths.contents);
  if (depth === depths.contents) for (const [leaf, branch] of tree.linked) chores.name(branch, leaf.name, false);
}

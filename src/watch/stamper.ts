import { pacer } from '../base/pace.ts';
import { childOf } from '../base/paths.ts';
import { peek } from '../files/real-path.ts';
import type { Branch } from './branch.ts';
import { Chore, type Chores } from './chores.ts';
import type { Leaf } from './leaf.ts';
import { restamp } from './stamp.ts';
import type { Tree } from './tree.ts';

/** The part of a pass that finds changed contents. */
export class Stamper {
  /** Inodes just seen to have several names. Their other names may be in the tree, unaware. */
  readonly #newlyLinked = new Set<number>();

  constructor(private readonly tree: Tree) {}

  /** Stamps a file that is new, or that the chore casts doubt on. */
  isModified(branch: Branch, leaf: Leaf, chore: Chore): boolean {
    const { linked } = this.tree;
    const wrote = chore.names?.get(leaf.name);
    const isNamed = wrote !== undefined;
    const before = leaf.stamp;
    if (before && !isNamed && !chore.restat) return false;
    const real = childOf(branch.real, leaf.name);
    const stats = peek(real);
    if (!stats) return isNamed;

    const isLinked = stats.nlink > 1;
    if (isLinked && !linked.has(leaf)) this.#newlyLinked.add(stats.ino);
    if (isLinked) linked.set(leaf, branch);
    else if (before) linked.delete(leaf);
    const isUnreported = isLinked || !branch.unwatch || before?.digest !== undefined;
    leaf.stamp = restamp(before, stats, isUnreported ? () => real : undefined);
    return wrote === true || (leaf.stamp !== before && (before !== undefined || isNamed));
  }

  /** Stamps the files that were catalogued before anyone cared about contents. */
  async stampTheRest(signal: AbortSignal): Promise<void> {
    const [pace, noChore] = [pacer(signal), new Chore()];
    for (const branch of this.tree.branches) {
      for (const [index, leaf] of branch.leaves.entries()) {
        if (index % 1024 === 0) await pace();
        if (leaf.type !== 'directory') this.isModified(branch, leaf, noChore);
      }
    }
  }

  /** The kernel says nothing to a file's folder when the file gets another name. */
  addOtherNames(chores: Chores): void {
    if (this.#newlyLinked.size === 0) return;
    for (const branch of this.tree.branches) {
      for (const leaf of branch.leaves) {
        if (leaf.stamp && this.#newlyLinked.has(leaf.stamp.ino) && !this.tree.linked.has(leaf))
          chores.name(branch, leaf.name, false);
      }
    }
    this.#newlyLinked.clear();
  }
}

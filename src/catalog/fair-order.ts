import { firstIndex } from '../base/entries.ts';
import type { FolderNode } from './nodes.ts';

/** A folder that waits to be read, or has some below it that do. */
interface Subtree {
  node: FolderNode;
  parent: Subtree | undefined;
  isUnread: boolean;
  /** The entries that have been read in it. */
  taken: number;
  /** Its children with something to read. The last has taken least. */
  waiting: Subtree[];
}

/** Folders to read, in an order that gives the subfolders of each folder equal shares: small trees are whole before a huge one grows. */
export class FairOrder {
  readonly #subtrees = new Map<FolderNode, Subtree>();
  #top: Subtree | undefined;

  add(node: FolderNode): void {
    let subtree = this.#subtreeOf(node);
    let isListed = isPending(subtree);
    subtree.isUnread = true;
    for (; subtree.parent && !isListed; subtree = subtree.parent) {
      isListed = isPending(subtree.parent);
      insert(subtree.parent.waiting, subtree);
    }
  }

  /** It stays the next until it is `done`. */
  next(): FolderNode | undefined {
    let subtree = this.#top;
    while (subtree && !subtree.isUnread) subtree = subtree.waiting.at(-1);
    return subtree?.node;
  }

  done(node: FolderNode): void {
    let subtree = this.#subtreeOf(node);
    subtree.isUnread = false;
    for (; subtree.parent; subtree = subtree.parent) {
      subtree.parent.waiting.pop();
      subtree.taken += node.size + 1;
      if (isPending(subtree)) insert(subtree.parent.waiting, subtree);
    }
  }

  #subtreeOf(node: FolderNode): Subtree {
    let subtree = this.#subtrees.get(node);
    if (!subtree) {
      const parent = node.parent && this.#subtreeOf(node.parent);
      this.#subtrees.set(node, (subtree = { node, parent, isUnread: false, taken: node.size, waiting: [] }));
      if (!parent) this.#top = subtree;
    }
    return subtree;
  }
}

function isPending({ isUnread, waiting }: Subtree): boolean {
  return isUnread || waiting.length > 0;
}

function insert(waiting: Subtree[], subtree: Subtree): void {
  const at = firstIndex(waiting, ({ taken }) => taken <= subtree.taken);
  waiting.splice(at, 0, subtree);
}

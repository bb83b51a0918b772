import { childOf } from '../base/paths.ts';
import { pacer } from '../base/scheduling.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { restamp } from '../system/stamped-file.ts';
import type { EntryNode, FolderNode } from './nodes.ts';
import { RescanRequest, type RescanQueue } from './rescan-queue.ts';
import type { CatalogTree } from './tree.ts';

/** The part of a pass that finds changed contents. */
export class Stamper {
  /** Inodes just seen to have several names. Their other names may be in the tree, unaware. */
  readonly #newlyLinked = new Set<number>();

  constructor(private readonly tree: CatalogTree) {}

  /** Stamps a file that is new, or that the request casts doubt on. */
  isModified(node: FolderNode, entry: EntryNode, request: RescanRequest): boolean {
    const wrote = request.names?.get(entry.name);
    const isNamed = wrote !== undefined;
    const before = entry.stamp;
    if (before && !isNamed && !request.restat) return false;
    const real = childOf(node.real, entry.name);
    const stats = lstatOrNone(real);
    if (!stats) return isNamed;

    const isLinked = stats.nlink > 1;
    if (isLinked && !this.tree.linked.get(node)?.has(entry)) this.#newlyLinked.add(stats.ino);
    if (isLinked || before) this.tree.setLinked(node, entry, isLinked);
    const isUnreported = isLinked || !node.unwatch || before?.digest !== undefined;
    entry.stamp = restamp(before, stats, isUnreported ? () => real : undefined);
    return wrote === true || (entry.stamp !== before && (before !== undefined || isNamed));
  }

  /** Stamps the files that were catalogued before anyone cared about contents. */
  async stampTheRest(signal: AbortSignal): Promise<void> {
    const [pace, noRequest] = [pacer(signal), new RescanRequest()];
    for (const node of this.tree.nodes) {
      for (const [index, entry] of node.children.entries()) {
        if (index % 1024 === 0) await pace();
        if (entry.type !== 'directory') this.isModified(node, entry, noRequest);
      }
    }
  }

  /** The kernel says nothing to a file's folder when the file gets another name. */
  addOtherNames(queue: RescanQueue): void {
    if (this.#newlyLinked.size === 0) return;
    for (const node of this.tree.nodes) {
      for (const entry of node.children) {
        if (entry.stamp && this.#newlyLinked.has(entry.stamp.ino) && !this.tree.linked.get(node)?.has(entry))
          queue.name(node, entry.name, false);
      }
    }
    this.#newlyLinked.clear();
  }
}

import { childOf } from '../base/paths.ts';
import { isWithinTick } from '../base/stamp.ts';
import { isPlaceholder } from '../content/chunks.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { restamp } from '../system/stamped-file.ts';
import type { EntryNode, FolderNode } from './nodes.ts';
import { RescanRequest, type RescanQueue } from './rescan-queue.ts';
import type { Status } from './status/status-batch.ts';
import type { CatalogTree } from './tree.ts';

const restat = Object.assign(new RescanRequest(), { restat: true });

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
    entry.isLocal = !isPlaceholder(stats);
    entry.stamp = restamp(before, stats, isUnreported && entry.isLocal ? () => real : undefined);
    return wrote === true || (entry.stamp !== before && (before !== undefined || isNamed));
  }

  /** Takes a status that was looked up along with many others. Only a file that it leaves in doubt gets a look of its own. */
  compare(node: FolderNode, entry: EntryNode, status: Status | undefined): void {
    entry.isLocal = status !== undefined && !isPlaceholder(status);
    if (!status) return;
    const before = entry.stamp;
    const { stamp, ino, ctimeMs, nlink } = status;
    if (before?.stamp === stamp && before.digest === undefined) return;
    if (!before && nlink === 1 && !isWithinTick(ctimeMs)) entry.stamp = { stamp, ino, ctimeMs, digest: undefined };
    else if (this.isModified(node, entry, restat)) this.tree.record(node, entry, 'modified', entry.stamp!.ctimeMs);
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

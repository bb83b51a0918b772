import { childOf } from '../base/paths.ts';
import { isAtOrBelow } from '../base/relative-paths.ts';
import type { GitEnvironment } from '../repo/start-git.ts';
import { direntsAt, Folder } from '../system/descriptor.ts';
import { scanOf, type Look } from './folder-scan.ts';
import type { FolderNode } from './nodes.ts';
import { readFolder, type FolderContent } from './read-folder.ts';
import { Reconciler } from './reconciler.ts';
import { RescanQueue } from './rescan-queue.ts';
import type { Snapshot } from './snapshot.ts';
import { CatalogTree } from './tree.ts';

/** The part of a root that a query could want. */
export interface Interest {
  folder: string;
  /** Passes the name of every file that is wanted. */
  names: RegExp;
}

/**
 * A throwaway snapshot of only what one query wants, in half the time that the catalog takes: it sets no watch,
 * and reads folders by path. A link swapped in meanwhile could add names from elsewhere, so each name must be confirmed
 * through a verified folder before anyone is told of it.
 */
export function sketch(root: string, { folder, names }: Interest, host: GitEnvironment): Promise<Snapshot> {
  return snapshotOf(root, folder, host, ({ real, path }) => {
    return readFolder({ entries: () => direntsAt(real), at: (name) => childOf(real, name) }, path, names);
  });
}

/** A throwaway snapshot of all in one folder, which has the catalog's limits to itself. */
export function survey(root: string, folder: string, host: GitEnvironment): Promise<Snapshot> {
  return snapshotOf(root, folder, host, ({ real, path }) => new Folder(real).use((open) => readFolder(open, path)));
}

/** The folders above are read for their ignore rules alone. */
async function snapshotOf(
  root: string,
  folder: string,
  host: GitEnvironment,
  read: (node: FolderNode) => FolderContent,
): Promise<Snapshot> {
  const look: Look = (node) =>
    scanOf(node, () => {
      const { found, ...content } = read(node);
      const wanted = isAtOrBelow(node.path, folder) ? found : found.filter((entry) => isAtOrBelow(folder, entry.path));
      return { ...content, found: wanted, ctimeMs: 0 };
    });
  const tree = new CatalogTree(root);
  const queue = new RescanQueue();
  queue.list(tree.top);
  await new Reconciler(tree, queue, { look, host }).run();
  return tree.snapshot();
}

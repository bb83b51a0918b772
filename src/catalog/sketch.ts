import { childOf } from '../base/paths.ts';
import { isAtOrBelow } from '../base/relative-paths.ts';
import type { GitEnvironment } from '../repo/start-git.ts';
import { direntsAt, Folder } from '../system/descriptor.ts';
import { FileCheck } from './file-check.ts';
import { scanOf, type Look } from './folder-scan.ts';
import type { FolderNode } from './nodes.ts';
import { filesNamed, namesIn, readBare, type FolderContent } from './read-folder.ts';
import { Reconciler, type ReconcilerOptions } from './reconciler.ts';
import { RescanQueue } from './rescan-queue.ts';
import type { Sifted, Sifting } from './sieve.ts';
import type { Snapshot } from './snapshot.ts';
import { Stamper } from './stamper.ts';
import { createStore } from './store.ts';
import { StoredListings } from './stored-listings.ts';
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
export async function sketch(root: string, { folder, names }: Interest, host: GitEnvironment): Promise<Snapshot> {
  const listings = new StoredListings(host.runtime.service(createStore), root, folder);
  const isWanted = (name: string): boolean => names.test(name);
  const tree = new CatalogTree(root);
  await readInto(tree, folder, (node) => listings.recall(node) ?? readByPath(node), {
    host,
    pick: (_, { bare }) => namesIn(bare!).filter(isWanted),
  });
  return tree.snapshot();
}

function readByPath({ real, path }: FolderNode): FolderContent {
  return readBare({ entries: () => direntsAt(real), at: (name) => childOf(real, name) }, path);
}

export interface Survey {
  snapshot: Snapshot;
  /** The files that the snapshot lacks, if they were sifted. */
  sifted?: Sifted;
}

export interface SurveyOptions {
  /** Whether to stamp each file. */
  stamps?: boolean;
  /** With it, the snapshot may lack most files, and its names must be confirmed as those of a sketch must. */
  sifting?: Sifting;
}

/** A throwaway snapshot of all in one folder, which has the catalog's limits to itself. It sets no watch. */
export async function survey(
  root: string,
  folder: string,
  host: GitEnvironment,
  { stamps = false, sifting }: SurveyOptions = {},
): Promise<Survey> {
  const listings = new StoredListings(host.runtime.service(createStore), root, folder);
  const tree = new CatalogTree(root);
  const check = new FileCheck(host);
  const readVerified = (node: FolderNode): FolderContent =>
    new Folder(node.real).use((open) => listings.read(node, open));
  await readInto(tree, folder, (node) => listings.recall(node) ?? (sifting ? readByPath : readVerified)(node), {
    host,
    ...(sifting ? { pick: sifting.pick } : stamps && { onRead: (node) => check.add(node) }),
  });
  listings.save();
  sifting?.lookAhead(tree.nodes);
  const sifted = await sifting?.finish((files) => judgeInto(tree, files, host));
  if (stamps && !sifted) for (const node of tree.nodes) check.add(node);
  await check.finish(new Stamper(tree));
  return { snapshot: tree.snapshot(), sifted };
}

/** Adds files to folders that have been read without them. */
function judgeInto(
  tree: CatalogTree,
  files: ReadonlyMap<FolderNode, readonly string[]>,
  host: GitEnvironment,
): Promise<void> {
  const look: Look = (node) =>
    scanOf(node, () => ({ found: filesNamed(node.path, files.get(node) ?? []), isWhole: false }));
  const queue = new RescanQueue();
  for (const node of files.keys()) queue.list(node);
  return new Reconciler(tree, queue, { look, host }).run();
}

/** The folders above are read for their ignore rules alone. */
function readInto(
  tree: CatalogTree,
  folder: string,
  read: (node: FolderNode) => FolderContent,
  options: Omit<ReconcilerOptions, 'look'>,
): Promise<void> {
  const look: Look = (node) =>
    scanOf(node, () => {
      const content = read(node);
      if (isAtOrBelow(node.path, folder)) return content;
      return { ...content, bare: '', found: content.found.filter(({ path }) => isAtOrBelow(folder, path)) };
    });
  const queue = new RescanQueue();
  queue.list(tree.top);
  return new Reconciler(tree, queue, { ...options, look }).run();
}

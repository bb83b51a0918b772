import { readdirSync } from 'node:fs';
import { childOf } from '../base/paths.ts';
import { Folder } from '../files/descriptor.ts';
import type { Host } from '../repo/start-git.ts';
import type { Branch } from './branch.ts';
import { Chores } from './chores.ts';
import { Pass } from './pass.ts';
import { readFolder, type FolderContent } from './read-folder.ts';
import { sightingOf, type Look } from './sighting.ts';
import { isAtOrBelow, type Snapshot } from './snapshot.ts';
import { Tree } from './tree.ts';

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
export function sketch(root: string, { folder, names }: Interest, host: Host): Promise<Snapshot> {
  return snapshotOf(root, folder, host, ({ real, path }) => {
    const unverified = {
      entries: () => readdirSync(real, { withFileTypes: true }),
      at: (name: string) => childOf(real, name),
    };
    return readFolder(unverified, path, names);
  });
}

/** A throwaway snapshot of all in one folder, which has the catalog's limits to itself. */
export function survey(root: string, folder: string, host: Host): Promise<Snapshot> {
  return snapshotOf(root, folder, host, ({ real, path }) => Folder.with(real, (open) => readFolder(open, path)));
}

/** The folders above are read for their ignore rules alone. */
async function snapshotOf(
  root: string,
  folder: string,
  host: Host,
  read: (branch: Branch) => FolderContent,
): Promise<Snapshot> {
  const look: Look = (branch) =>
    sightingOf(branch, () => {
      const { found, hasGit, hasIgnoreFile, isGit, misnamed } = read(branch);
      const wanted = isAtOrBelow(branch.path, folder) ? found : found.filter((leaf) => isAtOrBelow(folder, leaf.path));
      return { found: wanted, hasGit, hasIgnoreFile, isGit, misnamed, ctimeMs: 0 };
    });
  const tree = new Tree(root);
  const chores = new Chores();
  chores.list(tree.top);
  await new Pass(tree, chores, { look, host, stamps: false }).run();
  return tree.snapshot();
}

import { readdirSync } from 'node:fs';
import { childOf } from '../base/paths.ts';
import type { Host } from '../repo/start-git.ts';
import { Chores } from './chores.ts';
import { Pass } from './pass.ts';
import { readFolder } from './read-folder.ts';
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
export async function sketch(root: string, { folder, names }: Interest, host: Host): Promise<Snapshot> {
  const look: Look = (branch) =>
    sightingOf(branch, () => {
      const { real, path } = branch;
      const unverified = {
        entries: () => readdirSync(real, { withFileTypes: true }),
        at: (name: string) => childOf(real, name),
      };
      const content = readFolder(unverified, path, names);
      if (!isAtOrBelow(path, folder))
        content.found = content.found.filter((leaf) => leaf.type !== 'directory' || isAtOrBelow(folder, leaf.path));
      return { ...content, ctimeMs: 0 };
    });
  const tree = new Tree(root);
  const chores = new Chores();
  chores.list(tree.top);
  await new Pass(tree, chores, { look, host, stamps: false }).run();
  return tree.snapshot();
}

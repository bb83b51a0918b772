import { fstatSync } from 'node:fs';
import { Folder } from '../files/descriptor.ts';
import { peek } from '../files/real-path.ts';
import { identityOf, type Branch, type BranchState } from './branch.ts';
import type { Chore } from './chores.ts';
import { isGone, needsWholeFolder, readFolder } from './read-folder.ts';
import { typeOf, type ItemType } from './snapshot.ts';

/** What the disk says of a folder. */
export interface Sighting {
  /** All its entries or, unless `isWhole`, only the named ones, with no type for those that have gone. */
  types: ReadonlyMap<string, ItemType | undefined>;
  isWhole: boolean;
  hasGit: boolean;
  misnamed: string[];
  state: BranchState;
  ctimeMs: number;
}

export type Watch = (branch: Branch, folder: Folder) => (() => void) | undefined;

/** Past this many names, reading a folder whole is cheaper than looking each one up. */
const mostNames = 200;

/** Looks at a folder, having first made sure of its watch: what the look misses, the watch then reports. */
export function look(branch: Branch, chore: Chore, watch: Watch): Sighting {
  try {
    return Folder.with(branch.real, (folder) => {
      const stats = fstatSync(folder.fd);
      chore.renew ||= branch.identity !== identityOf(stats);
      branch.identity = identityOf(stats);
      if (chore.renew || !branch.unwatch) {
        const unwatchOld = branch.unwatch;
        branch.unwatch = watch(branch, folder);
        unwatchOld?.();
        chore.restat ||= chore.renew || branch.unwatch !== undefined;
      }
      const names = [...chore.names.keys()];
      const { ctimeMs } = stats;
      if (
        chore.list ||
        chore.restat ||
        branch.state !== 'read' ||
        names.length > mostNames ||
        names.some(needsWholeFolder)
      ) {
        const { types, hasGit, isGit, misnamed } = readFolder(folder);
        return { types, isWhole: true, hasGit, misnamed, state: isGit ? 'git-directory' : 'read', ctimeMs };
      }
      const found = names.map((name) => [name, peek(folder.at(name))] as const);
      const types = new Map(found.map(([name, each]) => [name, each && typeOf(each)]));
      return { types, isWhole: false, hasGit: false, misnamed: [], state: 'read', ctimeMs };
    });
  } catch (error) {
    branch.unwatch?.();
    branch.unwatch = undefined;
    const state = isGone(error) ? 'read' : 'unreadable';
    return { types: new Map(), isWhole: true, hasGit: false, misnamed: [], state, ctimeMs: ctimeAbove(branch) };
  }
}

/** Of the nearest folder above that is still there. */
function ctimeAbove({ parent }: Branch): number {
  return parent ? (peek(parent.real)?.ctimeMs ?? ctimeAbove(parent)) : Date.now();
}

import { fstatSync } from 'node:fs';
import { Folder } from '../files/descriptor.ts';
import { peek } from '../files/real-path.ts';
import type { Branch, BranchState } from './branch.ts';
import type { Chore } from './chores.ts';
import { Leaf } from './leaf.ts';
import { isGone, needsWholeFolder, readFolder, type FolderContent } from './read-folder.ts';
import { join, typeOf } from './snapshot.ts';

/** What the disk says of a folder. */
export interface Sighting {
  /** All its entries or, unless `isWhole`, those of the named ones that are there. */
  found: Leaf[];
  isWhole: boolean;
  hasGit: boolean;
  hasIgnoreFile: boolean;
  misnamed: string[];
  state: BranchState;
  ctimeMs: number;
}

export type Look = (branch: Branch, chore: Chore) => Sighting;
export type Watch = (branch: Branch, folder: Folder, device: number) => (() => void) | undefined;

/** Past this many names, reading a folder whole is cheaper than looking each one up. */
const mostNames = 200;

/** Looks at a folder, having first made sure of its watch: what the look misses, the watch then reports. */
export function watchAndLook(branch: Branch, chore: Chore, watch: Watch): Sighting {
  return sightingOf(branch, () =>
    Folder.with(branch.real, (folder) => {
      const stats = fstatSync(folder.fd);
      chore.renew ||= !branch.is(stats);
      branch.become(stats);
      if (chore.renew || !branch.unwatch) {
        const unwatchOld = branch.unwatch;
        branch.unwatch = watch(branch, folder, stats.dev);
        unwatchOld?.();
        chore.restat ||= chore.renew || branch.unwatch !== undefined;
      }
      const { ctimeMs } = stats;
      const names =
        chore.list || chore.restat || branch.state !== 'read' ? undefined : [...(chore.names?.keys() ?? [])];
      if (!names || names.length > mostNames || names.some(needsWholeFolder))
        return { ...readFolder(folder, branch.path), ctimeMs };
      const found = names.flatMap((name) => {
        const entry = peek(folder.at(name));
        return entry ? new Leaf(join(branch.path, ''), name, typeOf(entry)) : [];
      });
      return { found, isWhole: false, ctimeMs };
    }),
  );
}

type Reading = Partial<FolderContent> & Pick<Sighting, 'found' | 'ctimeMs'> & { isWhole?: false };

/** A folder that cannot be read is taken for empty, and loses its watch, so that each barrier tries it again. */
export function sightingOf(branch: Branch, read: () => Reading): Sighting {
  try {
    const {
      found,
      ctimeMs,
      isWhole = true,
      hasGit = false,
      hasIgnoreFile = false,
      isGit = false,
      misnamed = [],
    } = read();
    return { found, isWhole, hasGit, hasIgnoreFile, misnamed, state: isGit ? 'git-directory' : 'read', ctimeMs };
  } catch (error) {
    branch.unwatch?.();
    branch.unwatch = undefined;
    const state = isGone(error) ? 'read' : 'unreadable';
    return {
      found: [],
      isWhole: true,
      hasGit: false,
      hasIgnoreFile: false,
      misnamed: [],
      state,
      ctimeMs: ctimeAbove(branch),
    };
  }
}

/** The known entries that a sighting lacks, or shows as something else. */
export function vanished(branch: Branch, chore: Chore, { found, isWhole }: Sighting): Leaf[] {
  if (branch.isEmpty) return [];
  const types = new Map(found.map(({ name, type }) => [name, type]));
  const looked = isWhole ? branch.leaves : [...(chore.names?.keys() ?? [])].flatMap((name) => branch.get(name) ?? []);
  return looked.filter(({ name, type }) => types.get(name) !== type);
}

/** Of the nearest folder above that is still there. */
function ctimeAbove({ parent }: Branch): number {
  return parent ? (peek(parent.real)?.ctimeMs ?? ctimeAbove(parent)) : Date.now();
}

import { typeOf } from '../base/entries.ts';
import { join } from '../base/relative-paths.ts';
import { isWithinTick, stampOf, type Stamp } from '../base/stamp.ts';
import { Folder } from '../system/descriptor.ts';
import type { Disks } from '../system/inotify-queue.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { EntryNode, type FolderNode, type FolderState } from './nodes.ts';
import { isGone, needsWholeFolder, nothingFound, readFolder, type FolderContent } from './read-folder.ts';
import type { RescanRequest } from './rescan-queue.ts';

/** What the disk says of a folder. */
export interface FolderScan extends FolderContent {
  /** If not, `found` holds only those of the named entries that are there. */
  isWhole: boolean;
  state: FolderState;
  ctimeMs: number;
  /** Only if any later change to the folder's names must move it. */
  stamp?: Stamp;
}

export type Look = (node: FolderNode, request: RescanRequest) => FolderScan;
export type Watch = (node: FolderNode, folder: Folder) => (() => void) | undefined;

/** Past this many names, reading a folder whole is cheaper than looking each one up. */
const mostNames = 200;

/** Looks at a folder, having first made sure of its watch: what the look misses, the watch then reports. */
export function watchAndLook(
  node: FolderNode,
  request: RescanRequest,
  watch: Watch,
  disks: Disks,
  read = (folder: Folder): FolderContent => readFolder(folder, node.path),
): FolderScan {
  return scanOf(node, () =>
    new Folder(node.real).use((folder) => {
      const stats = folder.stats;
      request.renew ||= !node.is(stats);
      node.become(stats);
      if (request.renew || !node.unwatch) {
        const unwatchOld = node.unwatch;
        node.unwatch = watch(node, folder);
        unwatchOld?.();
        request.restat ||= request.renew || node.unwatch !== undefined;
      }
      const { ctimeMs } = stats;
      const names =
        request.list || request.restat || node.state !== 'read' ? undefined : [...(request.names?.keys() ?? [])];
      if (!names || names.length > mostNames || names.some(needsWholeFolder)) {
        const stamp = node.unwatch ? undefined : stampOfNames(folder, disks);
        return Object.assign(read(folder), { ctimeMs, stamp });
      }
      const found = names.flatMap((name) => {
        const entry = lstatOrNone(folder.at(name));
        return entry ? new EntryNode(join(node.path, ''), name, typeOf(entry)) : [];
      });
      return { found, isWhole: false, ctimeMs };
    }),
  );
}

/**
 * A folder's stamp, if the next change to its names must move it. A network disk may show old times. FAT and exFAT need
 * not move them at all, and are told by their clocks, which tick in hundredths of a second at best.
 */
export function stampOfNames(folder: Folder, disks: Disks): Stamp | undefined {
  const { stats } = folder;
  return stats.ctimeMs % 10 !== 0 && !isWithinTick(stats.ctimeMs) && disks.isLocal(folder) ? stampOf(stats) : undefined;
}

/** Whether a folder with no watch has the names and the ignore file that it had when it was last read. */
export function isAsRead({ real, stamp, ignoreFile }: FolderNode): boolean {
  const stats = stamp === undefined ? undefined : lstatOrNone(real);
  return stats !== undefined && stampOf(stats) === stamp && !ignoreFile?.hasChanged();
}

type Reading = Partial<FolderScan> & Pick<FolderScan, 'found'>;

/** A folder that cannot be read is taken for empty, and loses its watch, so that each barrier tries it again. */
export function scanOf(node: FolderNode, read: () => Reading): FolderScan {
  try {
    // Spreading these would cost as much as reading a small folder.
    const {
      found,
      hasGit = false,
      hasIgnoreFile = false,
      isGit = false,
      misnamed = [],
      isWhole = true,
      ctimeMs = 0,
      stamp,
      bare,
    } = read();
    const state = isGit ? 'git-directory' : 'read';
    return { found, hasGit, hasIgnoreFile, isGit, misnamed, isWhole, state, ctimeMs, stamp, bare };
  } catch (error) {
    node.unwatch?.();
    node.unwatch = undefined;
    const state = isGone(error) ? 'read' : 'unreadable';
    return { ...nothingFound(), isWhole: true, state, ctimeMs: ctimeAbove(node) };
  }
}

/** The known entries that a scan lacks, or shows as something else. */
export function vanished(node: FolderNode, request: RescanRequest, { found, isWhole }: FolderScan): EntryNode[] {
  if (node.isEmpty) return [];
  const types = new Map(found.map(({ name, type }) => [name, type]));
  const looked = isWhole ? node.children : [...(request.names?.keys() ?? [])].flatMap((name) => node.get(name) ?? []);
  return looked.filter(({ name, type }) => types.get(name) !== type);
}

/** Of the nearest folder above that is still there. */
function ctimeAbove({ parent }: FolderNode): number {
  return parent ? (lstatOrNone(parent.real)?.ctimeMs ?? ctimeAbove(parent)) : Date.now();
}

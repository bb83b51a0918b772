import { accessSync, constants, fchmodSync } from 'node:fs';
import path from 'node:path';
import type { ItemType } from '../base/entries.ts';
import { notSupported } from '../base/errors.ts';
import { childOf, isWithin } from '../base/paths.ts';
import { parentOf } from '../base/relative-paths.ts';
import { Folder } from './descriptor.ts';
import { textIn } from './files.ts';
import { hasProc } from './platform.ts';
import { lstatOrNone } from './real-path.ts';

interface Removed {
  /** Below the tree's top, with `/`. */
  path: string;
  type: ItemType;
  mode: number;
  uid?: number;
  device?: number;
}

const sticky = 0o1000;

/** Renaming a tree aside takes no rights inside it, but removing it does. Throws if any part would stay. */
export function requireRemovable(real: string, tree: readonly Removed[]): void {
  if (tree[0]?.type !== 'directory') return;
  const folders = new Map(tree.filter(({ type }) => type === 'directory').map((folder) => [folder.path, folder]));
  if (holdsMount(real, [...folders.values()]))
    throw notSupported(
      'The folder holds a mount point, so nothing was changed. Ask the user to unmount it, or work on the other parts.',
    );

  const user = process.getuid?.();
  const checked = new Set<Removed>();
  for (const entry of user === undefined ? [] : tree.slice(1)) {
    const folder = folders.get(parentOf(entry.path))!;
    if (folder.uid === user) continue;
    const at = childOf(real, folder.path);
    if (!checked.has(folder)) accessSync(at, constants.W_OK | constants.X_OK);
    checked.add(folder);
    // Removing another's entry from a sticky folder takes the same privilege as setting that folder's mode.
    if (folder.mode & sticky && entry.uid !== user) new Folder(at).use(({ fd }) => fchmodSync(fd, folder.mode));
  }
}

/** Whether this is another's entry in a sticky folder. A second name that it got there might never go again. */
export function isHeldBySticky(real: string, { uid }: Removed): boolean {
  return uid !== process.getuid?.() && ((lstatOrNone(path.dirname(real))?.mode ?? 0) & sticky) !== 0;
}

/** A bind mount has the device of its source, so Linux's own list is read where there is one. */
function holdsMount(real: string, folders: readonly Removed[]): boolean {
  if (!hasProc) return folders.some(({ device }) => device !== folders[0]!.device);
  const unescape = (name: string): string =>
    name.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
  const lines = (textIn('/proc/self/mountinfo') ?? '').split('\n').filter(Boolean);
  return lines.some((line) => isWithin(unescape(line.split(' ')[4]!), real));
}

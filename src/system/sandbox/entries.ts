// What making a sandbox, and tidying up after one, needs of the disk.
import { isUtf8 } from 'node:buffer';
import {
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readlinkSync,
  renameSync,
  symlinkSync,
  unlinkSync,
} from 'node:fs';
import path from 'node:path';
import { unlessFailing } from '../../base/errors.ts';
import { atEntry, Folder } from '../descriptor.ts';
import { hasProc } from '../platform.ts';
import { lstatOrNone, O_PATH } from '../real-path.ts';

export function linkTargetOf(file: string): string | undefined {
  return unlessFailing(() => readlinkSync(file));
}

/** The names in a folder that are not UTF-8. */
export function misnamedIn(real: string): Buffer[] {
  return new Folder(real).use((folder) => readdirSync(folder.at('.'), 'buffer')).filter((name) => !isUtf8(name));
}

/** Follows no link. Gives the mode that the folder had. */
export function changeFolderMode(real: string, change: (mode: number) => number): number {
  // Unlike any other, such a descriptor can be had of a folder that is closed to its owner.
  const fd = hasProc ? atEntry(real, (at) => openSync(at, O_PATH | constants.O_NOFOLLOW | constants.O_DIRECTORY)) : -1;
  try {
    const mode = (hasProc ? fstatSync(fd) : lstatOrNone(real)!).mode & 0o7777;
    if (change(mode) !== mode) chmodSync(hasProc ? `/proc/self/fd/${fd}` : real, change(mode));
    return mode;
  } finally {
    if (hasProc) closeSync(fd);
  }
}

/** Renames an entry to the first of some free paths that takes it, even out of a folder that was made read-only. */
export function moveAway(real: string, places: readonly string[]): string | undefined {
  const parent = path.dirname(real);
  const mode = unlessFailing(() => changeFolderMode(parent, (old) => old | 0o700));
  unlessFailing(() => changeFolderMode(real, (old) => old | 0o700));
  try {
    return places.find((place) =>
      unlessFailing(() => atEntry(real, (from) => atEntry(place, (to) => (renameSync(from, to), true)))),
    );
  } finally {
    if (mode !== undefined) unlessFailing(() => changeFolderMode(parent, () => mode));
  }
}

export function makeLink(real: string, target: string): void {
  atEntry(real, (at) => symlinkSync(target, at));
}

/** Makes each name on a way below a private folder a real folder: a link that a program left would move a mount. */
export function clearWay(top: string, names: readonly string[], endsInFolder: boolean): void {
  let real = top;
  for (const [index, name] of names.entries()) {
    real = path.join(real, name);
    const wantsFolder = endsInFolder || index < names.length - 1;
    const stats = lstatOrNone(real);
    if (stats?.isDirectory() || (stats?.isFile() && !wantsFolder)) continue;
    if (stats) atEntry(real, unlinkSync);
    if (wantsFolder) atEntry(real, (at) => mkdirSync(at, 0o700));
  }
}

// The small files of a git directory, as opaque bytes.
import {
  accessSync,
  chmodSync,
  constants,
  lchownSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  renameSync,
  rmSync,
  rmdirSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { randomToken } from '../base/digest.ts';
import { unlessFailing } from '../base/errors.ts';
import { makeTemporaryFolder, remove } from './files.ts';
import { lstatOrNone, realPath } from './real-path.ts';

/** By real path: `folder`, or a file's mode and its bytes in base64. */
export type SavedFiles = Record<string, string>;

export const savedFolder = 'folder';

/** Adds what is at and below a path. Links are left out. */
export function saveFiles(real: string, into: SavedFiles): void {
  const stats = lstatOrNone(real);
  const content = stats?.isFile() ? unlessFailing(() => readFileSync(real, 'base64')) : undefined;
  if (content !== undefined) into[real] = `${(stats!.mode & 0o777).toString(8)} ${content}`;
  if (!stats?.isDirectory()) return;
  into[real] = savedFolder;
  for (const name of unlessFailing(() => readdirSync(real)) ?? []) saveFiles(path.join(real, name), into);
}

export function savedText(saved: string): string {
  return Buffer.from(saved.split(' ')[1] ?? '', 'base64').toString();
}

/** Makes each of `paths` as `wanted` has it, or removes it. A folder that is not empty stays. */
export function restoreFiles(paths: readonly string[], wanted: SavedFiles): void {
  const sorted = paths.filter((real) => realPath(real) === real).toSorted();
  for (const real of sorted.filter((each) => wanted[each] === undefined).toReversed()) {
    if (lstatOrNone(real)?.isDirectory()) unlessFailing(() => rmdirSync(real));
    else rmSync(real, { force: true });
  }
  for (const real of sorted.filter((each) => wanted[each] !== undefined)) {
    const [mode, content] = wanted[real]!.split(' ');
    mkdirSync(content === undefined ? real : path.dirname(real), { recursive: true });
    if (content === undefined) continue;
    const staged = `${real}.${randomToken()}.tmp`;
    writeFileSync(staged, content, { encoding: 'base64', mode: 0o600, flag: 'wx' });
    chmodSync(staged, Number.parseInt(mode!, 8));
    renameSync(staged, real);
  }
}

/** Leaves alone a folder that lies behind a link, or that is another user's. */
export function setFolderMode(real: string, mode: number): void {
  if (realPath(real) === real) unlessFailing(() => chmodSync(real, mode));
}

/** Sets as much as the system lets this user, unless the entry lies behind a link. */
export function setOwner(real: string, { uid, gid }: { uid: number; gid: number }): void {
  if (realPath(real) !== real) return;
  unlessFailing(() => lchownSync(real, -1, gid));
  unlessFailing(() => lchownSync(real, uid, -1));
}

/** The links below a folder, but for those in the folders that `enter` turns down. */
export function linksBelow(folder: string, enter: (folder: string) => boolean): string[] {
  return (unlessFailing(() => readdirSync(folder, { withFileTypes: true })) ?? []).flatMap((entry) => {
    if (entry.isFile()) return [];
    const real = folder + path.sep + entry.name;
    return entry.isSymbolicLink() ? [real] : entry.isDirectory() && enter(real) ? linksBelow(real, enter) : [];
  });
}

export function writeScript(file: string, text: string): void {
  writeFileSync(file, text, { mode: 0o700, flag: 'wx' });
}

/** Lends a private, real folder. */
export async function withScratchFolder<Result>(
  use: (folder: string) => Promise<Result>,
  parent = tmpdir(),
): Promise<Result> {
  const folder = realPath(makeTemporaryFolder(path.join(parent, 'scopefs-git-')));
  try {
    return await use(folder);
  } finally {
    remove(folder);
  }
}

/** Whether the system lets this process read a file. */
export function mayRead(file: string): boolean {
  return unlessFailing(() => (accessSync(file, constants.R_OK), true)) ?? false;
}

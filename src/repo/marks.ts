// Git changes a file by making a new one, and remakes a folder that it has emptied. The new entry lacks the marks of
// the old: its owner, group and extended attributes, ACLs among them.
import { isDeepStrictEqual } from 'node:util';
import { unlessFailing } from '../base/errors.ts';
import type { Stats } from '../system/file-handle.ts';
import { setOwner } from '../system/git-files.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { readXattrs, writeXattrs, type Xattrs } from '../system/xattrs.ts';

interface Marks {
  isFolder: boolean;
  uid: number;
  gid: number;
  xattrs: Xattrs;
}

/** By real path, the marks before and after a change. They are null where there was no file or folder. */
export type MarkChanges = Record<string, [before: Marks | null, after: Marks | null]>;

function marksOf(real: string, stats = lstatOrNone(real)): Marks | null {
  if (!stats?.isFile() && !stats?.isDirectory()) return null;
  const xattrs = unlessFailing(() => readXattrs(real)) ?? {};
  return { isFolder: stats.isDirectory(), uid: stats.uid, gid: stats.gid, xattrs };
}

/** A new entry often gets the number of the old. */
function isSameEntry(old: Stats, now: Stats | undefined): boolean {
  return old.ino === now?.ino && old.birthtimeMs > 0 && old.birthtimeMs === now.birthtimeMs;
}

/** Notes the marks at some paths. Gives a function that tells which have been lost with their entry. */
export function watchMarks(paths: readonly string[]): () => MarkChanges {
  const watched = paths.flatMap((real) => {
    const stats = lstatOrNone(real);
    const before = stats && marksOf(real, stats);
    return before ? [{ real, stats, before }] : [];
  });
  return () => {
    const changes: MarkChanges = {};
    for (const { real, stats, before } of watched) {
      const now = lstatOrNone(real);
      // The copy of a file that is gone brings its marks back.
      if (isSameEntry(stats, now) || (!now && !before.isFolder)) continue;
      const after = marksOf(real, now);
      if (!isDeepStrictEqual(before, after)) changes[real] = [before, after];
    }
    return changes;
  };
}

/** What takes some changes back, given newest first. A mark that has been set since stays. */
export function reversedMarks(changes: readonly MarkChanges[]): MarkChanges {
  const reversed: MarkChanges = {};
  for (const [real, [before, after]] of changes.flatMap((each) => Object.entries(each))) {
    const [now, reached] = reversed[real] ?? [marksOf(real), marksOf(real)];
    // What has been made where the change left nothing is somebody else's.
    if (!after && now && reached) continue;
    reversed[real] = [now, before && after && reached ? withLater(before, after, reached) : before];
  }
  return reversed;
}

function withLater(before: Marks, after: Marks, now: Marks): Marks {
  const later = Object.entries(now.xattrs).filter(([name, value]) => after.xattrs[name] !== value);
  return {
    isFolder: before.isFolder,
    uid: (now.uid === after.uid ? before : now).uid,
    gid: (now.gid === after.gid ? before : now).gid,
    xattrs: before.isFolder === now.isFolder ? { ...before.xattrs, ...Object.fromEntries(later) } : before.xattrs,
  };
}

/** To call once the files are in place. A file with a second name is left alone, since that may be out of scope. */
export function applyMarks(changes: MarkChanges): void {
  for (const [real, [, marks]] of Object.entries(changes)) {
    const stats = lstatOrNone(real);
    if (!marks || !(marks.isFolder ? stats?.isDirectory() : stats?.isFile() && stats.nlink === 1)) continue;
    if (stats!.uid !== marks.uid || stats!.gid !== marks.gid) setOwner(real, marks);
    unlessFailing(() => writeXattrs(real, marks.xattrs));
  }
}

import { invalidRequest, permissionDenied, ScopeError } from '../../base/errors.ts';
import { versionOf } from '../../content/version.ts';
import type { Writable } from '../../guard/checked-path.ts';
import { bytesOf, type LiveEntry } from '../../journal/entry.ts';

/** The entry that takes a file's place, with the old one's mode and owner, or the umask's mode if it is new. */
export function replacementFile(
  old: LiveEntry | undefined,
  umask: number,
  content: () => Iterable<Buffer>,
  size: number,
): LiveEntry {
  return {
    path: '',
    type: 'file',
    mode: old?.mode ?? 0o666 & ~umask,
    uid: old?.uid,
    gid: old?.gid,
    needsOwner: true,
    readXattrs: old?.readXattrs,
    size,
    content,
  };
}

/** Replacing a file goes by its folder's rights, so its own must be honoured here. Gives a note if it has other names. */
export function requireRewritable(shownPath: string, old: LiveEntry): string[] {
  if (old.type === 'directory') throw invalidRequest(`${shownPath} is a folder. Name a file in it.`);
  if (old.type === 'symlink')
    throw new ScopeError(
      'conflict',
      `${shownPath} is a loop of links, or has just become a link. Check it and try again.`,
    );
  if ((old.mode & 0o200) === 0)
    throw permissionDenied(`${shownPath} is read-only: its mode has no write bit. Ask the user to change that.`);
  return old.hardLinks! > 1
    ? [`${shownPath} had a hard link, which is now broken: the other name keeps the old content.`]
    : [];
}

export interface TreeChange {
  /** How many files, folders and links it covered. */
  entries: number;
  undo_id?: string;
  notes?: string[];
}

/** The version of a file that has just been scanned or written. */
export function versionOfEntry(target: Writable, file: LiveEntry): string {
  return versionOf(
    file.size,
    () => bytesOf(file),
    () => target.stat(),
  );
}

import { fchmodSync, fchownSync, fstatSync, futimesSync } from 'node:fs';
import { ScopeError, systemCode } from '../base/errors.ts';
import { isWindows } from '../base/paths.ts';
import type { LiveEntry } from '../journal/entry.ts';

const setGroupId = 0o2000;

/** Gives a new file or folder its entry's mode, and its owner and time where the entry has them. Returns the mode that stuck. */
export function setAttributes(fd: number, { type, mode, uid, gid, modifiedMs, needsOwner }: LiveEntry): number {
  const made = fstatSync(fd);
  if (isWindows && type === 'directory') return made.mode & 0o7777;
  const hasOwner = uid === undefined || (uid === made.uid && gid === made.gid) || giveAway(fd, uid, gid!);
  if (!hasOwner && needsOwner) {
    throw new ScopeError(
      'permission_denied',
      'The file belongs to another user or group, and replacing it would change that. Ask its owner to make the change.',
    );
  }
  if (modifiedMs !== undefined) futimesSync(fd, new Date(), new Date(modifiedMs));
  // A new folder in a group's shared folder stays shared.
  const inheritedMode = type === 'directory' && uid === undefined ? made.mode & setGroupId : 0;
  try {
    fchmodSync(fd, (hasOwner ? mode : mode & 0o1777) | inheritedMode);
  } catch (error) {
    // FAT and some network mounts have one mode for all files.
    if (!['EPERM', 'ENOTSUP'].includes(systemCode(error) ?? '')) throw error;
  }
  return fstatSync(fd).mode & 0o7777;
}

function giveAway(fd: number, uid: number, gid: number): boolean {
  try {
    fchownSync(fd, uid, gid);
    return true;
  } catch {
    return false;
  }
}

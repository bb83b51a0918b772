import { fchmodSync, fchownSync, futimesSync, type Stats } from 'node:fs';
import { permissionDenied, systemCode, unlessFailing } from '../base/errors.ts';
import type { FileHandle } from './file-handle.ts';
import { platform } from './platform.ts';
import { setGroupId } from './set-id.ts';
import { fstat } from './status.ts';

export interface Attributes {
  mode: number;
  uid?: number;
  gid?: number;
  modifiedMs?: number;
  /** Whether to fail if the owner cannot be kept. An entry that is restored or moved becomes the user's instead. */
  needsOwner?: boolean;
}

/**
 * Gives a new file or folder a mode, and an owner and time if there are any. If its group cannot be kept, the mode is
 * narrowed so that nobody gains access. Returns the status that stuck.
 */
export function setAttributes({ fd }: FileHandle, { mode, uid, gid, modifiedMs, needsOwner }: Attributes): Stats {
  const made = fstat(fd);
  if (platform.isWindows && made.isDirectory()) return made;
  const chown = (user: number): boolean =>
    (user === made.uid && gid === made.gid) || unlessFailing(() => (fchownSync(fd, user, gid!), true)) === true;
  const hasOwner = uid === undefined || chown(uid);
  if (!hasOwner && needsOwner && uid !== made.uid) {
    throw permissionDenied(
      'The file belongs to another user, and replacing it would change that. Ask its owner to make the change.',
    );
  }
  const shared = mode & (mode >> 3) & 0o7;
  // On a folder, the setgid bit only hands its group down.
  const withGroup = mode & (made.isDirectory() ? 0o3777 : 0o1777);
  const safeMode = hasOwner ? mode : chown(made.uid) ? withGroup : (mode & 0o1700) | (shared * 0o11);
  if (modifiedMs !== undefined) futimesSync(fd, new Date(), new Date(modifiedMs));
  // A new folder in a group's shared folder stays shared.
  const inheritedMode = made.isDirectory() && uid === undefined ? made.mode & setGroupId : 0;
  try {
    // Outside a folder's group, any chmod clears the setgid bit that it has inherited.
    if (!made.isDirectory() || (made.mode & 0o7777) !== (safeMode | inheritedMode))
      fchmodSync(fd, safeMode | inheritedMode);
  } catch (error) {
    // FAT and some network mounts have one mode for all files.
    if (!['EPERM', 'ENOTSUP'].includes(systemCode(error) ?? '')) throw error;
  }
  return fstat(fd);
}

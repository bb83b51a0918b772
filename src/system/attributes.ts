import { fchmodSync, fchownSync, fstatSync, futimesSync } from 'node:fs';
import { permissionDenied, systemCode, unlessFailing } from '../base/errors.ts';
import type { FileHandle } from './file-handle.ts';
import { platform } from './platform.ts';

const setGroupId = 0o2000;

export interface Attributes {
  mode: number;
  uid?: number;
  gid?: number;
  modifiedMs?: number;
  /** Whether to fail if the owner cannot be kept. An entry that is restored or moved becomes the user's instead. */
  needsOwner?: boolean;
}

/** Gives a new file or folder a mode, and an owner and time if there are any. Returns the mode that stuck. */
export function setAttributes({ fd }: FileHandle, { mode, uid, gid, modifiedMs, needsOwner }: Attributes): number {
  const made = fstatSync(fd);
  if (platform.isWindows && made.isDirectory()) return made.mode & 0o7777;
  const hasOwner =
    uid === undefined ||
    (uid === made.uid && gid === made.gid) ||
    unlessFailing(() => (fchownSync(fd, uid, gid!), true));
  if (!hasOwner && needsOwner) {
    throw permissionDenied(
      'The file belongs to another user or group, and replacing it would change that. Ask its owner to make the change.',
    );
  }
  if (modifiedMs !== undefined) futimesSync(fd, new Date(), new Date(modifiedMs));
  // A new folder in a group's shared folder stays shared.
  const inheritedMode = made.isDirectory() && uid === undefined ? made.mode & setGroupId : 0;
  try {
    fchmodSync(fd, (hasOwner ? mode : mode & 0o1777) | inheritedMode);
  } catch (error) {
    // FAT and some network mounts have one mode for all files.
    if (!['EPERM', 'ENOTSUP'].includes(systemCode(error) ?? '')) throw error;
  }
  return fstatSync(fd).mode & 0o7777;
}

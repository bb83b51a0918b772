// The system clears a file's setuid and setgid bits when an ordinary user writes to it, and not everyone can put them back.
import { fchmodSync } from 'node:fs';
import { unlessFailing } from '../base/errors.ts';
import { lazy } from '../base/lazy.ts';
import type { FileHandle } from './file-handle.ts';
import { textIn } from './files.ts';
import { hasProc } from './platform.ts';

export const setGroupId = 0o2000;
export const setIdBits = 0o6000;

/** From <linux/capability.h>. Root in a container may lack it. */
const CAP_FSETID = 4n;

const isPrivileged = lazy(() => {
  const effective = hasProc && /^CapEff:\s*(\w+)/m.exec(textIn('/proc/self/status') ?? '')?.[1];
  return effective ? ((BigInt(`0x${effective}`) >> CAP_FSETID) & 1n) === 1n : process.getuid?.() === 0;
});

/** Whether this process can give the setgid bit to an entry of its own in this group. */
export function maySetGroupId(gid: number): boolean {
  return process.getgroups?.().includes(gid) !== false || isPrivileged();
}

/** Whether a change of this file would clear a set-id bit for good. */
export function wouldLoseSetId({ mode, uid, gid }: { mode: number; uid?: number; gid?: number }): boolean {
  if ((mode & setIdBits) === 0 || isPrivileged()) return false;
  if (mode & setGroupId && !maySetGroupId(gid!)) return true;
  // Linux leaves the setgid bit of a file that its group cannot run.
  const isLeft = hasProc && (mode & (setIdBits | 0o010)) === setGroupId;
  return uid !== process.getuid?.() && !isLeft;
}

/** Puts back those of a mode's set-id bits that a write has cleared. */
export function restoreSetId(file: FileHandle, mode: number): void {
  if ((mode & setIdBits) === 0) return;
  const present = file.statNow().mode & 0o7777;
  const wanted = present | (mode & setIdBits);
  if (wanted !== present) unlessFailing(() => fchmodSync(file.fd, wanted));
}

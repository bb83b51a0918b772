// On macOS and Windows no call of Node's can copy an ACL, so a file keeps its own only by staying the same file.
import { closeSync, constants, openSync } from 'node:fs';
import path from 'node:path';
import { unlessFailing } from '../base/errors.ts';
import { SECOND } from '../base/limits.ts';
import { childProcess } from './child-process.ts';
import { retryWhileHeld } from './mutations.ts';
import { platform } from './platform.ts';

/** From libuv's <uv/win.h>: the open shares the file with nobody. Node does not export it. */
const UV_FS_O_EXLOCK = 0x1000_0000;

function outputOf(program: string, ...args: string[]): string {
  return childProcess().spawnSync(program, args, { encoding: 'utf8', env: {}, timeout: 5 * SECOND }).stdout ?? '';
}

/** Whether a new file in the place of this one would have another ACL. On Windows each has one, and it cannot be seen. */
export function wouldChangeAcl(real: string): boolean | 'perhaps' {
  if (!platform.hidesAcls) return false;
  if (platform.isWindows) return 'perhaps';
  // Each of the two has a line, and below it an indented one for each entry of its ACL.
  const listings = outputOf('/bin/ls', '-ldeq', '--', real, path.dirname(real)).split(/^(?=\S)/m);
  return listings.some((listing) => (listing.startsWith('d') ? /^ +\d+: .*file_inherit/m : /^ +\d+: /m).test(listing));
}

/** Whether a program has the file open, or is running it. */
export function isInUse(real: string): boolean {
  if (!platform.isWindows) return outputOf('/usr/sbin/lsof', '-t', '--', real) !== '';
  return !unlessFailing(() => (openAlone(real), true));
}

/** On Windows, waits out a scanner, and fails if a program keeps the file open: replacing it instead would drop its ACL. */
export function requireNotHeld(real: string): Promise<void> {
  return retryWhileHeld(() => openAlone(real));
}

function openAlone(real: string): void {
  closeSync(openSync(real, constants.O_RDWR | UV_FS_O_EXLOCK));
}

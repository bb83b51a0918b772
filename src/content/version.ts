import type { Stats } from 'node:fs';
import { sha256 } from '../base/digest.ts';
import { ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { bytesOf, type LiveEntry } from '../journal/entry.ts';
import { statEntry } from '../journal/scan.ts';

/**
 * A token that changes whenever a file's content does. A small file is hashed, since two writes can share a
 * timestamp. A large one is not, so that its tail stays quick to read; no program can set its ctime back.
 */
export function versionOf(size: number, content: () => Buffer, stats: () => Stats | undefined): string {
  const large = size > limits.hashedBytes ? stats() : undefined;
  return sha256(large ? `${large.ino} ${large.size} ${large.mtimeMs} ${large.ctimeMs}` : content()).slice(0, 16);
}

/** The version of a file that has just been scanned or written. */
export function versionOfEntry(real: string, file: LiveEntry): string {
  return versionOf(
    file.size,
    () => bytesOf(file),
    () => statEntry(real),
  );
}

export function requireVersion(
  shownPath: string,
  expected: string | undefined,
  actual: () => string | undefined,
): void {
  if (expected === undefined || expected === actual()) return;
  throw new ScopeError(
    'conflict',
    `${shownPath} is no longer at version ${expected}, so nothing was written. Read it again, and redo the change.`,
  );
}

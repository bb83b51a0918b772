import { sha256 } from '../base/digest.ts';
import { ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { stampOf } from '../base/stamp.ts';
import type { Stats } from '../system/file-handle.ts';

/**
 * A token that changes whenever a file's content does. A small file is hashed, since two writes can share a
 * timestamp. A large one is not, so that its tail stays quick to read.
 */
export function versionOf(size: number, content: () => Buffer, stats: () => Stats | undefined): string {
  const large = size > limits.hashedBytes ? stats() : undefined;
  return sha256(large ? String(stampOf(large)) : content()).slice(0, 16);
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

import type { Environment } from '../base/environment.ts';
import { ScopeError } from '../base/errors.ts';
import type { Guard } from '../files/guard.ts';

export interface GitUndo {
  /** For the reply, such as the old HEAD. */
  notes: string[];
  /** Runs after the files are back. */
  restoreIndex(): Promise<void>;
}

/** Checks that the git part of a journalled change can be undone. With no guard, a person is undoing it from a shell. */
export function prepareGitUndo(
  _attachment: unknown,
  _context: { guard?: Guard; environment: Environment },
): Promise<GitUndo> {
  throw new ScopeError('operation_not_supported', 'Undoing git commands is not built yet.');
}

import { invalidRequest, type ScopeError } from '../../../base/errors.ts';
import type { Replacement } from '../replacement.ts';

/** What a patch does to one file. */
export interface FilePatch {
  /** What the file may be called, the likeliest first. None, if the patch has hunks but no header. */
  names: string[];
  /** `if missing`: its only hunk adds to nothing, as one that creates a file does. */
  creates?: 'always' | 'if missing';
  /** `if empty`: the hunks must remove all that it holds. */
  deletes?: 'always' | 'if empty';
  /** The file that is renamed or copied to this one. */
  source?: { name: string; moves: boolean };
  executable?: boolean;
  /** Whether git wrote it, so that its names start at the top of a repository. */
  isGit?: boolean;
  /** Which diff of a series it belongs to. Within one, a source is the file as it was before that diff. */
  part: number;
  hunks: Replacement[];
  /** Whether the text ends among changed lines, before its last hunk has as many as it counts. */
  looksCut?: boolean;
}

export function badPatch(cause: string): ScopeError {
  return invalidRequest(
    `The patch ${cause}. Send a unified diff (--- a/file, +++ b/file, @@, then lines that start with a space, - or +), or use \`edits\`.`,
  );
}

import type { Environment } from '../base/environment.ts';
import type { Undone } from '../files/changes/undo.ts';
import type { Guard } from '../files/guard.ts';
import type { PastChange } from '../files/journal/history.ts';

/** Undoes a change's files and, if git made it, its index entries. Git's part is checked before any file is touched. */
export async function undoWithGit(
  change: PastChange,
  context: { guard?: Guard; environment: Environment; dryRun: boolean },
  undoFiles: (change: PastChange) => Promise<Undone>,
): Promise<Undone & { notes: string[] }> {
  const git =
    change.attachment === undefined
      ? undefined
      : await (await import('../git/undo.ts')).prepareGitUndo(change.attachment, context);
  const undone = await undoFiles({ ...change, attachment: git?.reverse });
  if (!context.dryRun) await git?.restoreIndex();
  return { ...undone, notes: git?.notes ?? [] };
}

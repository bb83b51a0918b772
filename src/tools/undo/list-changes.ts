import { Budget } from '../../base/budget.ts';
import { limits } from '../../base/limits.ts';
import { changesUndoneBy, listChangesWithUndos, pathsOf } from '../../journal/history.ts';
import type { Call, Outcome } from '../tool.ts';
import { changeLine, type ListedChange } from './listed-change.ts';

const pathsListed = 3;

/** One page of what a client can undo, newest first. A cursor holds the last id of the page before. */
export function listOwnChanges(call: Call<string>, limit: number | undefined): { changes: ListedChange[] } & Outcome {
  const { guard, journal, author, position } = call;
  const budget = new Budget(call.budget, limit, limits.changesPerPage);
  const changes: ListedChange[] = [];
  for (const change of listChangesWithUndos(journal)) {
    if (change.identity !== author.identity || !change.undoable || (position && change.id >= position)) continue;
    const paths = [...new Set(pathsOf(change))].filter((path) => guard.policy.visibilityOf(path) === 'open');
    if (paths.length === 0 && change.steps.length > 0) continue;
    const undone = changesUndoneBy(change);
    const listed: ListedChange = {
      undo_id: change.id,
      time: change.time,
      tool: change.tool,
      paths: paths.slice(0, pathsListed),
      more_paths: Math.max(0, paths.length - pathsListed),
      undoes: undone.at(-1),
      more_undone: undone.length > 1 ? undone.length - 1 : undefined,
      undone_by: change.undoneBy,
      failed: change.failed,
    };
    if (!budget.admit(Buffer.byteLength(changeLine(listed, guard)) + 1))
      return { changes, cut: 'there are older changes.', next_cursor: call.cursorTo(changes.at(-1)!.undo_id) };
    changes.push(listed);
  }
  return { changes };
}

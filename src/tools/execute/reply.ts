import { Budget } from '../../base/budget.ts';
import { andMore } from '../../base/text.ts';
import type { Guard } from '../../guard/guard.ts';
import type { Changed } from './undoable.ts';

export const narrow = 'To narrow it, ask the program for less.';

/** Each kind of change gets a line, and its share of the room. */
export function describeChanges({ changed = [], undo_id }: Partial<Changed>, guard: Guard): string {
  if (changed.length === 0) return undo_id === undefined ? '' : `[undo_id: ${undo_id}]`;
  const lines = (['created', 'modified', 'deleted'] as const).flatMap((action) => {
    const paths = changed.filter((each) => each.action === action).map((each) => guard.show(each.path));
    const budget = new Budget(300, 20);
    const shown = paths.filter((each) => budget.admit(Buffer.byteLength(each) + 2));
    return paths.length === 0 ? [] : `${action}: ${shown.join(', ')}${andMore(paths.length - shown.length)}`;
  });
  return `[${lines.join('; ')}. ${undo_id === undefined ? 'It cannot be undone.' : `undo_id: ${undo_id}`}]`;
}

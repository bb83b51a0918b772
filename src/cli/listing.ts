// Lines about changes and questions, for a shell.
import { MINUTE } from '../base/limits.ts';
import { withoutEscapes } from '../base/text.ts';
import { nameOfCharacter, unseen } from '../base/unseen.ts';
import type { ListedChange } from '../engine/history.ts';
import { labelOf } from '../engine/label.ts';
import type { UndoView } from '../engine/views.ts';

/** A caller chooses its paths and much of a question, and must not be able to hide or reorder text with them. */
export function visible(text: string): string {
  return withoutEscapes(text).replace(unseen, (each) => (each === '\r' ? each : nameOfCharacter(each)));
}

/** Nor to forge a line. */
export function row(...fields: string[]): string {
  return visible(fields.join('  ').replaceAll('\n', String.raw`\n`));
}

/** To the second, in a form that `--since` takes. */
export function localTime(timeMs: number): string {
  const shifted = new Date(timeMs - new Date(timeMs).getTimezoneOffset() * MINUTE);
  return shifted.toISOString().slice(0, 19);
}

export function changeLine(
  { id, timeMs, who, summary, undoable }: UndoView['changes'][number],
  isUndone = false,
): string {
  return row(
    id,
    localTime(timeMs),
    who,
    summary,
    ...(undoable ? [] : ['(too large to undo)']),
    ...(isUndone ? ['(undone)'] : []),
  );
}

export function listedLine(change: ListedChange): string {
  return changeLine(
    {
      ...change,
      timeMs: Date.parse(change.time),
      who: labelOf(change),
      summary: change.summary + (change.failed ? '  (failed)' : ''),
    },
    change.undoneBy !== undefined,
  );
}

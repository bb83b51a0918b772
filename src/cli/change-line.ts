import { withoutEscapes } from '../base/text.ts';
import type { ChangeHeading } from '../files/journal/history.ts';

/** One line for a change in the journal. */
export function changeLine({ id, time, client, summary, undoable }: ChangeHeading): string {
  return withoutEscapes(
    `${id}  ${time}  ${client}  ${summary.replaceAll('\n', ' ')}${undoable ? '' : '  (too large to undo)'}`,
  );
}

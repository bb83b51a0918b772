import * as z from 'zod';
import { andMore } from '../../base/text.ts';
import type { Guard } from '../../guard/guard.ts';

export const listedChange = z.object({
  undo_id: z.string(),
  time: z.string(),
  tool: z.string(),
  paths: z.array(z.string()),
  more_paths: z.int(),
  undoes: z.string().optional().describe('Of an undo: the first change that it took back'),
  more_undone: z.int().optional(),
  undone_by: z.string().optional().describe('The undo that has taken this one back'),
  failed: z.boolean().optional(),
});

export type ListedChange = z.output<typeof listedChange>;

export function changeLine(change: ListedChange, guard: Guard): string {
  const { undo_id, time, tool, paths, more_paths, undoes, more_undone = 0, undone_by, failed } = change;
  return [
    undo_id,
    time,
    undoes === undefined ? tool : `undo of ${undoes}${andMore(more_undone)}:`,
    paths.map((path) => guard.show(path)).join(', ') + andMore(more_paths),
    undone_by && '(undone)',
    failed && '(failed)',
  ]
    .filter(Boolean)
    .join(' ');
}

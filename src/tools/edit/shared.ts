import * as z from 'zod';
import { plural } from '../../base/text.ts';

/** Absent when nothing changed, or when the user agreed to a change too large to undo. */
export const undoIdField = z.string().optional();

export function undoSuffix(undoId: string | undefined): string {
  return undoId === undefined ? 'It cannot be undone.' : `undo_id: ${undoId}`;
}

/** How much a change to a tree covered. */
export function treeSuffix(entries: number): string {
  return entries > 1 ? `, with ${plural(entries - 1, 'entry', 'entries')} in it` : '';
}

export const transferInput = z.object({
  source: z.string(),
  destination: z.string().describe('The new path, or folder/ to put it in'),
  overwrite: z.boolean().optional(),
});

export function transferOutput(): z.ZodObject<{
  source: z.ZodString;
  destination: z.ZodString;
  entries: z.ZodInt;
  undo_id: typeof undoIdField;
}> {
  return z.object({ source: z.string(), destination: z.string(), entries: z.int(), undo_id: undoIdField });
}

import * as z from 'zod';
import { plural } from '../../base/text.ts';

/** Absent when nothing changed, or when the user agreed to a change too large to undo. */
export const undoIdField = z.string().optional();

export function undoSuffix(id: string | undefined): string {
  return id === undefined ? 'It cannot be undone.' : `undo_id: ${id}`;
}

/** How much a change to a tree covered. */
export function treeSuffix(entries: number): string {
  return entries > 1 ? `, with ${plural(entries - 1, 'entry', 'entries')} in it` : '';
}

import * as z from 'zod';
import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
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

/** How much a change to several trees covered. */
export function batchSuffix(trees: number, entries: number): string {
  return entries > trees ? `, with ${plural(entries - trees, 'entry', 'entries')} in them` : '';
}

/** The items of a tool that takes either one or a list. */
export function batchOf<Item>(one: Item | undefined, list: Item[] = [], nameOfOne: string, nameOfList: string): Item[] {
  if (one !== undefined && list.length > 0) throw invalidRequest(`Give ${nameOfOne} or \`${nameOfList}\`, but not both.`);
  if (one === undefined && list.length === 0) throw invalidRequest(`${nameOfOne} is required, or else \`${nameOfList}\`.`);
  if (list.length > limits.batchItems)
    throw new ScopeError('limit_exceeded', `\`${nameOfList}\` has over ${limits.batchItems} items. Split it into several calls.`);
  return one === undefined ? list : [one];
}

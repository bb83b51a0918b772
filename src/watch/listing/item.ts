import type { Stats } from 'node:fs';
import path from 'node:path';
import { formatBytes, plural } from '../../base/text.ts';
import type { Guard } from '../../files/guard.ts';
import type { ItemType } from '../snapshot.ts';

export const itemTypes = ['file', 'directory', 'symlink', 'other'] as const satisfies ItemType[];

export interface Item {
  name: string;
  type: ItemType;
  path: string;
  size?: number;
  last_modified?: string;
  /** The files below a folder, in a tree that does not show them all. */
  files?: number;
}

export function itemOf(absolute: string, type: ItemType, stats?: Stats): Item {
  return {
    name: path.basename(absolute),
    type,
    path: absolute,
    ...(stats && type === 'file' && { size: stats.size }),
    ...(stats && { last_modified: stats.mtime.toISOString() }),
  };
}

/** A path for text. A folder's ends in a slash. */
export function showEntry(guard: Guard, absolute: string, type: ItemType): string {
  return guard.show(absolute) + (type === 'directory' ? '/' : '');
}

export function showTime(iso: string): string {
  return iso.replace(/\.\d+Z/, 'Z');
}

/** A tab, which no shown path holds, parts the path from the rest. */
export function lineOf(item: Item, guard: Guard): string {
  const facts = [
    { symlink: 'link', other: 'special file', file: undefined, directory: undefined }[item.type],
    item.files === undefined ? undefined : plural(item.files, 'file'),
    item.size === undefined ? undefined : formatBytes(item.size),
    item.last_modified && showTime(item.last_modified),
  ].filter(Boolean);
  return showEntry(guard, item.path, item.type) + (facts.length > 0 ? `\t${facts.join(', ')}` : '');
}

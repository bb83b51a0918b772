import type { ItemType } from '../../base/entries.ts';
import { formatBytes, plural } from '../../base/text.ts';
import type { Guard } from '../../guard/guard.ts';
import type { Stats } from '../../system/file-handle.ts';

export const itemTypes = ['file', 'directory', 'symlink', 'other'] as const satisfies ItemType[];

export interface Item {
  name: string;
  type: ItemType;
  path: string;
  size?: number;
  /** The folder holds more than its `size`, which could not be read, or not in time. */
  partial?: boolean;
  last_modified?: string;
  /** The files below a folder, in a tree that does not show them all. */
  files?: number;
  /** Built-in protection keeps its content from the client. */
  protected?: boolean;
}

/** Files with equal content. A page may have only some of the `paths`. */
export interface DuplicateGroup {
  size: number;
  files: number;
  paths: string[];
}

export function groupHeading({ size, files }: DuplicateGroup): string {
  return `${files} equal files of ${formatBytes(size)}`;
}

export function itemOf(absolute: string, name: string, type: ItemType, stats?: Stats): Item {
  const item: Item = { name, type, path: absolute };
  if (stats && type === 'file') item.size = stats.size;
  if (stats) item.last_modified = stats.mtime.toISOString();
  return item;
}

/** A path for text. A folder's ends in a slash. */
export function showEntry(guard: Guard, absolute: string, type: ItemType): string {
  return guard.show(absolute) + (type === 'directory' ? '/' : '');
}

export function showTime(iso: string): string {
  return iso.replace(/\.\d+Z/, 'Z');
}

const remarks = { symlink: ', link', other: ', special file', directory: '' };

/** A tab, which no shown path holds, parts the path from the rest. */
export function lineOf(item: Item, guard: Guard, shown = guard.show(item.path)): string {
  const { type, files, size, partial, last_modified, protected: isProtected } = item;
  let facts = type === 'file' ? '' : remarks[type];
  if (isProtected) facts += ', protected';
  if (files !== undefined) facts += `, ${plural(files, 'file')}`;
  if (size !== undefined) facts += `, ${partial ? 'at least ' : ''}${formatBytes(size)}`;
  if (last_modified) facts += `, ${showTime(last_modified)}`;
  return shown + (type === 'directory' ? '/' : '') + (facts && `\t${facts.slice(', '.length)}`);
}

/** The lines that were made to fit some items into a reply, so that they need not be made again. */
export const linesOfItems = new WeakMap<readonly Item[], readonly string[]>();

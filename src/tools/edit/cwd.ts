import path from 'node:path';
import type { Guard } from '../../guard/guard.ts';

/** A caller's path, taken from a folder if it is relative. It is not yet checked. */
export function resolveFrom(guard: Guard, folder: string | undefined, typed: string): string {
  if (folder === undefined || path.isAbsolute(typed) || /^(~([/\\]|$)|file:\/)/i.test(typed)) return typed;
  return `${guard.absolute(guard.locate(folder))}${path.sep}${typed}`;
}

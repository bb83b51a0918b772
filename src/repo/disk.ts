import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { sha256 } from '../base/digest.ts';

function bytesOf(file: string): Buffer | undefined {
  try {
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file) : undefined;
  } catch {
    return undefined;
  }
}

/** The text of a regular file, or nothing: most of git's files are optional. */
export function textOf(file: string): string | undefined {
  return bytesOf(file)?.toString();
}

export function digestOf(file: string): string | undefined {
  const bytes = bytesOf(file);
  return bytes && sha256(bytes);
}

/** The names in a folder, sorted. None if it is missing. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).toSorted();
  } catch {
    return [];
  }
}

/** With links resolved, if it exists. */
export function resolved(absolute: string): string {
  try {
    return realpathSync.native(absolute);
  } catch {
    return absolute;
  }
}

// Files that are scopefs's own, git's or a host's. No client can swap a link into their paths, so they go unverified.
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
  type Stats,
} from 'node:fs';
import path from 'node:path';
import { randomToken } from '../base/digest.ts';
import { unlessFailing } from '../base/errors.ts';

export {
  copyFileSync as copyFile,
  existsSync as exists,
  linkSync as link,
  mkdtempSync as makeTemporaryFolder,
  readdirSync as readNames,
  readFileSync as readBytes,
  utimesSync as setTimes,
} from 'node:fs';
import { sleepNow } from '../base/scheduling.ts';
import { pausesWhileHeld, triedUnlessHeld } from './held-files.ts';
import { stat } from './status.ts';

/** Follows links. Nothing for a path that cannot be reached. */
export function statOrNone(file: string): Stats | undefined {
  return unlessFailing(() => stat(file));
}

/** Of a regular file, or nothing: most of git's files are optional. */
export function bytesIn(file: string): Buffer | undefined {
  return statOrNone(file)?.isFile() ? unlessFailing(() => readFileSync(file)) : undefined;
}

export function textIn(file: string): string | undefined {
  return bytesIn(file)?.toString();
}

/** The names in a folder, sorted. None if it is missing. */
export function namesInFolder(folder: string): string[] {
  return unlessFailing(() => readdirSync(folder).toSorted()) ?? [];
}

export function rename(from: string, to: string): void {
  for (const pause of pausesWhileHeld) {
    if (triedUnlessHeld(() => renameSync(from, to))) return;
    sleepNow(pause);
  }
  renameSync(from, to);
}

export function remove(file: string): void {
  rmSync(file, { recursive: true, force: true });
}

/** Whole or not at all. The mode stays; a new file is private. */
export function replaceFile(file: string, text: string): void {
  const staged = `${file}.${randomToken()}.tmp`;
  mkdirSync(path.dirname(file), { recursive: true });
  try {
    writeFileSync(staged, text, { mode: 0o600, flush: true });
    chmodSync(staged, statOrNone(file)?.mode ?? 0o600);
    rename(staged, file);
  } finally {
    remove(staged);
  }
}

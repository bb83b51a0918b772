import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { ScopeError, systemCode } from '../base/errors.ts';
import { platform } from './platform.ts';

export function defaultStateFolder(): string {
  return path.join(platform.stateHome(), 'scopefs');
}

/** The one that the environment names, or else the default. It may not exist yet. */
export function chosenStateFolder(): string {
  return path.resolve(process.env.SCOPEFS_STATE_DIR || defaultStateFolder());
}

/** A folder inside a state folder, created private to the user. */
export function ensureStateFolder(stateFolder: string, ...names: string[]): string {
  const folder = path.join(stateFolder, ...names);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    const errno = systemCode(error);
    throw new ScopeError(
      errno === 'ENOSPC' ? 'limit_exceeded' : 'server_error',
      `The state folder ${stateFolder} cannot be written (${errno}). Mend that, or set SCOPEFS_STATE_DIR to a folder that can.`,
      { errno },
    );
  }
  return folder;
}

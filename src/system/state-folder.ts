import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { ScopeError, systemCode } from '../base/errors.ts';
import { isWindows } from '../base/paths.ts';

/** Where this platform keeps a user's application state. */
export function defaultStateFolder(): string {
  if (process.platform === 'darwin') return path.join(homedir(), 'Library', 'Application Support', 'scopefs');
  const chosen = isWindows ? process.env.LOCALAPPDATA : process.env.XDG_STATE_HOME;
  const usual = path.join(homedir(), isWindows ? 'AppData/Local' : '.local/state');
  return path.join(chosen && path.isAbsolute(chosen) ? chosen : usual, 'scopefs');
}

/** Where the journal, the audit log and the socket live. It may not exist yet. */
export function stateFolder(): string {
  return path.resolve(process.env.SCOPEFS_STATE_DIR || defaultStateFolder());
}

/** A folder inside the state folder, created private to the user. */
export function ensureStateFolder(...names: string[]): string {
  const folder = path.join(stateFolder(), ...names);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    const errno = systemCode(error);
    throw new ScopeError(
      errno === 'ENOSPC' ? 'limit_exceeded' : 'server_error',
      `The state folder ${stateFolder()} cannot be written (${errno}). Mend that, or set SCOPEFS_STATE_DIR to a folder that can.`,
    );
  }
  return folder;
}

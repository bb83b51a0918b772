// Whether the user has a console before their eyes, of any process. It keeps a burst of questions from opening a tab each.
import path from 'node:path';
import { limits } from '../base/limits.ts';
import { isFresh, touch } from '../engine/presence.ts';
import { ensureStateFolder } from '../system/state-folder.ts';

export function consoleFolder(stateFolder: string): string {
  return ensureStateFolder(stateFolder, 'console');
}

export function noteAttention(stateFolder: string, sign: 'focused' | 'opened'): void {
  touch(path.join(consoleFolder(stateFolder), sign), '');
}

export function hasAttention(stateFolder: string): boolean {
  const folder = consoleFolder(stateFolder);
  return (
    isFresh(path.join(folder, 'focused'), 2 * limits.presenceMs) ||
    isFresh(path.join(folder, 'opened'), limits.browserPauseMs)
  );
}

import { KiB } from '../../base/limits.ts';
import { folderFrom, portable, type Platform } from './portable.ts';

export const windows: Platform = {
  ...portable,
  isWindows: true,
  correctsSpelling: true,
  hasPlaceholders: true,
  commandLineBytes: 24 * KiB,
  stateHome: () => folderFrom('LOCALAPPDATA', 'AppData/Local'),
  configHome: () => folderFrom('APPDATA', 'AppData/Roaming'),
};

import { KiB } from '../../base/limits.ts';
import { folderFrom, portable, type Platform } from './portable.ts';

/** Windows gives one error for all of these. */
const heldOrRefused =
  'is refused by Windows. It or something in it is open in another program, or is read-only, or is closed to this account. Ask the user to close it there, or to check its properties.';

export const windows: Platform = {
  ...portable,
  isWindows: true,
  correctsSpelling: true,
  hasPlaceholders: true,
  hidesAcls: true,
  // NTFS keeps a small file inside its record.
  blocklessBytes: 4 * KiB,
  failures: {
    EPERM: ['permission_denied', heldOrRefused],
    EACCES: ['permission_denied', heldOrRefused],
    EBUSY: ['conflict', 'is open in another program. Ask the user to close it there, and try again.'],
  },
  opener: 'explorer',
  commandLineBytes: 24 * KiB,
  stateHome: () => folderFrom('LOCALAPPDATA', 'AppData/Local'),
  configHome: () => folderFrom('APPDATA', 'AppData/Roaming'),
};

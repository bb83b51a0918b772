import { homedir } from 'node:os';
import path from 'node:path';
import { portable, type Platform } from './portable.ts';

const applicationSupport = (): string => path.join(homedir(), 'Library', 'Application Support');

export const macos: Platform = {
  ...portable,
  verifiesOpenBy: 'flag',
  correctsSpelling: true,
  decomposesNames: true,
  hasPlaceholders: true,
  flushesWholeDrive: true,
  hidesAcls: true,
  hasToolStubs: true,
  failures: {
    // An owner or a mode gives EACCES.
    EPERM: [
      'permission_denied',
      'is refused by macOS, for privacy or because it is locked. Ask the user to let the app that runs scopefs use its folder (System Settings > Privacy & Security > Files and Folders, or Full Disk Access), or to unlock it in the Finder.',
    ],
  },
  sandbox: 'seatbelt',
  opener: 'open',
  stateHome: applicationSupport,
  configHome: applicationSupport,
};

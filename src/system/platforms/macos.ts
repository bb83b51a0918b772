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
  sandbox: 'seatbelt',
  stateHome: applicationSupport,
  configHome: applicationSupport,
};

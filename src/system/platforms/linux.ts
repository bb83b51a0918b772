import { existsSync } from 'node:fs';
import { portable, type Platform } from './portable.ts';

export const linux: Platform = {
  ...portable,
  verifiesOpenBy: existsSync('/proc/self/fd') ? 'proc' : 'identity',
  hasContainers: true,
  sandbox: 'bubblewrap',
};

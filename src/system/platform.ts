import { rewordFailures } from '../base/errors.ts';
import { linux } from './platforms/linux.ts';
import { macos } from './platforms/macos.ts';
import { portable, type Platform } from './platforms/portable.ts';
import { windows } from './platforms/windows.ts';

const platforms: Partial<Record<string, Platform>> = { linux, darwin: macos, win32: windows };
const name = process.env.SCOPEFS_PLATFORM ?? process.platform;

/** Tests set `SCOPEFS_PLATFORM` to run another system's logic. Opens are then verified in the way that any kernel can. */
export const platform: Platform = {
  ...(platforms[name] ?? portable),
  ...(name !== process.platform && { verifiesOpenBy: 'identity' }),
};

rewordFailures(platform.failures);

export const hasProc = platform.verifiesOpenBy === 'proc';

import { platform } from '../platform.ts';
import { Bubblewrap } from './bubblewrap.ts';
import type { NoSandbox, Sandbox } from './sandbox.ts';
import { openSeatbelt } from './seatbelt.ts';

export function openSandbox(PATH: string, network: boolean): Promise<Sandbox | NoSandbox> {
  if (platform.sandbox === 'bubblewrap') return Bubblewrap.open(PATH, network);
  if (platform.sandbox === 'seatbelt') return openSeatbelt();
  return Promise.resolve({ missing: 'scopefs has one only for Linux and macOS. On Windows, run scopefs in WSL 2.' });
}

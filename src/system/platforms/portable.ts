import { homedir } from 'node:os';
import path from 'node:path';
import type { SystemFailures } from '../../base/errors.ts';
import { KiB } from '../../base/limits.ts';

/** The folder that a variable names, or else one in the home folder. */
export function folderFrom(variable: string, inHome = ''): string {
  const named = process.env[variable];
  return named && path.isAbsolute(named) ? named : path.join(homedir(), inHome);
}

/** What scopefs takes any Unix to be. The other files here say where a system differs. */
export const portable = {
  /** How an open proves that it followed no link: by `/proc/self/fd`, by a flag, or by comparing inode numbers. */
  verifiesOpenBy: 'identity' as 'proc' | 'flag' | 'identity',
  /** For what Win32 alone has: reserved names, reparse points, named pipes, and no modes or process groups. */
  isWindows: false,
  /** Whether a real path also has its case and short names corrected. */
  correctsSpelling: false,
  decomposesNames: false,
  /** Whether iCloud, OneDrive and their like keep files whose content is elsewhere. */
  hasPlaceholders: false,
  /** The size up to which a file that is no placeholder may have no blocks. */
  blocklessBytes: 0,
  /** Whether each `fsync` empties the drive's whole cache, which takes 5 to 22 ms. */
  flushesWholeDrive: false,
  /** Whether ACLs are no extended attributes, so that they cannot be copied. */
  hidesAcls: false,
  /** Words for the errors that mean something else than on Linux. */
  failures: {} as SystemFailures,
  /** Whether developer tools that are not installed still have a program of their name. */
  hasToolStubs: false,
  hasContainers: false,
  sandbox: undefined as 'bubblewrap' | 'seatbelt' | undefined,
  /** The program, on PATH, that opens a file as a double click would. */
  opener: 'xdg-open',
  /** What a command line can safely hold. Each argument also takes a pointer. */
  commandLineBytes: 640 * KiB,
  stateHome: (): string => folderFrom('XDG_STATE_HOME', '.local/state'),
  configHome: (): string => folderFrom('XDG_CONFIG_HOME', '.config'),
};

export type Platform = Readonly<typeof portable>;

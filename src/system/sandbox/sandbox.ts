import type { ProcessCommand, Started } from '../process.ts';

/** `way` is a folder that shows only the mounts below it. */
export type Reach = 'write' | 'read' | 'way' | 'hidden';

/** What a program gets at a path and below it, as far as no deeper mount says otherwise. */
export interface Mount {
  /** Absolute, as the program sees it. */
  path: string;
  reach: Reach;
  isFolder: boolean;
  /** The real path that is shown, if it is another. */
  source?: string;
  /** Whether a client can change the way to it, so that it must be opened and verified. */
  isExposed?: boolean;
  /** Shown in place of a file. */
  text?: string | Buffer;
  /** What a folder that would look empty is given. It takes no further mounts. */
  holds?: { folders: readonly string[]; files: Readonly<Record<string, string>> };
  /** Makes it a link, to this. */
  target?: string;
  /** `path`, where that is not UTF-8. */
  bytes?: Buffer;
}

/** All that a program can reach. */
export interface View {
  mounts: readonly Mount[];
  network: boolean;
}

export interface Sandboxed extends Started {
  /** Whether it still has a way into something that has been moved out of its view. Not where paths are judged anew. */
  holdsMovedEntry?: () => boolean;
}

/** The system's way to confine the programs of one client. */
export interface Sandbox {
  /** Whether a mount can show another path or a text, and not only open or close its own. */
  readonly canRedirect: boolean;
  /** No part of the command takes effect outside the sandbox. It has exited once all that it started has. */
  start(view: View, command: ProcessCommand & { cwd: string }): Sandboxed;
  close(): void;
}

/** Why there is no sandbox, and how to get one. */
export interface NoSandbox {
  missing: string;
}

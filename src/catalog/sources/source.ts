import type { Warn } from '../../base/runtime.ts';
import type { Folder } from '../../system/descriptor.ts';

/** Hears of one entry of a folder, or of the folder itself when there is no name. `wrote` rules out a mere rename. */
export type FolderListener = (name: string | undefined, wrote: boolean) => void;

/** The catalog, as its source sees it. Paths are relative to the root. */
export interface Observer {
  /** Something may have changed at this path. */
  hint(path: string): void;
  /** Anything may have changed. */
  lost(): void;
  /** Hints begin to come. None were given of what changed until now. */
  started(): void;
  warn: Warn;
  /** False for what lies in a folder that the catalog does not enter. */
  covers(path: string): boolean;
}

/** Says where to look. The catalog believes only the disk, so a source may say too much. */
export interface ChangeSource {
  readonly name: string;
  /** Whether it hints at changes in the folders that it does not watch. */
  readonly givesHints: boolean;
  /**
   * Reports every change in an open folder, by the end of the next `drain`, until the returned function is called.
   * Gives nothing if it cannot promise that: a barrier then looks at the folder.
   */
  watch(folder: Folder, listener: FolderListener): (() => void) | undefined;
  /** Settles once the changes made before this call have been reported. */
  drain(): Promise<void>;
  /** Says whether a client is waiting for changes. */
  keepLive(isLive: boolean): void;
  /** Says that `covers` has grown. */
  widen(): void;
  close(): void | Promise<void>;
}

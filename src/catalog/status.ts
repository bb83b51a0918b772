import type { Stats } from 'node:fs';
import path from 'node:path';
import { Folder } from '../system/descriptor.ts';
import { lstatOrNone } from '../system/real-path.ts';

/** Looks up the status of real paths through their verified folder, which stays open for the next of its entries. */
export class StatusReader {
  #folder: Folder | undefined;

  /** Nothing if it has gone, or cannot be reached. */
  of(real: string): Stats | undefined {
    if (this.#folder?.real !== path.dirname(real)) {
      this.close();
      try {
        this.#folder = new Folder(path.dirname(real));
      } catch {
        return undefined;
      }
    }
    return lstatOrNone(this.#folder.at(path.basename(real)));
  }

  close(): void {
    this.#folder?.close();
    this.#folder = undefined;
  }
}

/** The same for one path. */
export function statusOf(real: string): Stats | undefined {
  const reader = new StatusReader();
  const stats = reader.of(real);
  reader.close();
  return stats;
}

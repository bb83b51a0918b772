// Recovery may run long after a crash, when a person may have done anything. So it destroys nothing: what it takes away,
// writes over or cannot put back is first kept here. The log names each at once, since recovery may be cut short too.
import path from 'node:path';
import { randomToken } from '../base/digest.ts';
import type { Pace } from '../base/scheduling.ts';
import { cutToBytes } from '../base/text.ts';
import { Folder } from '../system/descriptor.ts';
import { FileHandle } from '../system/file-handle.ts';
import { Flusher } from '../system/flusher.ts';
import { removeTree, renameEntry } from '../system/mutations.ts';
import { realPath } from '../system/real-path.ts';
import { ensureStateFolder } from '../system/state-folder.ts';
import type { Tree } from './entry.ts';
import { savedCopyOf } from './in-place.ts';
import type { Journal } from './journal.ts';
import type { Span } from './overwrite.ts';
import { Stager } from './stage.ts';

export class SetAside {
  constructor(
    private readonly journal: Journal,
    private readonly pace: Pace,
  ) {}

  /** Copies bytes that are about to be written over. */
  async bytes(real: string, present: Span): Promise<FileHandle> {
    const copy = await this.#copy(real, [savedCopyOf(present)]);
    this.#sayHeld(real, copy, present.start);
    return FileHandle.open(copy, 'r');
  }

  /** Moves an entry here. False if it could only be copied, and is still in its place. */
  async entry(real: string, scanned: Tree): Promise<boolean> {
    const place = this.#placeFor(real);
    const isMoved = await renameEntry(real, place).then(
      () => true,
      () => false,
    );
    this.#sayHeld(real, isMoved ? place : await this.#copy(real, scanned));
    return isMoved;
  }

  /** Writes out what a record holds of a path, from an offset on. */
  async oldContent(real: string, old: Tree, start = 0): Promise<void> {
    const copy = await this.#copy(real, old);
    this.journal.runtime.warn(`What ${real} held${from(start)} before an interrupted change is saved as ${copy}`);
  }

  #sayHeld(real: string, copy: string, start = 0): void {
    this.journal.runtime.warn(
      `A change to ${real} is being rolled back. In case it is needed, what it held${from(start)} is saved as ${copy}`,
    );
  }

  #placeFor(real: string): string {
    const folder = realPath(ensureStateFolder(this.journal.runtime.stateFolder, 'set-aside'));
    return path.join(folder, `${randomToken()}-${cutToBytes(path.basename(real), 200)}`);
  }

  async #copy(real: string, tree: Tree): Promise<string> {
    const [copy, flusher] = [this.#placeFor(real), new Flusher()];
    try {
      await new Stager(flusher, this.pace).stage(copy, tree).finally(() => flusher.done());
      await flusher.flush(new Folder(path.dirname(copy)));
      await flusher.done();
    } catch (error) {
      await removeTree(copy, this.pace).catch(() => {});
      throw error;
    }
    return copy;
  }
}

function from(start: number): string {
  return start > 0 ? ` from byte ${start} on` : '';
}

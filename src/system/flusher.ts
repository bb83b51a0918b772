import { systemCode, unlessFailing } from '../base/errors.ts';
import { Folder } from './descriptor.ts';
import type { FileHandle } from './file-handle.ts';

const mostOpen = 64;

/** Flushes descriptors side by side, so that the file system can commit them together. */
export class Flusher {
  #pending: Promise<Error | null>[] = [];

  /** Leaves the file open. */
  flushOpen(file: FileHandle): Promise<void> | undefined {
    return this.#add(file.flush());
  }

  /** Takes the file over, and closes it. Windows and some network mounts cannot flush a folder. */
  flush(file: FileHandle): Promise<void> | undefined {
    const isExcused = (error: unknown): boolean =>
      file instanceof Folder && ['EPERM', 'EINVAL', 'ENOTSUP', 'EISDIR'].includes(systemCode(error) ?? '');
    return this.#add(
      file.flush().then((error) => (unlessFailing(() => file.close()), isExcused(error) ? null : error)),
    );
  }

  /** Waits for all, and throws the first failure. */
  async done(): Promise<void> {
    const failure = (await Promise.all(this.#pending.splice(0))).find(Boolean);
    if (failure) throw failure;
  }

  #add(flushed: Promise<Error | null>): Promise<void> | undefined {
    this.#pending.push(flushed);
    return this.#pending.length < mostOpen ? undefined : this.#makeRoom();
  }

  /** Waits for the older half only, so that the disk has work while more files are written. */
  async #makeRoom(): Promise<void> {
    const failure = (await Promise.all(this.#pending.splice(0, mostOpen / 2))).find(Boolean);
    if (!failure) return;
    await Promise.all(this.#pending.splice(0));
    throw failure;
  }
}

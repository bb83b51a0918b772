import { closeSync, fsync } from 'node:fs';
import { systemCode } from '../base/errors.ts';

const mostOpen = 64;

/** Flushes descriptors side by side, so that the file system can commit them together. */
export class Flusher {
  #pending: Promise<Error | null>[] = [];

  /** Takes the descriptor over, and closes it. */
  flushFile(fd: number): Promise<void> | undefined {
    return this.#add(flush(fd).finally(() => closeSync(fd)));
  }

  /** The same, but Windows and some network mounts cannot flush a folder. */
  flushFolder(fd: number): Promise<void> | undefined {
    const flushed = flush(fd).then((error) =>
      ['EPERM', 'EINVAL', 'ENOTSUP', 'EISDIR'].includes(systemCode(error) ?? '') ? null : error,
    );
    return this.#add(flushed.finally(() => closeSync(fd)));
  }

  /** Leaves the descriptor open. */
  flushOpen(fd: number): Promise<void> | undefined {
    return this.#add(flush(fd));
  }

  /** Waits for all, and throws the first failure. */
  async done(): Promise<void> {
    const failure = (await Promise.all(this.#pending.splice(0))).find(Boolean);
    if (failure) throw failure;
  }

  #add(flushed: Promise<Error | null>): Promise<void> | undefined {
    this.#pending.push(flushed);
    return this.#pending.length < mostOpen ? undefined : this.done();
  }
}

function flush(fd: number): Promise<Error | null> {
  return new Promise((resolve) => fsync(fd, resolve));
}

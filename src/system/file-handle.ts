import { closeSync, fsync, ftruncateSync, openSync, readSync, writeFileSync, writeSync, type Stats } from 'node:fs';
import { KiB } from '../base/limits.ts';
import { fstat } from './status.ts';

export type { Stats };

/** An open file. Calls are synchronous: for cached files that is several times faster. */
export class FileHandle {
  #stats: Stats | undefined;

  constructor(readonly fd: number) {}

  /** For scopefs's own files, which are private. A user's file is opened by `openVerified`. */
  static open(file: string, flags: string | number): FileHandle {
    return new FileHandle(openSync(file, flags, 0o600));
  }

  /** As they were when first asked for. */
  get stats(): Stats {
    return (this.#stats ??= this.statNow());
  }

  get size(): number {
    return this.stats.size;
  }

  statNow(): Stats {
    return fstat(this.fd);
  }

  /** Up to `length` bytes from `start`; fewer at the end of the file. They go into `scratch`, if they fit. */
  read(start = 0, length = Infinity, scratch?: Buffer): Buffer {
    const wanted = Math.max(0, Math.min(length, this.size - start));
    const bytes = scratch && wanted <= scratch.length ? scratch : Buffer.allocUnsafe(wanted);
    let filled = 0;
    for (let count = -1; count !== 0 && filled < wanted; filled += count)
      count = readSync(this.fd, bytes, filled, wanted - filled, start + filled);
    return filled === bytes.length ? bytes : bytes.subarray(0, filled);
  }

  write(data: Buffer | string): void {
    writeFileSync(this.fd, data);
  }

  /** For a file that is open to append. Gives the offset at which the bytes landed, though others append too. */
  append(bytes: Buffer): number {
    const { size } = this.statNow();
    this.write(bytes);
    if (bytes.length === 0 || this.statNow().size === size + bytes.length) return size;
    // The descriptor stands just after the bytes. Node cannot ask where that is, but can count from there to the end.
    const scratch = Buffer.allocUnsafe(64 * KiB);
    for (let after = 0; ;) {
      const end = this.statNow().size;
      const count = readSync(this.fd, scratch, 0, scratch.length, null);
      if (count === 0) return Math.max(0, end - after - bytes.length);
      after += count;
    }
  }

  /** A write may stop short, as it does when the disk fills. The next then fails. */
  writeAt(start: number, bytes: Buffer): void {
    for (let done = 0; done < bytes.length;) done += writeSync(this.fd, bytes, done, bytes.length - done, start + done);
  }

  truncate(size: number): void {
    ftruncateSync(this.fd, size);
  }

  /** Gives the failure, if there is one. */
  flush(): Promise<Error | null> {
    return new Promise((resolve) => fsync(this.fd, resolve));
  }

  /** Keeps it open for the length of one synchronous action. */
  use<Result>(action: (file: this) => Result): Result {
    try {
      return action(this);
    } finally {
      this.close();
    }
  }

  close(): void {
    closeSync(this.fd);
  }
}

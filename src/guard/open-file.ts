import { closeSync, fstatSync, readSync, type Stats } from 'node:fs';
import { ScopeError } from '../base/errors.ts';
import { openVerified } from '../system/descriptor.ts';
import type { Guard, Readable } from './guard.ts';

/** A regular file, open for reading. Calls are synchronous: for cached files that is several times faster. */
export class OpenFile {
  readonly size: number;

  private constructor(
    readonly fd: number,
    readonly stats: Stats,
  ) {
    this.size = stats.size;
  }

  /** Refuses folders, FIFOs, sockets and devices. The caller closes it. */
  static open(guard: Guard, target: Readable): OpenFile {
    let fd: number;
    try {
      fd = openVerified(target.real);
    } catch (error) {
      throw guard.toScopeError(error, target);
    }
    const stats = fstatSync(fd);
    if (stats.isFile()) return new OpenFile(fd, stats);
    closeSync(fd);
    throw stats.isDirectory()
      ? new ScopeError('invalid_request', `${guard.show(target.path)} is a folder. Use list, or name a file in it.`)
      : new ScopeError(
          'operation_not_supported',
          `${guard.show(target.path)} is a FIFO, socket or device. Name a regular file.`,
        );
  }

  /** Opens a file for the length of one synchronous action. */
  static with<Result>(guard: Guard, target: Readable, action: (file: OpenFile) => Result): Result {
    const file = OpenFile.open(guard, target);
    try {
      return action(file);
    } finally {
      file.close();
    }
  }

  /** Up to `length` bytes from `start`; fewer at the end of the file. */
  read(start = 0, length = this.size - start): Buffer {
    return readAt(this.fd, start, Math.max(0, Math.min(length, this.size - start)));
  }

  close(): void {
    closeSync(this.fd);
  }
}

export function readAt(fd: number, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  let filled = 0;
  while (filled < length) {
    const count = readSync(fd, bytes, filled, length - filled, start + filled);
    if (count === 0) return bytes.subarray(0, filled);
    filled += count;
  }
  return bytes;
}

import { renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { randomToken, sha256 } from '../base/digest.ts';
import { unlessFailing } from '../base/errors.ts';
import { FileHandle } from './file-handle.ts';
import { namesInFolder, remove, setTimes, statOrNone } from './files.ts';
import { ensureStateFolder } from './state-folder.ts';

/** Below the state folder. */
export const cacheFolderName = 'cache';
/** Eight, so that typed arrays laid over a value stay aligned. */
const trailerBytes = 8;

/**
 * Values that can be worked out again, kept in the state folder for every process that shares it. A key must hold all
 * that its value depends on. Nothing here throws: what is missing, damaged or unwritable is a miss.
 */
export class DiskCache {
  readonly #folder: string;
  /** Unknown until this process first writes. */
  #bytes: number | undefined;

  constructor(
    private readonly stateFolder: string,
    private readonly name: string,
    private readonly mostBytes: number,
  ) {
    this.#folder = path.join(stateFolder, cacheFolderName, name);
  }

  /** The value goes into `scratch`, if it fits. */
  get(key: string, scratch?: Buffer): Buffer | undefined {
    const file = this.#fileOf(key);
    const stored = unlessFailing(() => FileHandle.open(file, 'r').use((open) => open.read(0, Infinity, scratch)));
    if (!stored) return undefined;
    const value = stored.subarray(0, -trailerBytes);
    if (!stored.subarray(-trailerBytes).equals(trailerOf(key, value))) return undefined;
    unlessFailing(() => setTimes(file, new Date(), new Date()));
    return value;
  }

  set(key: string, value: Uint8Array): void {
    const staged = path.join(this.#folder, `${randomToken()}.tmp`);
    try {
      ensureStateFolder(this.stateFolder, cacheFolderName, this.name);
      writeFileSync(staged, Buffer.concat([value, trailerOf(key, value)]), { mode: 0o600 });
      renameSync(staged, this.#fileOf(key));
      if (this.#bytes === undefined || (this.#bytes += value.length) > this.mostBytes) this.#trim();
    } catch {
      unlessFailing(() => remove(staged));
    }
  }

  #fileOf(key: string): string {
    return path.join(this.#folder, sha256(key).slice(0, 32));
  }

  /** Removes the least recently used, and leaves some room, so that the next write need not look again. */
  #trim(): void {
    const files = namesInFolder(this.#folder)
      .map((name) => path.join(this.#folder, name))
      .map((file) => {
        const { size = 0, mtimeMs = 0 } = statOrNone(file) ?? {};
        return { file, size, mtimeMs };
      })
      .toSorted((a, b) => a.mtimeMs - b.mtimeMs);
    let bytes = files.reduce((sum, { size }) => sum + size, 0);
    const wanted = bytes > this.mostBytes ? this.mostBytes * 0.8 : bytes;
    for (const { file, size } of files) {
      if (bytes <= wanted) break;
      remove(file);
      bytes -= size;
    }
    this.#bytes = bytes;
  }
}

function trailerOf(key: string, value: Uint8Array): Buffer {
  const trailer = Buffer.alloc(trailerBytes);
  trailer.writeUInt32LE(crc32(value, crc32(key)));
  trailer.writeUInt32LE(value.length, 4);
  return trailer;
}

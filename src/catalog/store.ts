import { endianness } from 'node:os';
import { sha256 } from '../base/digest.ts';
import { limits } from '../base/limits.ts';
import type { Runtime } from '../base/runtime.ts';
import { DiskCache } from '../system/disk-cache.ts';
import { bytesIn } from '../system/files.ts';
import { builtFile, version } from '../system/installation.ts';

/** What is kept of roots in the state folder. Any of it may be out of date, and counts only where stamps agree. */
export class Store {
  readonly #cache: DiskCache;
  /** Signatures mean what the very code that made them takes them to mean. */
  readonly #version = [
    version,
    endianness(),
    ...['indexer.worker.cjs', 'readers.version'].map((name) => sha256(bytesIn(builtFile(name)) ?? '')),
  ];

  constructor(stateFolder: string) {
    this.#cache = new DiskCache(stateFolder, 'index', limits.storedIndexBytes);
  }

  get(key: readonly string[], scratch?: Buffer): Buffer | undefined {
    return this.#cache.get(JSON.stringify([this.#version, key]), scratch);
  }

  set(key: readonly string[], value: Buffer): void {
    this.#cache.set(JSON.stringify([this.#version, key]), value);
  }
}

export const createStore = ({ stateFolder }: Runtime): Store => new Store(stateFolder);

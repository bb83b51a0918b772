import type { Signatures } from './signatures.ts';

/** Signatures, with the files that their positions refer to. */
export interface IndexedFiles {
  readonly files: readonly string[];
  readonly signatures: Signatures;
}

/**
 * A run of a root's files in path order. It is indexed whole, and indexed anew after changes: nothing is ever
 * appended, so the index is as compact after a week of edits as on the first day.
 */
export class Shard {
  indexed: IndexedFiles | undefined;
  /** The files, present or not, that `indexed` may be wrong about. */
  changed = new Set<string>();
  /** What has changed since the indexing now under way began. */
  changedSince: Set<string> | undefined;

  constructor(public files: readonly string[]) {}

  get isCurrent(): boolean {
    return this.indexed !== undefined && this.changed.size === 0;
  }

  markChanged(file: string): void {
    if (this.indexed) this.changed.add(file);
    this.changedSince?.add(file);
  }

  setFiles(files: readonly string[]): void {
    if (files.length === this.files.length && files.every((file, at) => file === this.files[at])) return;
    const before = new Set(this.files);
    for (const file of files) if (!before.delete(file)) this.markChanged(file);
    for (const file of before) this.markChanged(file);
    this.files = files;
    // Files that came and went would be remembered without bound.
    if (this.changed.size > files.length + shardFiles) this.forget();
  }

  forget(): void {
    this.indexed = undefined;
    this.changed = new Set();
  }
}

export const shardFiles = 512;

export function shardsOf(files: readonly string[]): Shard[] {
  const size = Math.ceil(files.length / Math.ceil(files.length / shardFiles));
  return Array.from(
    { length: Math.ceil(files.length / size) || 0 },
    (_, at) => new Shard(files.slice(at * size, (at + 1) * size)),
  );
}

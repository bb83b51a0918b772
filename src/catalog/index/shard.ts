import type { Stamp } from '../../base/stamp.ts';
import { hashOfPath, proofOf } from './proof.ts';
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
  /** Whether the state folder has been asked for it. */
  wasSought = false;

  constructor(public files: readonly string[]) {}

  get isCurrent(): boolean {
    return this.indexed !== undefined && this.changed.size === 0;
  }

  copy(): Shard {
    return Object.assign(new Shard(this.files), { indexed: this.indexed, changed: new Set(this.changed) });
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

  /** Takes signatures that were made earlier, unless it has better ones. `stamps` are those of its files now. */
  restore(stored: IndexedFiles, stamps: readonly (Stamp | undefined)[]): void {
    const { proofs, unindexed } = stored.signatures;
    const { files } = this;
    const isAsRead = (was: number, is: number): boolean =>
      proofs[was] === proofOf(stamps[is] ?? NaN, hashOfPath(files[is]!)) || unindexed.includes(was);
    const changed = new Set<string>();
    for (let [was, is] = [0, 0]; was < stored.files.length || is < files.length;) {
      const [before, now] = [stored.files[was], files[is]];
      if (before !== now) changed.add(now === undefined || before! < now ? stored.files[was++]! : files[is++]!);
      else if (!isAsRead(was++, is++)) changed.add(now!);
    }
    if (this.indexed && changed.size >= this.changed.size) return;
    this.indexed = stored;
    this.changed = changed;
  }

  forget(): void {
    this.indexed = undefined;
    this.changed = new Set();
  }
}

/** On average. A shard has at least half as many, unless it is the last, and at most four times. */
const shardFiles = 512;

/**
 * Cuts files into runs. A run starts at a name that its hash picks, so any process cuts a root alike, and a file that
 * comes or goes leaves the other runs as they were.
 */
export function runsOf(files: readonly string[]): string[][] {
  const runs: string[][] = [];
  for (let start = 0, end; start < files.length; start = end) {
    const latest = Math.min(files.length, start + 4 * shardFiles);
    for (end = start + shardFiles / 2; end < latest && !startsRun(files[end]!);) end++;
    runs.push(files.slice(start, end));
  }
  return runs;
}

function startsRun(file: string): boolean {
  return (hashOfPath(file.slice(-24)) >>> 16) % (shardFiles / 2) === 0;
}

export function shardsOf(files: readonly string[]): Shard[] {
  return runsOf(files).map((run) => new Shard(run));
}

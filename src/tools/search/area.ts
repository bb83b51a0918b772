import path from 'node:path';
import { firstIndex, rangeBelow } from '../../base/entries.ts';
import { childOf } from '../../base/paths.ts';
import { isAtOrBelow } from '../../base/relative-paths.ts';
import type { ContentIndex } from '../../catalog/index/content-index.ts';
import type { Shard } from '../../catalog/index/shard.ts';
import type { Guard, Listable, Readable } from '../../guard/guard.ts';
import type { Glob } from '../../policy/glob.ts';
import type { Skipped } from './skipped.ts';

export interface Listing {
  /** The real folder that the files are relative to. */
  base: string;
  /** Where the area lies below it. */
  folder: string;
  shards: readonly Shard[];
  unreadable: readonly string[];
  unlisted: readonly string[];
  /** The index's own shards; shards made for this call by a walk; or the one file that the call names. */
  kind: 'indexed' | 'walked' | 'file';
}

/** The files below one path of a call. They are a root's, and not yet the client's: each must pass `admit`. */
export class Area {
  readonly base: string;
  readonly kind: Listing['kind'];
  readonly shards: readonly Shard[];

  constructor(
    private readonly guard: Guard,
    readonly target: Listable,
    readonly index: ContentIndex,
    private readonly listing: Listing,
    private readonly glob: Glob | undefined,
  ) {
    const { base, folder, shards, kind } = listing;
    this.base = base;
    this.kind = kind;
    this.shards =
      folder === '' ? shards : shards.filter(({ files }) => files.at(-1)! > `${folder}/` && files[0]! < `${folder}0`);
  }

  /** Which of a shard's files lie in the area, from `first` on. */
  rangeOf(files: readonly string[], first = ''): [start: number, end: number] {
    const [start, end] = rangeBelow(files, this.listing.folder);
    return [
      first <= files[start]!
        ? start
        : Math.max(
            start,
            firstIndex(files, (file) => file >= first),
          ),
      end,
    ];
  }

  /** A file's path from the area's folder, or the name of the one file. */
  within(file: string): string {
    const { folder } = this.listing;
    return this.kind === 'file'
      ? path.basename(this.target.path)
      : folder === ''
        ? file
        : file.slice(folder.length + 1);
  }

  matchesGlob(file: string): boolean {
    return this.glob === undefined || this.glob.matches(this.within(file));
  }

  /** The path by which replies name a file. */
  pathOf(file: string): string {
    return this.kind === 'file' ? this.target.path : childOf(this.target.path, this.within(file));
  }

  /** The file, if the client may read it under both its names. */
  admit(file: string): Readable | undefined {
    return this.admitsSpelling(file) ? this.guard.nominated(childOf(this.base, file)) : undefined;
  }

  /** Where the call's path leads through a link, a file needs the right under that name too. */
  admitsSpelling(file: string): boolean {
    return this.target.path === this.target.real || this.guard.policy.allows('read', this.pathOf(file));
  }

  /** Whether a glob or a link may rule out a file that lies in range and is readable. */
  get isFiltered(): boolean {
    return this.glob !== undefined || this.target.path !== this.target.real;
  }

  /** Whether the client could read anything in a folder of the base. */
  mayShow(folder: string): boolean {
    return this.guard.policy.visibilityOf(childOf(this.base, folder)) !== 'hidden';
  }

  /** Notes the folders whose files are not known. */
  noteGaps(skipped: Skipped): void {
    for (const reason of ['unreadable', 'unlisted'] as const) {
      const gap = this.listing[reason].find((each) => isAtOrBelow(each, this.listing.folder) && this.admit(each));
      if (gap !== undefined) skipped.add(reason, this.pathOf(gap));
    }
  }
}

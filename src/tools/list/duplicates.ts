import { Budget } from '../../base/budget.ts';
import { nodeCrypto } from '../../base/digest.ts';
import { unlessFailing } from '../../base/errors.ts';
import { KiB, limits, MiB } from '../../base/limits.ts';
import { pacer, type Pace } from '../../base/scheduling.ts';
import { stampOf } from '../../base/stamp.ts';
import { andMore } from '../../base/text.ts';
import type { Selection } from '../../catalog/selected.ts';
import { isPlaceholder } from '../../content/chunks.ts';
import type { Readable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import type { Stats } from '../../system/file-handle.ts';
import { groupHeading, type DuplicateGroup } from './item.ts';
import type { ListRequest, Position } from './listing.ts';
import { inPathOrder } from './orders.ts';

export interface DuplicatesPage {
  groups: DuplicateGroup[];
  rest?: { after: Position; amount: string };
  notes: string[];
}

interface Candidate {
  file: Readable;
  stats: Stats;
}

/** The names of one file. */
type Inode = Candidate[];

const firstBytes = 4 * KiB;
const growth = 32;

/** One page of the groups of equal files, the largest first. Only what the page needs is compared. */
export class Duplicates {
  readonly #pace: Pace;
  readonly #skipped = { 'cloud placeholders': [] as string[], 'files that changed or could not be read': [] as string[] };

  constructor(
    private readonly areas: readonly Selection[],
    private readonly request: ListRequest,
    private readonly guard: Guard,
    signal: AbortSignal,
  ) {
    this.#pace = pacer(signal);
  }

  async page(): Promise<DuplicatesPage> {
    const { groups, rest } = await this.#fill();
    const notes = Object.entries(this.#skipped).flatMap(([what, [first, ...others]]) =>
      first === undefined ? [] : `Not compared: ${what}: ${this.guard.show(first)}${andMore(others.length)}.`,
    );
    return { groups, rest, notes };
  }

  /** A position is a size, and how many files of that size have been shown. */
  async #fill(): Promise<Omit<DuplicatesPage, 'notes'>> {
    const { after, limit } = this.request;
    const deadline = performance.now() + limits.duplicatesMs;
    const budget = new Budget(this.request.budget, limit, limits.listItems);
    const groups: DuplicateGroup[] = [];
    const classes = await this.#bySize(after?.duplicates?.size ?? Infinity);
    for (const [index, [size, candidates]] of classes.entries()) {
      const stop = (shown: number, amount: string): Omit<DuplicatesPage, 'notes'> => ({
        groups,
        rest: { after: { duplicates: { size, shown } }, amount },
      });
      if (index > 0 && performance.now() > deadline) return stop(0, 'time ran out before the smaller files were compared');
      const shownBefore = size === after?.duplicates?.size ? after.duplicates.shown : 0;
      let count = 0;
      for (const paths of await this.#equalAmong(candidates, size)) {
        const group: DuplicateGroup = { size, files: paths.length, paths: [] };
        for (const path of paths) {
          if (count++ < shownBefore) continue;
          const heading = group.paths.length === 0 ? groupHeading(group).length + 20 : 0;
          if (!budget.admit(heading + Buffer.byteLength(this.guard.show(path)) + 1)) return stop(count - 1, 'there are more duplicates');
          if (group.paths.push(path) === 1) groups.push(group);
        }
      }
    }
    return { groups };
  }

  /** Only files of one size can be equal. Empty ones all are, which tells nothing. */
  async #bySize(most: number): Promise<[number, Candidate[]][]> {
    const bySize = new Map<number, Candidate[]>();
    const seen = new Set<string>();
    for (const { area, entry } of inPathOrder(this.areas, this.request)) {
      const { filter } = this.areas[area]!;
      const file = entry.type === 'file' ? filter.admit(entry.path) : undefined;
      // A link that was followed may lead to a file that is listed by itself too.
      const stats = file && !seen.has(file.real) ? filter.statusOf(entry) : undefined;
      if (stats?.isFile() && stats.size > 0 && stats.size <= most) {
        seen.add(file!.real);
        (bySize.get(stats.size) ?? bySize.set(stats.size, []).get(stats.size)!).push({ file: file!, stats });
      }
      await this.#pace();
    }
    for (const { filter } of this.areas) filter.close();
    return [...bySize].filter(([, files]) => files.length > 1).toSorted(([a], [b]) => b - a);
  }

  /** Compares longer and longer parts, and reads no more of a file once it is unlike all others. */
  async #equalAmong(candidates: readonly Candidate[], size: number): Promise<string[][]> {
    const inodes = new Map<unknown, Inode>();
    for (const each of candidates) {
      const { dev, ino, nlink } = each.stats;
      const key = nlink > 1 && Number.isSafeInteger(ino) ? `${dev}:${ino}` : each;
      if (isPlaceholder(each.stats)) this.#skipped['cloud placeholders'].push(each.file.path);
      else (inodes.get(key) ?? inodes.set(key, []).get(key)!).push(each);
    }
    let groups = [[...inodes.values()]];
    for (let [start, length] = [0, firstBytes]; start < size; [start, length] = [start + length, length * growth]) {
      const split: Inode[][] = [];
      for (const group of groups)
        for (const part of group.length > 1 ? await this.#split(group, start, Math.min(size, start + length)) : [group]) split.push(part);
      groups = split;
    }
    return groups.map((group) => group.flat().map(({ file }) => file.path)).filter((paths) => paths.length > 1);
  }

  async #split(group: readonly Inode[], start: number, end: number): Promise<Inode[][]> {
    const byHash = new Map<string, Inode[]>();
    for (const inode of group) {
      const hash = await this.#hashOf(inode[0]!, start, end);
      if (hash === undefined) this.#skipped['files that changed or could not be read'].push(inode[0]!.file.path);
      else (byHash.get(hash) ?? byHash.set(hash, []).get(hash)!).push(inode);
    }
    return [...byHash.values()];
  }

  async #hashOf({ file, stats }: Candidate, start: number, end: number): Promise<string | undefined> {
    const open = this.guard.probe((silent) => silent.open(file));
    if (!open) return undefined;
    try {
      const hash = nodeCrypto().createHash('sha256');
      for (let at = start; at < end; at += MiB) {
        const bytes = unlessFailing(() => open.read(at, Math.min(MiB, end - at)));
        if (!bytes) return undefined;
        hash.update(bytes);
        await this.#pace();
      }
      return stampOf(open.statNow()) === stampOf(stats) ? hash.digest('base64') : undefined;
    } finally {
      open.close();
    }
  }
}

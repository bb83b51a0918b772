import { unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { childOf } from '../../base/paths.ts';
import { pacer } from '../../base/scheduling.ts';
import { isWithinTick, stampOf, type Stamp } from '../../base/stamp.ts';
import type { Entry } from '../../base/entries.ts';
import { childrenOf } from '../../guard/visibility.ts';
import { lstatOrNone } from '../../system/real-path.ts';

interface Listing {
  stamp: Stamp;
  entries: Entry[];
}

/** The names of what git ignores in one root, at every depth, so that what a run removes there can be told. */
export class IgnoredNames {
  #tops: readonly string[] = [];
  #listings = new Map<string, Listing>();

  /** `tops` are the real paths of the outermost ignored entries. Only folders whose stamp has moved are read again. */
  async update(tops: readonly string[], signal: AbortSignal | undefined): Promise<void> {
    const [listings, queue, pace] = [new Map<string, Listing>(), [...tops], pacer(signal)];
    let room = limits.walkEntries;
    for (const real of queue) {
      const listing = this.#listingOf(real);
      if (!listing || (room -= listing.entries.length) < 0) continue;
      listings.set(real, listing);
      for (const { name, type } of listing.entries) if (type === 'directory') queue.push(childOf(real, name));
      await pace();
    }
    [this.#tops, this.#listings] = [tops, listings];
  }

  /** The outermost real paths that have gone since `update`. */
  async vanished(): Promise<string[]> {
    const [gone, pace] = [this.#tops.filter((real) => !lstatOrNone(real)), pacer()];
    for (const [real, old] of this.#listings) {
      const now = this.#listingOf(real);
      await pace();
      if (!now || now === old) continue;
      const names = new Set(now.entries.map(({ name }) => name));
      for (const { name } of old.entries) if (!names.has(name)) gone.push(childOf(real, name));
    }
    return gone;
  }

  #listingOf(real: string): Listing | undefined {
    const [stats, known] = [lstatOrNone(real), this.#listings.get(real)];
    if (!stats?.isDirectory()) return undefined;
    if (known?.stamp === stampOf(stats)) return known;
    const entries = unlessFailing(() => childrenOf(real));
    return entries && { entries, stamp: isWithinTick(stats.ctimeMs) ? NaN : stampOf(stats) };
  }
}

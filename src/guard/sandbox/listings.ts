import type { Entry } from '../../base/entries.ts';
import { isWithinTick, stampOf, type Stamp } from '../../base/stamp.ts';
import type { Stats } from '../../system/file-handle.ts';
import { childrenOf } from '../visibility.ts';

interface Listing {
  stamp: Stamp;
  entries: readonly Entry[];
  isUsed: boolean;
}

/** What is in each folder that is looked at around a run, ignored ones too. No scope is applied. */
export class Listings {
  readonly #byFolder = new Map<string, Listing>();

  /** The same array for as long as the folder's stamp stays. It throws if the folder cannot be read. */
  of(real: string, stats: Stats): readonly Entry[] {
    let listing = this.#byFolder.get(real);
    if (listing?.stamp !== stampOf(stats)) {
      listing = { stamp: isWithinTick(stats.ctimeMs) ? NaN : stampOf(stats), entries: childrenOf(real), isUsed: true };
      this.#byFolder.set(real, listing);
    }
    listing.isUsed = true;
    return listing.entries;
  }

  /** Forgets the folders that nobody has asked about since the last time. */
  prune(): void {
    this.#byFolder.forEach((listing, real) => {
      if (!listing.isUsed) this.#byFolder.delete(real);
      listing.isUsed = false;
    });
  }
}

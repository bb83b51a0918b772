import { limits } from '../base/limits.ts';
import type { Catalog } from './catalog.ts';
import type { Change } from './change.ts';

export interface Logged extends Change {
  /** When the catalog noticed it. */
  readonly seenMs: number;
}

/** A place in one feed. It pins no memory, and is of no use in the feed of a root that was built anew. */
export interface Mark {
  readonly feed: symbol;
  readonly count: number;
}

/** The recent changes of one root, in order. */
export class Feed {
  readonly #id = Symbol('feed');
  readonly #log: Logged[] = [];
  #dropped = 0;
  readonly close: () => void;

  constructor(catalog: Catalog) {
    this.close = catalog.observe((changes) => {
      const seenMs = Date.now();
      // V8 stores a literal in less memory than a spread.
      for (const { path, type, item, ignoredAt, ctimeMs, byRules } of changes)
        if (!byRules) this.#log.push({ path, type, item, ignoredAt, ctimeMs, seenMs });
      // Dropping from the front moves all the rest, so it is done seldom.
      if (this.#log.length > limits.feedChanges * 1.25)
        this.#dropped += this.#log.splice(0, this.#log.length - limits.feedChanges).length;
    });
  }

  get end(): Mark {
    return { feed: this.#id, count: this.#dropped + this.#log.length };
  }

  /** Nothing if some of them are no longer known. */
  since(mark: Mark | undefined): readonly Logged[] | undefined {
    return mark?.feed === this.#id && mark.count >= this.#dropped
      ? this.#log.slice(mark.count - this.#dropped)
      : undefined;
  }

  status(): Record<string, unknown> {
    return { changes_kept: this.#log.length };
  }
}

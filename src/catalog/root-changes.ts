import { LRUCache } from 'lru-cache';
import { limits } from '../base/limits.ts';
import { isWithin } from '../base/paths.ts';
import type { Journal } from '../journal/journal.ts';
import { Authors, journalledAttributions, type Attribution } from './authors.ts';
import { catalogOf, type Catalog } from './catalog.ts';
import { Feed } from './feed.ts';
import type { Activity, SharedRoot } from './shared-roots.ts';

/** The same for as long as a path has been followed without a break. A cursor holds one, so it must pin no memory. */
export type Pin = symbol;

/** All that `changes` keeps for one root: its feed, the ignored paths asked about, and who was changing what. */
export class RootChanges {
  readonly catalog: Catalog;
  readonly feed: Feed;
  readonly attributions: Attribution[] = [];
  readonly #pins = new LRUCache<string, { id: Pin; release(): void }>({
    max: limits.followedPaths,
    dispose: ({ release }) => release(),
  });
  readonly #underWay = new WeakMap<Activity, Attribution[]>();

  constructor(private readonly root: SharedRoot) {
    this.catalog = catalogOf(root);
    this.feed = new Feed(this.catalog);
    root.activity.on('begin', this.#begin).on('end', this.#end);
  }

  /** Follows a path from the next barrier on, ignored or not, until too many others have been asked about. */
  pin(path: string): Pin {
    if (!this.#pins.has(path)) this.#pins.set(path, { id: Symbol(path), release: this.catalog.pin(path) });
    return this.#pins.get(path)!.id;
  }

  /** Who was changing what since a time, in this process or another. */
  authors(journal: Journal, sinceMs: number): Authors {
    return new Authors([...this.attributions, ...journalledAttributions(journal, sinceMs)]);
  }

  status(): Record<string, unknown> {
    return this.feed.status();
  }

  close(): void {
    this.root.activity.off('begin', this.#begin).off('end', this.#end);
    this.feed.close();
  }

  readonly #begin = (activity: Activity): void => {
    const { path: root } = this.root;
    const attributions = activity.paths
      .filter((path) => isWithin(path, root) || isWithin(root, path))
      .map((path) => ({ by: activity.by, path, fromMs: Date.now(), untilMs: Infinity }));
    this.#underWay.set(activity, attributions);
    for (const attribution of attributions) this.attributions.push(attribution);
    this.attributions.splice(0, this.attributions.length - limits.attributions);
  };

  /** Looking now, before anything else changes, keeps the times of the changes within those of the attribution. */
  readonly #end = (activity: Activity): void => {
    const attributions = this.#underWay.get(activity) ?? [];
    for (const attribution of attributions) attribution.untilMs = Date.now() + 1;
    if (attributions.length > 0) this.catalog.catchUp(attributions.map(({ path }) => this.root.relative(path)));
  };
}

export function createRootChanges(root: SharedRoot): RootChanges {
  return new RootChanges(root);
}

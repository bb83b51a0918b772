import { limits } from '../base/limits.ts';
import { below, isWithin, withSlashes } from '../base/paths.ts';
import type { Attribution } from './authors.ts';
import type { Catalog } from './catalog.ts';
import { createCatalog } from './catalogs.ts';
import { Feed } from './feed.ts';
import type { Activity, RootService, SharedRoot } from './shared-roots.ts';

/** The same for as long as a path has been followed without a break. A cursor holds one, so it must pin no memory. */
export type Pin = symbol;

/** All that `changes` keeps for one root: its feed, the ignored paths asked about, and who was changing what. */
export class RootChanges implements RootService {
  readonly catalog: Catalog;
  readonly feed: Feed;
  readonly attributions: Attribution[] = [];
  readonly #pins = new Map<string, { id: Pin; release(): void }>();
  readonly #underWay = new WeakMap<Activity, Attribution[]>();

  constructor(private readonly root: SharedRoot) {
    this.catalog = root.service(createCatalog);
    this.feed = new Feed(this.catalog);
    root.activity.on('begin', this.#begin).on('end', this.#end);
  }

  /** Follows a path from the next barrier on, ignored or not, until too many others have been asked about. */
  pin(path: string): Pin {
    const pin = this.#pins.get(path) ?? { id: Symbol(path), release: this.catalog.pin(path) };
    this.#pins.delete(path);
    this.#pins.set(path, pin);
    for (const [oldest, { release }] of this.#pins) {
      if (this.#pins.size <= limits.followedPaths) break;
      this.#pins.delete(oldest);
      release();
    }
    return pin.id;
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
    if (attributions.length > 0)
      this.catalog.catchUp(attributions.map(({ path }) => withSlashes(below(path, this.root.path))));
  };
}

export function createRootChanges(root: SharedRoot): RootChanges {
  return new RootChanges(root);
}

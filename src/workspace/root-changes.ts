import { below, isWithin, withSlashes } from '../base/paths.ts';
import type { Deed } from '../watch/authors.ts';
import type { Catalog } from '../watch/catalog.ts';
import { Feed } from '../watch/feed.ts';
import { limits } from '../watch/limits.ts';
import { createCatalog } from './catalogs.ts';
import type { Activity, RootService, SharedRoot } from './shared-roots.ts';

/** The same for as long as a path has been followed without a break. A cursor holds one, so it must pin no memory. */
export type Pin = symbol;

/** All that `changes` keeps for one root: its feed, the ignored paths asked about, and who was changing what. */
export class RootChanges implements RootService {
  readonly catalog: Catalog;
  readonly feed: Feed;
  readonly deeds: Deed[] = [];
  readonly #pins = new Map<string, { id: Pin; release(): void }>();
  readonly #underWay = new WeakMap<Activity, Deed[]>();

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
    const deeds = activity.paths
      .filter((path) => isWithin(path, root) || isWithin(root, path))
      .map((path) => ({ by: activity.by, path, fromMs: Date.now(), untilMs: Infinity }));
    this.#underWay.set(activity, deeds);
    for (const deed of deeds) this.deeds.push(deed);
    this.deeds.splice(0, this.deeds.length - limits.deeds);
  };

  /** Looking now, before anything else changes, keeps the times of the changes within those of the deed. */
  readonly #end = (activity: Activity): void => {
    const deeds = this.#underWay.get(activity) ?? [];
    for (const deed of deeds) deed.untilMs = Date.now() + 1;
    if (deeds.length > 0) this.catalog.catchUp(deeds.map(({ path }) => withSlashes(below(path, this.root.path))));
  };
}

export function createRootChanges(root: SharedRoot): RootChanges {
  return new RootChanges(root);
}

import { homedir } from 'node:os';
import { unlessFailing } from '../base/errors.ts';
import { parentOf } from '../base/relative-paths.ts';
import { catalogOf, type Catalog } from '../catalog/catalog.ts';
import { entryOf, isInView, type Change } from '../catalog/change.ts';
import { outerRoots } from '../catalog/selection.ts';
import type { Workspace } from '../engine/workspace.ts';
import type { Listable } from '../guard/checked-path.ts';
import { parsePath } from '../guard/spelling.ts';
import type { Policy } from '../policy/policy.ts';

/** Something that one client is told about when it changes. What it may see is decided anew at each change. */
export abstract class Following {
  readonly #releases: (() => void)[] = [];
  /** What the first barrier finds was done before the client asked. */
  #hasStarted = false;
  #stopRenewing: (() => void) | undefined;

  constructor(
    protected readonly workspace: Workspace,
    protected readonly tell: () => void,
  ) {}

  /** Settles once no later change can be missed. */
  async start(): Promise<void> {
    this.#stopRenewing = this.workspace.onRightsChange(() => this.renew());
    await this.#attach();
    this.#hasStarted = true;
  }

  stop(): void {
    this.#stopRenewing?.();
    this.#stopRenewing = undefined;
    for (const release of this.#releases.splice(0)) release();
  }

  /** Finds out what to watch, and watches it. */
  protected abstract watch(): Promise<unknown>;

  /** Whether the client may hear of it at all. */
  protected abstract isVisible(): boolean;

  protected renew(): void {
    const tell = (): void => {
      if (this.#stopRenewing && this.isVisible()) this.tell();
    };
    if (this.#stopRenewing) this.#attach().then(tell, tell);
  }

  /** Keeps a catalog at work, and a path in it, until the next renewal. */
  protected hold(catalog: Catalog, observer: (changes: readonly Change[]) => void, path?: string): void {
    this.#releases.push(
      catalog.keepLive(),
      catalog.observe((changes) => this.#hasStarted && observer(changes)),
    );
    if (path !== undefined) this.#releases.push(catalog.pin(path));
  }

  /** Nothing while the permissions file is broken. */
  protected listable(typed: string): Listable | undefined {
    return unlessFailing(() => this.workspace.guard.listable(typed));
  }

  /** The new holds are taken first, so that nothing is let go in between. */
  #attach(): Promise<unknown> {
    const old = this.#releases.splice(0);
    const watching = this.watch();
    for (const release of old) release();
    return watching;
  }
}

/** A file, or a folder and all in it. It need not exist. */
export class PathFollowing extends Following {
  constructor(
    workspace: Workspace,
    private readonly uri: string,
    tell: () => void,
  ) {
    super(workspace, tell);
  }

  protected isVisible(): boolean {
    return this.listable(this.uri) !== undefined;
  }

  protected async watch(): Promise<void> {
    const { policy } = this.workspace.access;
    const target = this.listable(this.uri);
    // A link that leads out of scope is watched too: it may be pointed back.
    const places = new Set(
      [target?.path ?? this.#spelled(policy), target?.real].filter((place) => place !== undefined),
    );
    const barriers = [...places].flatMap((place) => {
      if (!policy.rootOf(place)) return [];
      const root = this.workspace.rootOf(policy, place);
      const [catalog, path] = [catalogOf(root), root.relative(place)];
      this.hold(catalog, (changes) => this.#observe(changes, target, place === target?.real ? path : undefined), path);
      return catalog.fresh();
    });
    await Promise.all(barriers);
  }

  #spelled(policy: Policy): string | undefined {
    const absolute = parsePath(this.uri, policy.roots, homedir());
    return policy.visibilityOf(absolute) === 'hidden' ? undefined : absolute;
  }

  #observe(changes: readonly Change[], target: Listable | undefined, path: string | undefined): void {
    if (changes.some(({ item }) => item === 'symlink') && this.listable(this.uri)?.real !== target?.real)
      return this.renew();
    if (!target || path === undefined) return;
    const filter = unlessFailing(() => this.workspace.guard.filter(target, path));
    // A folder's own resource names its ignored entries too.
    const concerns = (change: Change): boolean =>
      !change.byRules &&
      (isInView(change, path) || parentOf(change.path) === path) &&
      !!filter?.isOpen(entryOf(change));
    if (changes.some(concerns) && this.isVisible()) this.tell();
  }
}

/** Which files and folders there are. */
export class ListFollowing extends Following {
  protected isVisible(): boolean {
    return true;
  }

  protected async watch(): Promise<void> {
    const { policy } = this.workspace.access;
    const barriers = outerRoots(policy).map((root) => {
      const catalog = catalogOf(this.workspace.rootOf(policy, root.path));
      this.hold(catalog, (changes) => this.#observe(changes, root.path));
      return catalog.freshNames();
    });
    await Promise.all(barriers);
  }

  #observe(changes: readonly Change[], root: string): void {
    const folder = this.listable(root);
    if (!folder) return;
    const filter = this.workspace.guard.filter(folder);
    const listed = changes.filter((change) => change.ignoredAt === undefined && change.type !== 'modified');
    if (listed.some((change) => filter.isOpen(entryOf(change)))) this.tell();
  }
}

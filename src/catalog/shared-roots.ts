import { EventEmitter } from 'node:events';
import type { Launch } from '../engine/launch.ts';
import type { Policy } from '../policy/policy.ts';
import type { GitEnvironment } from '../repo/start-git.ts';

/** Something that belongs to a root and serves all its clients, such as the catalog or the index. */
export interface RootService {
  /** For `scopefs daemon status`. */
  status(): Record<string, unknown>;
  /** Whether a client is waiting on it or subscribed to it, so that its root must not be freed. */
  inUse?(): boolean;
  close(): void | Promise<void>;
}

/** A change that scopefs is making for a client, at or below some real paths. */
export interface Activity {
  by: string;
  paths: readonly string[];
}

export type ServiceFactory<Service extends RootService> = (root: SharedRoot) => Service;

export class SharedRoot {
  readonly services = new Map<ServiceFactory<RootService>, RootService>();
  lastUsed = Date.now();

  constructor(
    readonly path: string,
    readonly poll: boolean,
    readonly activity: SharedRoots['activity'],
  ) {}

  /** The one service that `factory` makes for this root, made on first need. */
  service<Service extends RootService>(factory: ServiceFactory<Service>): Service {
    if (!this.services.has(factory)) this.services.set(factory, factory(this));
    return this.services.get(factory) as Service;
  }

  /** A service is made after those that it uses, so the last closes first. */
  async close(): Promise<void> {
    const services = [...this.services.values()].toReversed();
    this.services.clear();
    for (const service of services) await service.close();
  }
}

/** The per-root state of one process. Scope is never applied here, only on the way out to a client. */
export class SharedRoots {
  readonly activity = new EventEmitter<{ begin: [Activity]; end: [Activity] }>().setMaxListeners(0);
  readonly roots = new Map<string, SharedRoot>();

  at(path: string, poll: boolean): SharedRoot {
    const key = JSON.stringify([path, poll]);
    const root = this.roots.get(key) ?? new SharedRoot(path, poll, this.activity);
    this.roots.set(key, root);
    root.lastUsed = Date.now();
    return root;
  }

  /** Frees the roots that nobody has used for `idleMs`. The next call that needs one builds it anew. */
  async freeIdle(idleMs: number): Promise<void> {
    for (const [key, root] of this.roots) {
      if ([...root.services.values()].some((service) => service.inUse?.())) root.lastUsed = Date.now();
      if (Date.now() - root.lastUsed < idleMs) continue;
      this.roots.delete(key);
      await root.close();
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.roots.values()].map((root) => root.close()));
    this.roots.clear();
  }
}

const hosts = new WeakMap<SharedRoot, GitEnvironment>();

/** A root's services run git in the environment of its first client, and trust no program in any client's roots. */
export function admitClient(root: SharedRoot, { environment }: Launch, policy: Policy): void {
  const host = hosts.get(root) ?? { environment, roots: [] };
  const added = policy.roots.map(({ path }) => path).filter((path) => !host.roots.includes(path));
  if (added.length > 0) hosts.set(root, { ...host, roots: [...host.roots, ...added] });
}

export function gitEnvironmentOf(root: SharedRoot): GitEnvironment {
  return hosts.get(root)!;
}

import { EventEmitter } from 'node:events';
import { below, withSlashes } from '../base/paths.ts';
import { ServiceOwner } from '../base/runtime.ts';
import type { GitEnvironment } from '../repo/start-git.ts';

/** A change that scopefs is making for a client, at or below some real paths. */
export interface Activity {
  by: string;
  paths: readonly string[];
}

/** What belongs to a root and serves all its clients, such as its catalog and its index. */
export class SharedRoot extends ServiceOwner {
  lastUsed = Date.now();
  /** Git runs in the environment of the first client, and trusts no program in any client's roots. */
  readonly git: GitEnvironment & { roots: string[] };
  /** Kept private, so that a literal cannot pass for a root. */
  readonly #path: string;

  constructor(
    real: string,
    readonly poll: boolean,
    readonly activity: SharedRoots['activity'],
    { runtime, environment }: GitEnvironment,
  ) {
    super();
    this.#path = real;
    this.git = { runtime, environment, roots: [] };
  }

  get path(): string {
    return this.#path;
  }

  /** A real path in the root, as the catalog has it. */
  relative(real: string): string {
    return withSlashes(below(real, this.#path));
  }
}

/** The per-root state of one engine. Scope is never applied here, only on the way out to a client. */
export class SharedRoots {
  readonly activity = new EventEmitter<{ begin: [Activity, waits: unknown[]]; end: [Activity] }>().setMaxListeners(0);
  readonly roots = new Map<string, SharedRoot>();

  at(path: string, poll: boolean, client: GitEnvironment): SharedRoot {
    const key = JSON.stringify([path, poll]);
    const root = this.roots.get(key) ?? new SharedRoot(path, poll, this.activity, client);
    for (const each of client.roots) if (!root.git.roots.includes(each)) root.git.roots.push(each);
    this.roots.set(key, root);
    root.lastUsed = Date.now();
    return root;
  }

  /** Runs a change, so that the change feed can say who made it. It starts after what a listener adds to `waits`. */
  async announce<Result>(activity: Activity, change: () => Promise<Result>): Promise<Result> {
    const waits: unknown[] = [];
    this.activity.emit('begin', activity, waits);
    try {
      if (waits.length > 0) await Promise.allSettled(waits);
      return await change();
    } finally {
      this.activity.emit('end', activity);
    }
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

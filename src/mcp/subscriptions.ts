import type { SubscriptionFilter } from '@modelcontextprotocol/server';
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessFailing } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import type { Workspace } from '../engine/workspace.ts';
import { resourceAt } from './resource-uri.ts';

/** The same shape as the events of the SDK's bus. */
export type ChangeEvent =
  | { kind: 'tools_list_changed' | 'resources_list_changed' }
  | { kind: 'resource_updated'; uri: string };

/** While its promise is pending, further events are merged and held. */
export type Sink = (event: ChangeEvent) => void | Promise<void>;

/** A host opens with a subscription to the lists, and must not wait for a large root to be catalogued. */
const listPatienceMs = 100;

export function notificationOf(event: ChangeEvent): { method: string; params?: { uri: string } } {
  if (event.kind === 'resource_updated')
    return { method: 'notifications/resources/updated', params: { uri: event.uri } };
  return { method: `notifications/${event.kind === 'tools_list_changed' ? 'tools' : 'resources'}/list_changed` };
}

/** One `subscriptions/listen`, or one `resources/subscribe`. */
export class Subscription {
  /** Settles once no later change can be missed: acknowledge the request then. */
  readonly ready: Promise<void>;
  isLive = false;
  readonly #pending = new Map<string, ChangeEvent>();
  readonly #stops: (() => void)[] = [];
  #isSending = false;
  #isStopped = false;

  constructor(
    private readonly owner: Subscriptions,
    /** The part of the filter that is honoured. */
    readonly accepted: SubscriptionFilter,
    private readonly sink: Sink,
  ) {
    if (accepted.toolsListChanged)
      this.#stops.push(owner.workspace.onRightsChange(() => this.#post({ kind: 'tools_list_changed' })));
    this.ready = accepted.resourcesListChanged || accepted.resourceSubscriptions ? this.#follow() : Promise.resolve();
  }

  stop(): void {
    this.#isStopped = true;
    this.#pending.clear();
    this.owner.active.delete(this);
    for (const stop of this.#stops.splice(0)) stop();
  }

  async #follow(): Promise<void> {
    const { ListFollowing, PathFollowing } = await import('./following.ts');
    if (this.#isStopped) return;
    const { workspace } = this.owner;
    const start = (following: { start(): Promise<void>; stop(): void }): Promise<void> => {
      this.#stops.push(() => following.stop());
      return following.start();
    };
    const starts = (this.accepted.resourceSubscriptions ?? []).map((uri) =>
      start(new PathFollowing(workspace, uri, () => this.#post({ kind: 'resource_updated', uri }))),
    );
    if (this.accepted.resourcesListChanged) {
      const tell = (): void => this.#post({ kind: 'resources_list_changed' });
      let isLate = false;
      // A client that has not listed since cannot know what changed during a late start.
      const started = start(new ListFollowing(workspace, tell)).then(() => {
        if (isLate && !this.owner.hasListed) tell();
      });
      starts.push(
        Promise.race([started, sleep(listPatienceMs, undefined, { ref: false }).then(() => void (isLate = true))]),
      );
    }
    await Promise.all(starts);
    this.isLive = true;
  }

  #post(event: ChangeEvent): void {
    if (this.#isStopped) return;
    this.#pending.set(JSON.stringify(event), event);
    if (!this.#isSending) void this.#send();
  }

  async #send(): Promise<void> {
    this.#isSending = true;
    for (const [key, event] of this.#pending) {
      this.#pending.delete(key);
      try {
        await this.sink(event);
      } catch {
        // The connection is going, and will stop this subscription.
      }
    }
    this.#isSending = false;
  }
}

/** The subscriptions of one session, on any transport. They end with its input. */
export class Subscriptions {
  readonly active = new Set<Subscription>();
  /** Whether the client has asked for `resources/list`. */
  hasListed = false;

  constructor(
    readonly workspace: Workspace,
    private readonly ending: AbortSignal,
  ) {
    ending.addEventListener('abort', () => this.active.forEach((subscription) => subscription.stop()));
  }

  /** URIs that the client cannot read, or that are past the limit, are left out of `accepted`. */
  listen(filter: SubscriptionFilter, sink: Sink): Subscription {
    const { toolsListChanged, resourcesListChanged, resourceSubscriptions = [] } = filter;
    const held = [...this.active].reduce((sum, each) => sum + (each.accepted.resourceSubscriptions?.length ?? 0), 0);
    const uris = [...new Set(resourceSubscriptions)]
      .slice(0, limits.subscriptions - held)
      .filter((uri) => unlessFailing(() => resourceAt(this.workspace.guard, uri)));
    const accepted = {
      ...(toolsListChanged && { toolsListChanged }),
      ...(resourcesListChanged && { resourcesListChanged }),
      ...(uris.length > 0 && { resourceSubscriptions: uris }),
    };
    const subscription = new Subscription(this, accepted, sink);
    this.active.add(subscription);
    if (this.ending.aborted) subscription.stop();
    return subscription;
  }

  /**
   * How long a resource, or the list, may be cached. A client drops what it has cached by the URI in a notification,
   * so only a subscription in the very same spelling counts.
   */
  ttlMs(uri?: string): number {
    const covers = ({ accepted, isLive }: Subscription): boolean =>
      isLive &&
      (uri === undefined ? accepted.resourcesListChanged : accepted.resourceSubscriptions?.includes(uri)) === true;
    return [...this.active].some(covers) ? limits.resourceTtlMs : 0;
  }
}

import type { Server } from '@modelcontextprotocol/server';
import { ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import type { Guard } from '../guard/guard.ts';
import { resourceAt } from './resource-uri.ts';
import type { Session } from './session.ts';
import { notificationOf, type Sink, type Subscription } from './subscriptions.ts';

/** The `initialize` era: a client subscribes to one URI at a time, and hears of changed lists unasked. */
export class LegacySubscriptions {
  readonly #byUri = new Map<string, Subscription>();
  readonly #sink: Sink;
  #list: Subscription | undefined;

  constructor(
    server: Server,
    private readonly session: Session,
  ) {
    this.#sink = (event) => server.notification(notificationOf(event));
    session.subscriptions.listen({ toolsListChanged: true }, this.#sink);
    server.setRequestHandler('resources/subscribe', (request) =>
      session.answer(request, ({ guard }) => this.#subscribe(guard, request.params.uri)),
    );
    server.setRequestHandler('resources/unsubscribe', (request) =>
      session.answer(request, () => {
        this.#byUri.get(request.params.uri)?.stop();
        this.#byUri.delete(request.params.uri);
        return Promise.resolve({});
      }),
    );
  }

  /** Until a client has the list, no root need be watched to keep it current. */
  followList(): Promise<void> {
    return (this.#list ??= this.session.subscriptions.listen({ resourcesListChanged: true }, this.#sink)).ready;
  }

  async #subscribe(guard: Guard, uri: string): Promise<Record<string, never>> {
    resourceAt(guard, uri);
    if (!this.#byUri.has(uri)) {
      if (this.#byUri.size >= limits.subscriptions)
        throw new ScopeError(
          'limit_exceeded',
          `This connection has ${limits.subscriptions} subscriptions. Subscribe to a folder instead.`,
        );
      this.#byUri.set(uri, this.session.subscriptions.listen({ resourceSubscriptions: [uri] }, this.#sink));
    }
    await this.#byUri.get(uri)!.ready;
    return {};
  }
}

import {
  SUBSCRIPTION_ID_META_KEY,
  type JSONRPCMessage,
  type JSONRPCNotification,
  type RequestId,
  type SubscriptionFilter,
} from '@modelcontextprotocol/server';
import type { Readable, Writable } from 'node:stream';
import { protocolError } from '../reply.ts';
import type { Session } from '../session.ts';
import { notificationOf, type Subscription } from '../subscriptions.ts';
import { LineTransport, type LineTransportOptions } from './line-transport.ts';

/**
 * A line transport that gives `subscriptions/listen` its meaning. The SDK validates the request and acknowledges it at
 * once; here that waits until the watches are set, and names only what is honoured.
 */
export class ListeningTransport extends LineTransport {
  readonly #subscriptions: Map<RequestId, Subscription>;

  constructor(
    private readonly session: Session,
    input: Readable,
    output: Writable,
    options: LineTransportOptions,
  ) {
    const subscriptions = new Map<RequestId, Subscription>();
    const intercept = (message: JSONRPCMessage): boolean => {
      if ('method' in message && message.method === 'notifications/cancelled') {
        const id = message.params?.requestId as RequestId;
        // The SDK may not have got to the request yet.
        setImmediate(() => {
          subscriptions.get(id)?.stop();
          subscriptions.delete(id);
        });
      }
      return options.intercept(message);
    };
    super(input, output, { ...options, intercept });
    this.#subscriptions = subscriptions;
  }

  override send(message: JSONRPCMessage): Promise<void> {
    if (!('method' in message) || message.method !== 'notifications/subscriptions/acknowledged')
      return super.send(message);
    this.#listen(message);
    return Promise.resolve();
  }

  #listen(acknowledgement: JSONRPCNotification): void {
    const { _meta, notifications } = acknowledgement.params!;
    const id = _meta![SUBSCRIPTION_ID_META_KEY] as RequestId;
    const subscription = this.session.subscriptions.listen(notifications as SubscriptionFilter, async (event) => {
      await acknowledged;
      const { method, params } = notificationOf(event);
      await this.send({ jsonrpc: '2.0', method, params: { ...params, _meta } });
    });
    this.#subscriptions.get(id)?.stop();
    this.#subscriptions.set(id, subscription);

    // A later change of this client waits its turn, and so is reported.
    const place = this.session.order.enter('inspect');
    const acknowledged = subscription.ready
      .then(
        () => ({ ...acknowledgement, params: { _meta, notifications: subscription.accepted } }),
        (error: unknown) => {
          subscription.stop();
          const { code, message, data } = protocolError(error);
          return { jsonrpc: '2.0' as const, id, error: { code, message, data } };
        },
      )
      .then((answer) => (this.#subscriptions.has(id) ? super.send(answer) : undefined))
      .finally(() => place.leave());
  }
}

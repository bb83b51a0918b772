import {
  createMcpHandler,
  isSpecType,
  type McpHttpHandler,
  type SubscriptionFilter,
} from '@modelcontextprotocol/server';
import { protocolError } from '../reply.ts';
import { createServer } from '../server.ts';
import type { Session } from '../session.ts';

type ListenRequest = Record<string, unknown> & { params: { notifications: SubscriptionFilter } };

export function isListenRequest(message: Record<string, unknown> | undefined): message is ListenRequest {
  const params = message?.params as { notifications?: unknown } | null | undefined;
  return message?.method === 'subscriptions/listen' && isSpecType.SubscriptionFilter(params?.notifications);
}

/** One client's `subscriptions/listen` streams. Each has an SDK handler of its own, and so hears only its own events. */
export class HttpSubscriptions {
  readonly #handlers = new Set<McpHttpHandler>();

  constructor(private readonly session: Session) {}

  /** The SDK acknowledges at once, so it gets the request when the watches are set, and only the part that is honoured. */
  async fetch(request: Request, message: ListenRequest, over: Promise<void>): Promise<Response> {
    const handler = createMcpHandler(() => createServer(this.session), { legacy: 'reject' });
    const subscription = this.session.subscriptions.listen(message.params.notifications, async (event) => {
      await response;
      handler.bus.publish(event);
    });
    this.#handlers.add(handler);
    void over.then(() => {
      subscription.stop();
      this.#handlers.delete(handler);
    });
    const honoured = { ...message, params: { ...message.params, notifications: subscription.accepted } };
    const response: Promise<Response> = subscription.ready.then(
      () => handler.fetch(request, { parsedBody: honoured }),
      (error: unknown) => {
        const { code, message: text, data } = protocolError(error);
        return Response.json({ jsonrpc: '2.0', id: message.id, error: { code, message: text, data } });
      },
    );
    return response;
  }

  /** Ends each stream with its result. */
  async close(): Promise<void> {
    await Promise.all([...this.#handlers].map((handler) => handler.close()));
  }
}

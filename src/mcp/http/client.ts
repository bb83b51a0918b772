import { createMcpHandler, isLegacyRequest, type McpHttpHandler } from '@modelcontextprotocol/server';
import { KiB, limits } from '../../base/limits.ts';
import type { Workspace } from '../../engine/workspace.ts';
import { createServer } from '../server.ts';
import { Session } from '../session.ts';
import type { Principal } from './authenticator.ts';
import { HttpRefusal, type Exchange } from './exchange.ts';
import { RequestQueue } from './request-queue.ts';
import { HttpSessions, Usage } from './sessions.ts';
import { HttpSubscriptions, isListenRequest } from './subscriptions.ts';

/** A body this small is read before its turn, so that a cancellation or an answer can pass the requests that wait. */
const readAheadBytes = 64 * KiB;

/** All that one client has open at `/mcp`, in both eras. */
export class HttpClient {
  readonly usage = new Usage();
  readonly sessions: HttpSessions;
  /** The stateless era has no connections, so all its requests count as one. */
  readonly #session: Session;
  readonly #stateless: McpHttpHandler;
  readonly #subscriptions: HttpSubscriptions;
  readonly #queue: RequestQueue;
  readonly #calls = new Set<Promise<void>>();

  constructor(readonly workspace: Workspace) {
    this.#queue = new RequestQueue(workspace.waits);
    this.#session = new Session(workspace);
    this.sessions = new HttpSessions(workspace, this.#session.ending);
    this.#subscriptions = new HttpSubscriptions(this.#session);
    this.#stateless = createMcpHandler(() => createServer(this.#session), { legacy: 'reject' });
  }

  async serve(exchange: Exchange, caller: Principal): Promise<void> {
    if (this.usage.open >= limits.httpRequests) {
      const cause = `This client has ${limits.httpRequests} requests open. Try again when some have been answered.`;
      throw new HttpRefusal(429, 'rate_limit_exceeded', cause, { headers: { 'retry-after': '1' } });
    }
    this.usage.during(exchange.over);
    const message = exchange.request.method === 'POST' ? await this.#readInTurn(exchange) : undefined;
    if (exchange.isAbandoned) return;
    await exchange.send(await this.#fetch(exchange, message), () => caller.isStillValid());
  }

  async #fetch(exchange: Exchange, message: Record<string, unknown> | undefined): Promise<Response> {
    const request = exchange.toWebRequest();
    if (await isLegacyRequest(request, message)) return this.sessions.fetch(request, message, exchange.over);
    if (isListenRequest(message)) return this.#subscriptions.fetch(request, message, exchange.over);
    return this.#stateless.fetch(request, { parsedBody: message });
  }

  /** Only a call holds a turn: a subscription would never give it back. */
  async #readInTurn(exchange: Exchange): Promise<Record<string, unknown>> {
    const isSmall = Number(exchange.request.headers['content-length']) <= readAheadBytes;
    let giveBack!: () => void;
    const held = new Promise<void>((resolve) => (giveBack = resolve));
    void exchange.over.then(giveBack);
    this.#calls.add(held);
    void held.then(() => this.#calls.delete(held));

    if (!isSmall) await this.#queue.admit(held);
    const message = await exchange.readMessage();
    const isCall = 'id' in message && 'method' in message && message.method !== 'subscriptions/listen';
    if (!isCall) giveBack();
    else if (isSmall) await this.#queue.admit(held);
    return message;
  }

  /** Ends waits, lets calls finish, then ends the subscriptions. */
  async close(): Promise<void> {
    this.#session.endInput();
    await Promise.all(this.#calls);
    await Promise.all([this.#stateless.close(), this.#subscriptions.close(), this.sessions.close()]);
    await this.#session.order.idle();
    this.workspace.close();
  }
}

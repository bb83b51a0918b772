import { WebStandardStreamableHTTPServerTransport, type RequestId } from '@modelcontextprotocol/server';
import { nodeCrypto } from '../../base/digest.ts';
import { limits } from '../../base/limits.ts';
import type { Workspace } from '../../engine/workspace.ts';
import { OpenQuestions } from '../open-questions.ts';
import { createServer } from '../server.ts';
import { Session } from '../session.ts';
import { HttpRefusal } from './exchange.ts';

interface HttpSession {
  session: Session;
  transport: WebStandardStreamableHTTPServerTransport;
  usage: Usage;
  questions: OpenQuestions;
  /** The SDK finds a reply's stream by its id, so a second use would orphan the first. */
  openIds: Set<unknown>;
}

/**
 * One client's sessions in the `initialize` era, which needs them for subscriptions, cancellation and confirmations.
 * An id is looked up only here, so it is of no use with another client's credential.
 */
export class HttpSessions {
  readonly #byId = new Map<string, HttpSession>();

  /** `ending` ends the input of every session, present or later. */
  constructor(
    private readonly workspace: Workspace,
    private readonly ending: AbortSignal,
  ) {}

  async fetch(request: Request, message: Record<string, unknown> | undefined, over: Promise<void>): Promise<Response> {
    const id = request.headers.get('mcp-session-id');
    // A script may skip the handshake, as it may on stdio. Its session then lasts for one request.
    const found = id === null ? await this.#open(request, message?.method === 'initialize', over) : this.#byId.get(id);
    if (!found) throw new HttpRefusal(404, 'resource_not_found', 'This session has ended. Send `initialize` again.');
    found.usage.during(over);
    if (message?.id !== undefined && message.method === undefined) found.questions.answered(message.id);
    else if (message?.id !== undefined) {
      if (found.openIds.has(message.id))
        throw new HttpRefusal(400, 'invalid_request', 'A request with this id is still open. Give each its own.');
      found.openIds.add(message.id);
      void over.then(() => found.openIds.delete(message.id));
    }
    const response = await found.transport.handleRequest(request, { parsedBody: message });
    // A cancelled request gets no reply, and the SDK would leave its stream open.
    if (message?.method === 'notifications/cancelled')
      found.transport.closeSSEStream((message.params as { requestId: RequestId } | undefined)?.requestId ?? '');
    return response;
  }

  async #open(request: Request, isKept: boolean, over: Promise<void>): Promise<HttpSession> {
    if (request.method !== 'POST') {
      throw new HttpRefusal(
        405,
        'invalid_request',
        'Without a session, only POST is served. Send `initialize` first.',
        {
          headers: { allow: 'POST' },
        },
      );
    }
    const session = new Session(this.workspace);
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: isKept ? () => nodeCrypto().randomUUID() : undefined,
      onsessioninitialized: (id) => this.#keep(id, opened),
    });
    const questions = new OpenQuestions(this.workspace.waits, (answer) => transport.onmessage?.(answer));
    const send = transport.send.bind(transport);
    transport.send = (message, options) => {
      questions.sent(message);
      return send(message, options);
    };
    const opened = { session, transport, questions, usage: new Usage(), openIds: new Set() };
    const server = createServer(session, 'legacy');
    const endInput = (): void => {
      session.endInput();
      questions.end();
    };
    if (this.ending.aborted) endInput();
    this.ending.addEventListener('abort', endInput);
    server.onclose = () => {
      endInput();
      this.ending.removeEventListener('abort', endInput);
      this.#byId.delete(transport.sessionId ?? '');
    };
    await server.connect(transport);
    void over.then(() => (transport.sessionId === undefined ? transport.close() : undefined));
    return opened;
  }

  async #keep(id: string, opened: HttpSession): Promise<void> {
    const isFull = this.#byId.size >= limits.httpSessions;
    const [stalest] = isFull ? [...this.#byId.values()].toSorted((a, b) => b.usage.idleMs - a.usage.idleMs) : [];
    this.#byId.set(id, opened);
    await stalest?.transport.close();
  }

  /** Closes those unused for `idleMs`, and waits for the changes that they had begun. */
  async close(idleMs = 0): Promise<void> {
    for (const { session, transport, usage } of this.#byId.values()) {
      if (usage.idleMs < idleMs) continue;
      await transport.close();
      await session.order.idle();
    }
  }
}

/** How many requests are open on something, and how long it has had none. */
export class Usage {
  open = 0;
  #lastUsed = performance.now();

  during(over: Promise<void>): void {
    this.open++;
    void over.then(() => {
      this.open--;
      this.#lastUsed = performance.now();
    });
  }

  get idleMs(): number {
    return this.open > 0 ? 0 : performance.now() - this.#lastUsed;
  }
}

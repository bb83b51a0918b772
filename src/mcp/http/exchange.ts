import { INVALID_REQUEST, PARSE_ERROR } from '@modelcontextprotocol/server';
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { ScopeError, type ErrorCode } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { formatBytes } from '../../base/text.ts';

/** A failure that HTTP has its own status for. */
export class HttpRefusal extends ScopeError {
  constructor(
    readonly status: number,
    code: ErrorCode,
    message: string,
    readonly more: { headers?: OutgoingHttpHeaders; rpcCode?: number } = {},
  ) {
    super(code, message);
  }
}

const credentialHeaders = ['authorization', 'x-mcp-api-key'];
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** One request and its response, between Node's HTTP and the SDK's web-standard objects. */
export class Exchange {
  /** Settles when the response has been taken whole, or the caller is gone. */
  readonly over: Promise<void>;
  readonly #abandoned = new AbortController();

  constructor(
    readonly request: IncomingMessage,
    private readonly response: ServerResponse,
  ) {
    this.over = new Promise((resolve) =>
      response.once('close', () => {
        if (!response.writableEnded) this.#abandoned.abort();
        resolve();
      }),
    );
  }

  get isAbandoned(): boolean {
    return this.#abandoned.signal.aborted;
  }

  /** The one JSON-RPC message of the body, not yet validated. */
  async readMessage(): Promise<Record<string, unknown>> {
    const body = await this.#readBody();
    let message: unknown;
    try {
      message = JSON.parse(utf8.decode(body));
    } catch {
      throw new HttpRefusal(400, 'invalid_request', 'The body is not JSON in UTF-8. Send one JSON-RPC message.', {
        rpcCode: PARSE_ERROR,
      });
    }
    if (typeof message === 'object' && message !== null && !Array.isArray(message))
      return message as Record<string, unknown>;
    throw new HttpRefusal(400, 'invalid_request', 'The body is not one object. Send each message on its own.');
  }

  #readBody(): Promise<Buffer> {
    const { messageBytes } = limits;
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let size = 0;
      const refuse = (): void => {
        // The rest is read and dropped, or the caller might never see the refusal.
        this.request.removeAllListeners('data').resume();
        chunks.length = 0;
        const cause = `The message is over ${formatBytes(messageBytes)}. Send large content in parts, with append.`;
        reject(new HttpRefusal(413, 'limit_exceeded', cause));
      };
      if (Number(this.request.headers['content-length']) > messageBytes) return refuse();
      this.request.on('data', (chunk: Buffer) =>
        (size += chunk.length) > messageBytes ? refuse() : chunks.push(chunk),
      );
      this.request.on('end', () => resolve(Buffer.concat(chunks.splice(0))));
      void this.over.then(() => resolve(Buffer.alloc(0)));
    });
  }

  /** Without the body, which the SDK is given parsed, and without the credential. */
  toWebRequest(): Request {
    const { method, url, headers } = this.request;
    const kept = Object.entries(headers).filter(([name]) => !credentialHeaders.includes(name));
    return new Request(`http://localhost${url}`, {
      method,
      headers: kept.map(([name, value]): [string, string] => [name, String(value)]),
      signal: this.#abandoned.signal,
    });
  }

  sendJson(status: number, body: unknown, headers: OutgoingHttpHeaders = {}): void {
    const all = { 'content-type': 'application/json', 'cache-control': 'no-store', ...headers };
    this.response.writeHead(status, all).end(JSON.stringify(body));
  }

  refuse({ status, code, message, more }: HttpRefusal): void {
    if (this.response.headersSent) return void this.response.destroy();
    const error = { code: more.rpcCode ?? INVALID_REQUEST, message: `${code}: ${message}`, data: { code } };
    this.sendJson(status, { jsonrpc: '2.0', error }, more.headers);
  }

  /** Sends the SDK's response. A stream is cut once `mayGoOn` says no, or its reader is too far behind. */
  async send({ status, headers, body }: Response, mayGoOn: () => boolean): Promise<void> {
    const { response } = this;
    response.statusCode = status;
    for (const [name, value] of headers) response.setHeader(name, value);
    if (!body) return void response.end();
    const reader = body.getReader();
    const isStream = headers.get('content-type')?.startsWith('text/event-stream');
    if (isStream) {
      response.flushHeaders();
      void this.over.then(() => reader.cancel()).catch(() => {});
    }
    // The SDK queues without bound for a reader that stalls, so its queue is emptied into one that can be measured.
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      if (isStream && (response.writableLength > limits.httpBacklogBytes || !mayGoOn())) return void response.destroy();
      response.write(next.value);
    }
    response.end();
  }
}

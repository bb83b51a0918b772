import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { TestClient, type ClientOptions } from './client.ts';
import { withDaemon } from './daemon.ts';
import type { Sandbox } from './sandbox.ts';

export const keyOf = (client: string) => `key-of-${client}`;
export const bearer = (credential: string) => ({ authorization: `Bearer ${credential}` });

/** A daemon that serves HTTP until the end of the test. Each client's key is `keyOf` its name. */
export class HttpDaemon {
  readonly url: string;
  readonly file: string;

  /** `clients` holds the entries of the permissions file by id, and `top` its other keys. */
  constructor(
    private readonly sandbox: Sandbox,
    clients: Record<string, object>,
    top: object = {},
  ) {
    withDaemon(sandbox);
    this.file = this.setClients(clients, top);
    const started = sandbox.run(['daemon', 'start', '--http', '0', '--permissions', this.file, '--json']);
    expect(started.stderr).toBe('');
    this.url = JSON.parse(started.stdout).url;
  }

  setClients(clients: Record<string, object>, top: object = {}) {
    const entries = Object.entries(clients).map(([client_id, entry]) => ({
      client_id,
      api_key_sha256: createHash('sha256').update(keyOf(client_id)).digest('hex'),
      structured: true,
      permissions: { read: ['/*'] },
      ...entry,
    }));
    return this.sandbox.permissions({}, { clients: entries, ...top });
  }

  connect(client: string, options: ClientOptions = {}) {
    const requestInit = { headers: bearer(keyOf(client)) };
    return new TestClient(options).open(new StreamableHTTPClientTransport(new URL(this.url), { requestInit }));
  }

  /** A bare request, a POST if it has a body. Gives the response as soon as it begins. */
  async open(path: string, headers: Record<string, string> = {}, body?: string | Buffer) {
    const request = http.request(new URL(path, this.url), {
      method: body === undefined ? 'GET' : 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers },
      agent: false,
    });
    // A server that refuses a body may reset the connection after its answer.
    request.on('socket', (socket) => socket.on('error', () => {}));
    const [response] = await once(request.on('error', () => {}).end(body), 'response');
    return response as http.IncomingMessage;
  }

  /** A bare request, and its JSON body or last event. */
  async fetch(path: string, headers: Record<string, string> = {}, body?: string | Buffer) {
    const response = await this.open(path, headers, body);
    const last = (await text(response)).trim().split('\n').at(-1)!;
    return {
      status: response.statusCode,
      headers: response.headers,
      body: last && JSON.parse(last.replace(/^data: /, '')),
    };
  }
}

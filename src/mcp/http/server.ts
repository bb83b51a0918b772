import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ScopeError, systemCode, toScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import type { Engine } from '../../engine/engine.ts';
import { MinuteWindow } from '../../engine/rate-limit.ts';
import { listTools } from '../../engine/tool-list.ts';
import { Workspace } from '../../engine/workspace.ts';
import type { Access, Launch } from '../../policy/launch.ts';
import { version } from '../../system/installation.ts';
import { Authenticator, type Principal } from './authenticator.ts';
import { HttpClient } from './client.ts';
import { Exchange, HttpRefusal } from './exchange.ts';
import { loopback, refuseForeign } from './loopback.ts';

const metadataPath = '/.well-known/oauth-protected-resource';

/** Streamable HTTP on loopback, for the clients of one permissions file. */
export class HttpServer {
  readonly port: number;
  readonly url: string;
  readonly #authenticator: Authenticator;
  readonly #clients = new Map<string, HttpClient>();
  /** Bounded, or anyone on this machine could push the real entries out of the log. */
  readonly #loggedRefusals = new MinuteWindow();

  private constructor(
    private readonly server: Server,
    private readonly launch: Launch,
    private readonly engine: Engine,
  ) {
    this.port = (server.address() as AddressInfo).port;
    this.url = `http://${loopback}:${this.port}/mcp`;
    this.#authenticator = new Authenticator(engine, launch.permissions!, [
      this.url,
      this.url.replace(loopback, 'localhost'),
    ]);
    server.on('request', (request, response) => {
      const exchange = new Exchange(request, response);
      this.#route(exchange).catch((error: unknown) => {
        const { code, message } = toScopeError(error);
        exchange.refuse(error instanceof HttpRefusal ? error : new HttpRefusal(500, code, message));
      });
    });
  }

  /** `launch` names the permissions file, by its absolute path. Port 0 takes any that is free. */
  static async listen(port: number, launch: Launch, engine: Engine): Promise<HttpServer> {
    const server = createServer({ keepAliveTimeout: limits.httpKeepAliveMs });
    try {
      await once(server.listen(port, loopback), 'listening');
    } catch (error) {
      const cause = systemCode(error) === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${systemCode(error)})`;
      throw new ScopeError('conflict', `Port ${port} ${cause}. Choose another, or see scopefs daemon status.`);
    }
    return new HttpServer(server, launch, engine);
  }

  workspaces(): Workspace[] {
    return [...this.#clients.values()].map((client) => client.workspace);
  }

  async closeIdle(): Promise<void> {
    for (const [id, client] of this.#clients) {
      const isIdle = client.usage.idleMs >= limits.httpIdleMs;
      if (isIdle) this.#clients.delete(id);
      await (isIdle ? client.close() : client.sessions.close(limits.httpIdleMs));
    }
  }

  /** Takes no more requests, and lets calls finish. */
  async stop(): Promise<void> {
    this.server.close();
    await Promise.all([...this.#clients.values()].map((client) => client.close()));
  }

  async #route(exchange: Exchange): Promise<void> {
    const { request } = exchange;
    refuseForeign(request);
    const [path] = request.url!.split('?');
    if (path === '/health') return exchange.sendJson(200, { status: 'ok' });
    const oauth = path === metadataPath || path === `${metadataPath}/mcp` ? this.#authenticator.oauth : undefined;
    if (oauth) {
      return exchange.sendJson(200, {
        resource: `${this.#originOf(request)}/mcp`,
        resource_name: 'scopefs',
        authorization_servers: [oauth.issuer],
        bearer_methods_supported: ['header'],
      });
    }
    if (path !== '/mcp' && path !== '/meta')
      throw new HttpRefusal(404, 'resource_not_found', 'Nothing is here. Use /mcp, /meta or /health.');

    const caller = await this.#authenticate(request);
    const client = await this.#clientOf(caller);
    if (path === '/meta') return exchange.sendJson(200, describeServer(client.workspace.access));
    await client.serve(exchange, caller);
  }

  /** As the caller spells it, since OAuth clients compare it with the URL that they were given. */
  #originOf({ headers }: IncomingMessage): string {
    return `http://${/^localhost/i.test(headers.host!) ? 'localhost' : loopback}:${this.port}`;
  }

  async #authenticate(request: IncomingMessage): Promise<Principal> {
    const started = performance.now();
    try {
      return await this.#authenticator.authenticate(request.headers);
    } catch (error) {
      const { code, message } = toScopeError(error);
      if (this.#loggedRefusals.admit(limits.loggedRefusals) === 0) {
        const duration_ms = Math.round(performance.now() - started);
        this.engine.audit.add({ client: null, tool: 'http', paths: [], decision: 'denied', error: code, duration_ms });
      }
      const challenge = [
        'Bearer realm="scopefs"',
        ...(request.headers.authorization === undefined ? [] : ['error="invalid_token"']),
        ...(this.#authenticator.oauth ? [`resource_metadata="${this.#originOf(request)}${metadataPath}/mcp"`] : []),
      ];
      throw new HttpRefusal(401, code, message, { headers: { 'www-authenticate': challenge.join(', ') } });
    }
  }

  async #clientOf({ clientId }: Principal): Promise<HttpClient> {
    if (!this.#clients.has(clientId)) {
      const workspace = await Workspace.open(this.engine, { ...this.launch, client: clientId });
      // Two first requests may have come together.
      if (this.#clients.has(clientId)) workspace.close();
      else this.#clients.set(clientId, new HttpClient(workspace));
    }
    if (this.server.listening) return this.#clients.get(clientId)!;
    throw new HttpRefusal(503, 'server_error', 'The daemon is stopping. Start it again with scopefs daemon start.');
  }
}

/** The body of `/meta`: the server as one client sees it. */
function describeServer(access: Access): Record<string, unknown> {
  return {
    name: 'scopefs',
    version,
    client: access.clientName,
    operations: listTools(access).map((tool) => tool.name),
    limits: {
      max_message_bytes: limits.messageBytes,
      max_reply_bytes: access.maxReplyBytes,
      requests_at_once: limits.requestsAtOnce,
      calls_per_minute: access.callsPerMinute ?? limits.callsPerMinute,
    },
    roots: access.policy.roots.map((root) => root.path),
  };
}

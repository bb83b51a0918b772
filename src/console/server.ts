import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import type * as z from 'zod';
import { nodeCrypto, randomToken, sha256 } from '../base/digest.ts';
import { toScopeError, unlessFailing } from '../base/errors.ts';
import { MINUTE } from '../base/limits.ts';
import { Debounce } from '../base/scheduling.ts';
import type { AccessMap } from '../engine/access-map.ts';
import type { Engine } from '../engine/engine.ts';
import { Exchange, HttpRefusal } from '../mcp/http/exchange.ts';
import { loopback, refuseForeign } from '../mcp/http/loopback.ts';
import { readBuiltFile } from '../system/built-files.ts';
import type { Environment } from '../system/environment.ts';
import { remove, replaceFile } from '../system/files.ts';
import { openOnDesktop } from '../system/opener.ts';
import { atExit } from '../system/process.ts';
import { consoleFolder } from './attention.ts';
import { routesOf, type Routes } from './routes.ts';

/** The page's own files. They hold nothing of the user's, so they need no secret. */
const pageFiles = new Map([
  ['/', ['index.html', 'text/html']],
  ['/page.js', ['page.js', 'text/javascript']],
  ['/page.css', ['page.css', 'text/css']],
  ['/icon.svg', ['icon.svg', 'image/svg+xml']],
]);

const headers = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

/**
 * Serves the page on loopback. The secret is in the URL's fragment, and the page sends it as a header: a cookie would
 * also go to every other port of this machine, and a program may listen on one.
 */
export class ConsoleServer {
  readonly url: string;
  readonly #secret = nodeCrypto().randomBytes(32).toString('base64url');
  readonly #linkFile: string;
  readonly #expiry = new Debounce(() => this.#removeLinkFile());
  #releaseExitHook: (() => void) | undefined;

  private constructor(
    private readonly server: Server,
    private readonly routes: Routes,
    stateFolder: string,
  ) {
    this.url = `http://${loopback}:${(server.address() as AddressInfo).port}/#${this.#secret}`;
    this.#linkFile = path.join(consoleFolder(stateFolder), `${randomToken()}.html`);
    server.on('request', (request, response) => {
      const exchange = new Exchange(request, response);
      for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
      this.#serve(exchange, response).catch((error: unknown) => {
        const { code, message } = toScopeError(error);
        const status = error instanceof HttpRefusal ? error.status : code === 'server_error' ? 500 : 400;
        exchange.sendJson(status, { error: { code, message } });
      });
    });
  }

  static async listen(engine: Engine, access: AccessMap): Promise<ConsoleServer> {
    const server = createServer();
    await once(server.listen(0, loopback), 'listening');
    return new ConsoleServer(server, routesOf(engine, access), engine.stateFolder);
  }

  /** Any process can read a browser's arguments, so they name only a private file that leads on to the URL. */
  async open(environment: Environment, view = 'activity'): Promise<void> {
    const target = `${this.url}/${view}`;
    this.#releaseExitHook ??= atExit(() => this.#removeLinkFile());
    replaceFile(
      this.#linkFile,
      `<!doctype html><meta http-equiv="refresh" content="0;url=${target}"><title>scopefs</title><a href="${target}">Open the console</a>`,
    );
    this.#expiry.trigger(MINUTE, Infinity);
    await openOnDesktop(this.#linkFile, environment);
  }

  close(): void {
    this.#releaseExitHook?.();
    this.#expiry.cancel();
    this.#removeLinkFile();
    this.server.close().closeAllConnections();
  }

  #removeLinkFile(): void {
    unlessFailing(() => remove(this.#linkFile));
  }

  async #serve(exchange: Exchange, response: ServerResponse): Promise<void> {
    const { request } = exchange;
    refuseForeign(request);
    const [file, type] = (request.method === 'GET' && pageFiles.get(request.url!)) || [];
    if (file) {
      const content = readBuiltFile(`page/${file}`);
      return void response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(content);
    }
    this.#authenticate(request);
    const name = /^\/api\/(\w+)$/.exec(request.url!)?.[1] ?? '';
    if (request.method !== 'POST' || !Object.hasOwn(this.routes, name))
      throw new HttpRefusal(404, 'resource_not_found', 'Nothing is here. Open the URL that scopefs ui printed.');
    const [schema, answer] = this.routes[name as keyof Routes] as [z.ZodType, (request: unknown) => unknown];
    const { data, error } = schema.safeParse(await exchange.readMessage());
    if (error)
      throw new HttpRefusal(400, 'invalid_request', 'The console does not know this request. Reload the page.');
    exchange.sendJson(200, { result: await answer(data) });
  }

  #authenticate({ headers: { origin, host, authorization = '' } }: IncomingMessage): void {
    // Another port of this machine is as foreign as another site.
    if (origin !== undefined && origin !== `http://${host}`)
      throw new HttpRefusal(403, 'permission_denied', 'Only the console itself may ask this. Run scopefs ui.');
    // Digests are compared, so the time that this takes tells nothing of the secret.
    if (sha256(authorization) !== sha256(`Bearer ${this.#secret}`))
      throw new HttpRefusal(401, 'authentication_failed', 'This is not the whole URL of the console. Run scopefs ui.');
  }
}

import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DaemonStatus } from '../../src/daemon/messages.ts';
import { RpcClient } from './rpc-process.ts';
import { executable, scratchFolder, startScopefs } from './servers.ts';

export const interfaces = ['stdio', 'daemon', 'HTTP'] as const;
export type Interface = (typeof interfaces)[number];

/** Folders with every right and some programs, or a client of a permissions file. */
export type Scope = { roots: string[]; programs?: string[] } | { permissions: string; client: string };

const command = (...args: string[]) =>
  JSON.parse(execFileSync(process.execPath, [executable, ...args, '--json'], { encoding: 'utf8' }));

export const daemonStatus = (): DaemonStatus => command('daemon', 'status')[0];
export const stopDaemon = () => void command('daemon', 'stop');

/** Returns when what `daemon status` says of the index has stopped changing. */
export async function untilIndexed(client: RpcClient, word: string) {
  await client.call('search', { query: word, mode: 'literal' });
  for (let before = '', now = '?'; now !== before; await sleep(500))
    [before, now] = [now, JSON.stringify(daemonStatus().roots.map((root) => root.services))];
}

/** A bare client of the stateless era, on one kept connection. */
class RpcHttp extends RpcClient {
  readonly #agent = new http.Agent({ keepAlive: true });

  constructor(
    private readonly url: string,
    private readonly key: string,
  ) {
    super();
  }

  async request(method: string, params: any = {}) {
    const revision = '2026-07-28';
    const name = params.name ?? params.uri;
    const headers = {
      authorization: `Bearer ${this.key}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': revision,
      'mcp-method': method,
      ...(name && { 'mcp-name': name }),
    };
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': revision,
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const request = http.request(this.url, { method: 'POST', headers, agent: this.#agent });
    request.end(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } }));
    const { result, error } = JSON.parse(await text((await once(request, 'response'))[0]));
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  async close() {
    this.#agent.destroy();
  }
}

/** A file for HTTP, which needs one, with a key for the client. A given file is copied, and stays as it is. */
async function keyedPermissions(scope: Scope, api_key_sha256: string) {
  let content;
  if ('roots' in scope) {
    const permissions = { read: scope.roots, write: scope.roots, execute: [...scope.roots, ...(scope.programs ?? [])] };
    content = { version: 1, roots: scope.roots, clients: [{ client_id: 'bench', api_key_sha256, permissions }] };
  } else {
    content = (await import('jsonc-parser')).parse(fs.readFileSync(scope.permissions, 'utf8'));
    const folder = path.dirname(scope.permissions);
    content.roots = content.roots.map((root: string) => (root.startsWith('~') ? root : path.resolve(folder, root)));
    content.clients.find((each: any) => each.client_id === scope.client).api_key_sha256 = api_key_sha256;
  }
  const file = path.join(scratchFolder(), 'permissions.json');
  fs.writeFileSync(file, JSON.stringify(content));
  return file;
}

/** scopefs on one interface. The daemon serves one file over HTTP, and runs until `stopDaemon`. */
export async function startOn(where: Interface, scope: Scope): Promise<RpcClient> {
  if (where === 'HTTP') {
    const { key, api_key_sha256 } = command('key', 'bench');
    const file = await keyedPermissions(scope, api_key_sha256);
    return new RpcHttp(command('daemon', 'start', '--http', '0', '--permissions', file).url, key);
  }
  const args =
    'roots' in scope
      ? [...scope.roots, ...(scope.programs ?? []).map((program) => `--exec=${program}`)]
      : ['--permissions', scope.permissions, '--client', scope.client];
  return startScopefs(...args, ...(where === 'daemon' ? ['--daemon'] : []));
}

/** Runs `action` with a client on each interface, and leaves nothing running. */
export async function withInterfaces<Result>(
  scope: Scope,
  action: (clients: Record<Interface, RpcClient>) => Promise<Result>,
) {
  const clients = {} as Record<Interface, RpcClient>;
  try {
    for (const where of interfaces) clients[where] = await startOn(where, scope);
    return await action(clients);
  } finally {
    await Promise.all(Object.values(clients).map((client) => client.close()));
    stopDaemon();
  }
}

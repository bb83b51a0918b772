import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { ScopeError, toScopeError } from '../base/errors.ts';
import { limits, SECOND } from '../base/limits.ts';
import type { Engine } from '../engine/engine.ts';
import { Workspace } from '../engine/workspace.ts';
import type { HttpServer } from '../mcp/http/server.ts';
import type { Launch } from '../policy/launch.ts';
import { exists } from '../system/files.ts';
import { builtFile, version } from '../system/installation.ts';
import { Attachment } from './attachment.ts';
import { Channel } from './channel.ts';
import { claim, enterDaemonFolder, newEndpoint } from './directory.ts';
import type { DaemonStatus, HttpSettings, Opening } from './messages.ts';
import { verifyClient } from './proof.ts';
import { startSuccessor, UpgradeWatch } from './upgrade.ts';

const longestSweepMs = 5 * SECOND;

/** One process for all of a user's clients. It is on demand, and exits when idle, until `daemon start` reaches it. */
export class Daemon {
  readonly #attachments = new Set<Attachment>();
  readonly #listener = createServer((socket) => this.#accept(socket));
  readonly #endpoint = newEndpoint();
  readonly #upgrades = new UpgradeWatch();
  readonly #stopping = new AbortController();
  #http: { server: HttpServer; settings: HttpSettings } | undefined;
  /** Starts take turns, so that two cannot both open a port. */
  #starts: Promise<unknown> = Promise.resolve();
  #connections = 0;
  #onDemand = true;
  #lastBusy = performance.now();

  constructor(
    private readonly engine: Engine,
    private readonly idleMs: number,
  ) {}

  /** Returns when the daemon has stopped, or at once if another one serves. */
  async run(onListening: () => void): Promise<void> {
    enterDaemonFolder();
    await once(this.#listener.listen({ path: this.#endpoint.address }), 'listening');
    try {
      const record = await claim(this.#endpoint);
      if (record === undefined) return;
      onListening();
      await this.#sweepUntilStopped(record);
    } finally {
      this.#listener.close();
    }
    await Promise.race([this.#finishCalls(), sleep(limits.daemonStopMs)]);
    await this.engine.close();
  }

  stop(): void {
    this.#stopping.abort();
  }

  #stopIfUnused(): void {
    if (this.#onDemand && this.#connections === 0) this.stop();
  }

  async #sweepUntilStopped(record: string): Promise<void> {
    const { signal } = this.#stopping;
    while (await sleep(Math.min(longestSweepMs, this.idleMs / 4), true, { signal }).catch(() => false)) {
      await this.engine.roots.freeIdle(this.idleMs);
      await this.#http?.server.closeIdle();
      if (!this.#onDemand && this.#upgrades.hasSettled())
        startSuccessor(this.#http && { ...this.#http.settings, port: this.#http.server.port });
      if (this.#attachments.size > 0) this.#lastBusy = performance.now();
      const isIdle = this.#onDemand && performance.now() - this.#lastBusy >= this.idleMs;
      // Without its record, as when the state folder was removed, nobody could find this daemon to stop it.
      if (this.#connections === 0 && (isIdle || !exists(record))) this.stop();
    }
  }

  async #finishCalls(): Promise<void> {
    for (const attachment of this.#attachments) attachment.stop();
    await this.#starts;
    await Promise.all([...[...this.#attachments].map(({ finished }) => finished), this.#http?.server.stop()]);
  }

  #accept(socket: Socket): void {
    const channel = new Channel(socket);
    this.#connections++;
    void channel.closed.then(() => this.#connections--);
    const { secret } = this.#endpoint;
    if (secret === undefined) this.#admit(channel);
    else verifyClient(channel, secret, () => this.#admit(channel));
  }

  #admit(channel: Channel): void {
    channel.onMessage = (opening) => {
      channel.onMessage = () => {};
      this.#answer(channel, opening as Opening).catch((error: unknown) => {
        const { code, message } = toScopeError(error);
        channel.send({ kind: 'refused', code, message });
        channel.socket.end();
      });
    };
  }

  async #answer(channel: Channel, opening: Opening): Promise<void> {
    if (opening.kind === 'attach') return this.#attach(channel, opening.launch, opening.pid);
    if (opening.kind === 'start') {
      if (this.#stopping.signal.aborted) return void channel.socket.destroy();
      const started = this.#starts.then(() => this.#start(opening.http));
      this.#starts = started.catch(() => {});
      await started.catch((error: unknown) => {
        // A daemon that only this start has asked for is not left behind.
        void channel.closed.then(() => this.#stopIfUnused());
        throw error;
      });
    }
    channel.send({ kind: 'status', status: this.#status() });
    // The connection of `stop` stays open, so that its end tells of this process's.
    if (opening.kind === 'stop') this.stop();
    else channel.socket.end();
  }

  async #attach(channel: Channel, launch: Launch, pid: number): Promise<void> {
    const warn = (text: string): void => channel.send({ kind: 'warning', text });
    const workspace = await Workspace.open(this.engine, launch, warn);
    if (this.#stopping.signal.aborted) {
      // The front has sent no request yet, so it can go to the next daemon.
      workspace.close();
      return void channel.socket.destroy();
    }
    channel.send({ kind: 'attached', pid: process.pid });
    const attachment = new Attachment(channel, workspace, pid);
    this.#attachments.add(attachment);
    try {
      await attachment.finished;
    } finally {
      this.#attachments.delete(attachment);
      this.#lastBusy = performance.now();
    }
  }

  async #start(settings: HttpSettings | undefined): Promise<void> {
    if (settings && this.#http) {
      const { server, settings: present } = this.#http;
      if (settings.launch.permissions !== present.launch.permissions || ![0, server.port].includes(settings.port)) {
        throw new ScopeError(
          'conflict',
          `The daemon serves ${present.launch.permissions} at ${server.url} already. Run scopefs daemon stop first.`,
        );
      }
    } else if (settings) {
      await this.engine.recover();
      const { HttpServer } = await import('../mcp/http/server.ts');
      this.#http = { server: await HttpServer.listen(settings.port, settings.launch, this.engine), settings };
    }
    this.#onDemand = false;
  }

  #status(): DaemonStatus {
    const { rss, heapUsed } = process.memoryUsage();
    const describe = ({ access }: Workspace): { client: string; roots: string[] } => ({
      client: access.clientName,
      roots: access.policy.roots.map((root) => root.path),
    });
    return {
      pid: process.pid,
      version,
      on_demand: this.#onDemand,
      uptime_ms: Math.round(performance.now()),
      memory: { resident_bytes: rss, heap_bytes: heapUsed },
      url: this.#http?.server.url,
      permissions: this.#http?.settings.launch.permissions,
      installation: builtFile(''),
      clients: [
        ...[...this.#attachments].map(({ workspace, pid }) => ({
          ...describe(workspace),
          transport: 'socket' as const,
          pid,
        })),
        ...(this.#http?.server.workspaces() ?? []).map((each) => ({ ...describe(each), transport: 'http' as const })),
      ],
      roots: [...this.engine.roots.roots.values()].map((root) => ({
        path: root.path,
        idle_ms: Date.now() - root.lastUsed,
        services: [...root.services.values()].flatMap((service) => (service.status ? [service.status()] : [])),
      })),
    };
  }
}

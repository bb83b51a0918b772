import { rgPath } from '@vscode/ripgrep';
import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { startFinder } from '../support/fff.ts';
import { median, time } from '../support/measure.ts';
import { RpcProcess } from '../support/rpc-process.ts';
import { peerPath, scratchFolder, startReference } from '../support/servers.ts';
import { sameFiles } from '../support/tree-text.ts';
import type { PeerCalls, Step } from './shape.ts';

const limitMs = 3000;
const [mostRounds, enoughMs, slowMs] = [101, 100, 700];

/** The median time of an action, which is repeated while that is cheap. The first round only warms it, unless it is slow. */
export async function timeStep({ once }: Step, action: () => unknown) {
  const first = await time(action);
  if (once || first > slowMs) return first;
  const samples: number[] = [];
  const started = performance.now();
  while (samples.length < mostRounds && performance.now() - started < enoughMs) samples.push(await time(action));
  return median(samples);
}

function startGitPeer() {
  const env = { MCP_TRANSPORT_TYPE: 'stdio', MCP_LOG_LEVEL: 'error', LOGS_DIR: scratchFolder(), OTEL_ENABLED: '' };
  return new RpcProcess([peerPath('@cyanheads/git-mcp-server/dist/index.js')], {
    cwd: scratchFolder(),
    env,
  }).initialize();
}

/** The peers on one tree. Each starts when it is first needed, outside the timing. */
export class Peers {
  readonly #servers = new Map<string, RpcProcess>();
  #finder: any;

  constructor(private readonly root: string) {}

  /** A peer that passes the time limit counts with that limit. One that fails does not count. */
  async best(step: Step) {
    const times = [];
    for (const name of Object.keys(step.peers ?? {}) as (keyof PeerCalls)[]) {
      const action = await this.#action(name, step.peers!);
      const value = await Promise.race([timeStep(step, action), sleep(limitMs, limitMs, { ref: false })]).catch(
        () => {},
      );
      if (value === undefined) continue;
      times.push(value < limitMs ? { name, value } : { name: `${name}, stopped at`, value: limitMs });
      if (value < limitMs) continue;
      this.#servers.get(name)?.child.kill('SIGKILL');
      this.#servers.delete(name);
    }
    return times.sort((a, b) => a.value - b.value)[0];
  }

  /** fff watches the tree, and would be at work under the timings of large changes. */
  stopFinder() {
    this.#finder?.destroy();
    this.#finder = undefined;
  }

  close() {
    this.stopFinder();
    for (const server of this.#servers.values()) server.child.kill();
  }

  async #action(name: keyof PeerCalls, calls: PeerCalls) {
    if (name === 'ripgrep') {
      const options = { cwd: this.root, timeout: limitMs, maxBuffer: 2 ** 30 };
      return () => spawnSync(rgPath, [...sameFiles, ...calls.ripgrep!, '.'], options);
    }
    if (name === 'fff') {
      this.#finder ??= await startFinder(this.root);
      return () => calls.fff!(this.#finder);
    }
    const server =
      this.#servers.get(name) ?? (await (name === 'reference' ? startReference(this.root) : startGitPeer()));
    this.#servers.set(name, server);
    return () => server.call(...calls[name]!);
  }
}

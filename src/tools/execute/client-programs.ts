import path from 'node:path';
import { unlessFailing } from '../../base/errors.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import { listableRoots, outerRoots } from '../../catalog/selection.ts';
import { grantedPrograms, openConfinement } from '../../guard/programs.ts';
import type { Confinement } from '../../guard/sandbox/confinement.ts';
import { Listings } from '../../guard/sandbox/listings.ts';
import type { Access } from '../../policy/launch.ts';
import { gitEnvironment, pathOutsideRoots, type GitEnvironment } from '../../repo/start-git.ts';
import type { NoSandbox } from '../../system/sandbox/sandbox.ts';
import type { Call, Client } from '../tool.ts';
import { Baseline } from './baseline.ts';
import { GitView } from './git-view.ts';
import type { Run } from './run.ts';

/** What is kept for as long as a client's rights stay the same. */
interface Prepared {
  policy: Access['policy'];
  gitView: GitView;
  baselines: Map<string, Baseline>;
}

/** One client's running programs, and what it keeps between runs. */
export class ClientPrograms {
  /** Those in the background, by their ids, the oldest first. An ended one stays until it has been read. */
  readonly background = new Map<string, Run>();
  readonly #running = new Set<Run>();
  readonly #listings = new Listings();
  #prepared: Prepared | undefined;
  #confinement: Confinement | undefined;
  #lastOpening: Promise<unknown> = Promise.resolve();
  #lastForeground: Promise<unknown> = Promise.resolve();

  constructor(private readonly client: Client) {
    client.onRightsChange(() => this.checkRights());
  }

  static of({ runtime, client }: Call<unknown>): ClientPrograms {
    return runtime.service(createRegistry).of(client);
  }

  add(run: Run): void {
    this.#running.add(run);
    this.client.track(run);
    void run.ended.then(() => this.#running.delete(run));
    if (this.client.closed.aborted) run.stop('its client has gone');
    this.checkRights();
  }

  /** A sandbox is made once, so a program cannot go on with less than it was given. Nor is what it said still readable. */
  checkRights(): void {
    const now = unlessFailing(() => this.client.guard) && this.client.access.programs;
    for (const run of new Set([...this.#running, ...this.background.values()])) {
      const { given, taken } = run.grants;
      if (now && given.every((line) => now.given.includes(line)) && now.taken.every((line) => taken.includes(line)))
        continue;
      run.discardOutput();
      run.stop("this client's rights have narrowed");
    }
  }

  /** Checkpoints share their baselines, so a client with several connections takes them in turn. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const turn = this.#lastForeground.then(() => (this.#listings.prune(), work()));
    this.#lastForeground = turn.catch(() => {});
    return turn;
  }

  confinementFor(call: Call<unknown>): Promise<{ confinement: Confinement; gitView: GitView } | NoSandbox> {
    const { guard, runtime, environment } = call;
    const [{ gitView }, { access }] = [this.#preparedFor(call), this.client];
    const open = async (): ReturnType<ClientPrograms['confinementFor']> => {
      if (this.#confinement?.guard.policy === guard.policy) return { confinement: this.#confinement, gitView };
      const trustedPath = pathOutsideRoots(hostOf(call)).split(path.delimiter).filter(Boolean);
      const setting = {
        access,
        environment,
        trustedPath,
        programs: grantedPrograms(guard.policy),
        listings: this.#listings,
      };
      const opened = await openConfinement(guard, runtime, setting, this.#confinement);
      return 'missing' in opened ? opened : { confinement: (this.#confinement = opened), gitView };
    };
    const opening = this.#lastOpening.then(open);
    this.#lastOpening = opening.catch(() => {});
    return opening;
  }

  /** Of the roots in which the client may write, by their paths. */
  baselinesFor(call: Call<unknown>): Map<string, Baseline> {
    const { baselines, policy } = this.#preparedFor(call);
    const guard = call.guard.silent;
    const mayWriteIn = (root: string): boolean => {
      const { covering, open } = policy.parts.grants.match(root);
      return Boolean(covering.write) || open.some((node) => node.kindsBelow.has('write'));
    };
    const roots = listableRoots(guard, outerRoots(policy)).map(({ real }) => real);
    const present = new Map<string, Baseline>();
    for (const root of roots.filter(mayWriteIn)) {
      const catalog = catalogOf(call.rootOf(root));
      if (baselines.get(root)?.catalog !== catalog)
        baselines.set(root, new Baseline(catalog, guard, root, this.#listings));
      present.set(root, baselines.get(root)!);
    }
    return present;
  }

  async close(): Promise<void> {
    const runs = [...this.#running];
    for (const run of runs) run.stop('its client has gone');
    await Promise.all(runs.map((run) => run.ended));
    this.#confinement?.close();
    this.#release();
  }

  #preparedFor({ guard: { policy } }: Call<unknown>): Prepared {
    if (this.#prepared?.policy !== policy) this.#release();
    return (this.#prepared ??= { policy, gitView: new GitView(policy), baselines: new Map() });
  }

  #release(): void {
    for (const baseline of this.#prepared?.baselines.values() ?? []) baseline.close();
    this.#prepared = undefined;
  }
}

export function hostOf(call: Call<unknown>): GitEnvironment {
  return { ...gitEnvironment(call.runtime, call, call.guard.policy), signal: call.signal };
}

/** An engine closes only once the programs of all its clients have ended. */
function createRegistry(): { of(client: Client): ClientPrograms; close(): Promise<void> } {
  const all = new Map<Client, ClientPrograms>();
  return {
    of(client) {
      if (all.has(client)) return all.get(client)!;
      const programs = new ClientPrograms(client);
      all.set(client, programs);
      client.closed.addEventListener('abort', () => void programs.close().then(() => all.delete(client)));
      return programs;
    },
    async close() {
      await Promise.all([...all.values()].map((programs) => programs.close()));
    },
  };
}

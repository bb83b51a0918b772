import { Handles } from '../base/handles.ts';
import type { SharedRoot } from '../catalog/shared-roots.ts';
import type { Guard } from '../guard/guard.ts';
import type { Access, Launch } from '../policy/launch.ts';
import type { Policy } from '../policy/policy.ts';
import { gitEnvironment } from '../repo/start-git.ts';
import type { Client, Continuation } from '../tools/tool.ts';
import type { Engine } from './engine.ts';
import { LiveAccess } from './live-access.ts';
import { Waits } from './waits.ts';

/** One client of an engine. */
export class Workspace implements Client {
  readonly #closing = new AbortController();
  readonly closed = this.#closing.signal;
  readonly waits = new Waits();

  private constructor(
    readonly engine: Engine,
    readonly launch: Launch,
    readonly cursors: Handles<Continuation>,
    private readonly live: LiveAccess,
  ) {}

  /** `warn` tells this client's user. */
  static async open(engine: Engine, launch: Launch, warn = engine.warn): Promise<Workspace> {
    const cursors = new Handles<Continuation>();
    const live = await LiveAccess.open(launch, engine.stateFolder, { warn, onChange: () => cursors.clear() });
    await engine.recover();
    return new Workspace(engine, launch, cursors, live);
  }

  get access(): Access {
    return this.live.access;
  }

  get guard(): Guard {
    return this.live.guard;
  }

  onRightsChange(listener: () => void): () => void {
    return this.live.onChange(listener);
  }

  /** The shared state of the outermost root that holds a real path. */
  rootOf(policy: Policy, real: string): SharedRoot {
    const { engine, launch } = this;
    return engine.roots.at(policy.rootOf(real)!.path, launch.poll, gitEnvironment(engine, launch, policy));
  }

  close(): void {
    this.#closing.abort();
    this.cursors.clear();
    this.live.close();
  }
}

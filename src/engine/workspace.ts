import { randomToken } from '../base/digest.ts';
import { Handles } from '../base/handles.ts';
import { lazy } from '../base/lazy.ts';
import { limits } from '../base/limits.ts';
import { abridge } from '../base/text.ts';
import type { SharedRoot } from '../catalog/shared-roots.ts';
import type { Guard } from '../guard/guard.ts';
import type { Author } from '../journal/lock.ts';
import type { Access, Launch } from '../policy/launch.ts';
import type { Policy } from '../policy/policy.ts';
import { gitEnvironment } from '../repo/start-git.ts';
import type { Client, Continuation, RunningProgram } from '../tools/tool.ts';
import type { Engine } from './engine.ts';
import { rememberClient } from './known-clients.ts';
import { labelOf } from './label.ts';
import { LiveAccess } from './live-access.ts';
import type { ServerView } from './views.ts';
import { Waits } from './waits.ts';

/** One client of an engine. */
export class Workspace implements Client {
  readonly #closing = new AbortController();
  readonly closed = this.#closing.signal;
  readonly waits = new Waits();
  readonly openedMs = Date.now();
  /** By random ids, so that a request to stop one can never mean another. */
  readonly programs = new Map<string, { program: RunningProgram; startedMs: number }>();
  /** What the host calls itself. It is a label, and decides nothing. */
  hostName: string | undefined;
  /** The key under which the console finds this client's rights. They are stored on first need. */
  readonly key = lazy(() => rememberClient(this.engine.stateFolder, this.launch, this.author));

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
    const workspace = new Workspace(engine, launch, cursors, live);
    engine.presence.add(workspace);
    return workspace;
  }

  get access(): Access {
    return this.live.access;
  }

  get author(): Author {
    const { identity, clientName } = this.live.lastAccess;
    return { identity, clientName, host: this.launch.permissions === undefined ? this.hostName : undefined };
  }

  /** The first name counts. */
  introduce(name: unknown): void {
    if (typeof name === 'string')
      this.hostName ??= abridge(name.replace(/[\p{C}\s()]+/gu, ' ').trim(), limits.hostNameLength) || undefined;
  }

  track(program: RunningProgram): void {
    const id = randomToken();
    this.programs.set(id, { program, startedMs: Date.now() });
    void program.ended.then(() => this.programs.delete(id));
  }

  stopPrograms(isAskedToStop: (id: string) => boolean): void {
    for (const [id, { program }] of this.programs) if (isAskedToStop(id)) program.stop('the user pressed Stop');
  }

  describe(): ServerView['clients'][number] {
    const { clientName: client, host } = this.author;
    return {
      key: this.key(),
      who: labelOf({ client, host }),
      openedMs: this.openedMs,
      roots: this.live.lastAccess.policy.roots.map((root) => root.path),
      programs: [...this.programs].map(([id, { program, startedMs }]) => ({ id, title: program.title, startedMs })),
    };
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

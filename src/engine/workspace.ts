import { Handles } from '../base/handles.ts';
import { warn as warnOnStderr } from '../base/log.ts';
import { admitClient, type SharedRoot, type SharedRoots } from '../catalog/shared-roots.ts';
import type { Guard } from '../guard/guard.ts';
import type { Root } from '../policy/rule.ts';
import type { Access } from './access.ts';
import type { Launch } from './launch.ts';
import { LiveAccess } from './live-access.ts';

/** What a cursor stands for: a call, and how far it got. */
export interface Continuation {
  method: string;
  args: Record<string, unknown>;
  position: unknown;
}

/** All that one client can reach. Tools get this, and nothing global. */
export class Workspace {
  private constructor(
    readonly launch: Launch,
    /** They are forgotten when the rights change, since they may hold what is no longer readable. */
    readonly cursors: Handles<Continuation>,
    private readonly live: LiveAccess,
    private readonly sharedRoots: SharedRoots,
  ) {}

  /** `warn` tells this client's user. */
  static async open(launch: Launch, sharedRoots: SharedRoots, warn = warnOnStderr): Promise<Workspace> {
    const cursors = new Handles<Continuation>();
    const live = await LiveAccess.open(launch, { warn, onChange: () => cursors.clear() });
    return new Workspace(launch, cursors, live, sharedRoots);
  }

  /** As the permissions file says now. While that is broken, as it last said. */
  get access(): Access {
    return this.live.access;
  }

  /** Throws `permission_denied` while the permissions file is broken. */
  get guard(): Guard {
    return this.live.guard;
  }

  /** Hears of each save of the permissions file. Gives the way to stop. */
  onRightsChange(listener: () => void): () => void {
    return this.live.onChange(listener);
  }

  shared(root: Root): SharedRoot {
    const shared = this.sharedRoots.at(root.path, this.launch.poll);
    admitClient(shared, this.launch, this.access.policy);
    return shared;
  }

  /** Runs a change at or below some real paths, so that the change feed can say who made it. */
  async changing<Result>(paths: readonly string[], change: () => Promise<Result>): Promise<Result> {
    const activity = { by: this.access.clientName, paths };
    this.sharedRoots.activity.emit('begin', activity);
    try {
      return await change();
    } finally {
      this.sharedRoots.activity.emit('end', activity);
    }
  }

  close(): void {
    this.cursors.clear();
    this.live.close();
  }
}

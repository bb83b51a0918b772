import { Handles } from '../base/handles.ts';
import { Guard } from '../files/guard.ts';
import type { Root } from '../policy/rule.ts';
import { loadAccess, type Access } from './access.ts';
import type { Launch } from './launch.ts';
import type { SharedRoot, SharedRoots } from './shared-roots.ts';

/** What a cursor stands for: a call, and how far it got. */
export interface Continuation {
  method: string;
  args: Record<string, unknown>;
  position: unknown;
}

/** All that one client can reach. Tools get this, and nothing global. */
export class Workspace {
  readonly cursors = new Handles<Continuation>();
  readonly guard: Guard;

  private constructor(
    readonly launch: Launch,
    readonly access: Access,
    private readonly sharedRoots: SharedRoots,
  ) {
    this.guard = new Guard(access.policy);
  }

  static async open(launch: Launch, sharedRoots: SharedRoots): Promise<Workspace> {
    const workspace = new Workspace(launch, await loadAccess(launch), sharedRoots);
    return workspace;
  }

  shared(root: Root): SharedRoot {
    return this.sharedRoots.at(root.path, this.launch.poll);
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
  }
}

import { setTimeout } from 'node:timers/promises';
import type { Caller } from '../git/context.ts';
import { shellWord } from '../git/trust.ts';
import type { Policy } from '../policy/policy.ts';
import type { Host } from '../repo/start-git.ts';
import { catalogOf } from './catalogs.ts';
import type { Launch } from './launch.ts';
import type { Workspace } from './workspace.ts';

/** A catalog that takes longer is still being built. It goes on, for the next call. */
const catalogWaitMs = 30;

export function gitHost({ environment, umask }: Launch, policy: Policy): Host {
  return { environment, umask, roots: policy.roots.map((root) => root.path) };
}

/** What a git command needs of a client, from what one call has. */
export function gitCaller(
  workspace: Workspace,
  call: Pick<Caller, 'guard' | 'confirm' | 'onOutput' | 'uncut' | 'timeoutMs'> & { signal: AbortSignal },
): Caller {
  const { access, launch } = workspace;
  const { policy } = call.guard;
  const flags = access.file
    ? ['--permissions', access.file, '--client', access.clientName]
    : policy.roots.flatMap((root) => ['--root', root.path]);
  return {
    ...call,
    host: { ...gitHost(launch, policy), signal: call.signal },
    author: access,
    launchFlags: flags.map(shellWord).join(' '),
    changing: (paths, change) => (paths.length > 0 ? workspace.changing(paths, change) : change()),
    async catalogAt(folder) {
      const root = policy.rootOf(folder);
      // A single call would build the catalog only to drop it, and one that polls walks the tree as git would.
      if (!root || call.uncut || launch.poll) return undefined;
      const fresh = catalogOf(workspace, root)
        .freshNames(call.signal)
        .catch(() => undefined);
      const snapshot = await Promise.race([fresh, setTimeout(catalogWaitMs, undefined, { ref: false })]);
      return snapshot && { root: root.path, snapshot };
    },
  };
}

import type { Caller } from '../git/context.ts';
import { shellWord } from '../git/trust.ts';
import type { Policy } from '../policy/policy.ts';
import type { Host } from '../repo/start-git.ts';
import { catalogOf } from './catalogs.ts';
import type { Launch } from './launch.ts';
import type { Workspace } from './workspace.ts';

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
      return root && { root: root.path, snapshot: await catalogOf(workspace, root).freshNames(call.signal) };
    },
  };
}

import type { Policy } from '../policy/policy.ts';
import type { Host } from '../repo/start-git.ts';
import type { Launch } from './launch.ts';
import type { SharedRoot } from './shared-roots.ts';

const hosts = new WeakMap<SharedRoot, Host>();

/** A root's services run git in the environment of its first client, and trust no program in any client's roots. */
export function admitClient(root: SharedRoot, { environment }: Launch, policy: Policy): void {
  const host = hosts.get(root) ?? { environment, roots: [] };
  const added = policy.roots.map(({ path }) => path).filter((path) => !host.roots.includes(path));
  if (added.length > 0) hosts.set(root, { ...host, roots: [...host.roots, ...added] });
}

export function gitHostOf(root: SharedRoot): Host {
  return hosts.get(root)!;
}

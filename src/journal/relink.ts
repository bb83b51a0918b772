import { childOf } from '../base/paths.ts';
import type { Pace } from '../base/scheduling.ts';
import type { Policy } from '../policy/policy.ts';
import { matchesRecord, type LiveEntry, type Tree } from './entry.ts';
import { scanTree } from './scan.ts';

/** Finds the names that the hard-linked files of a deleted tree still have in its root. */
export async function relinked(policy: Policy, top: string, tree: Tree, pace: Pace): Promise<Tree> {
  const root = policy.rootOf(top)?.path;
  if (root === undefined || !tree.some((entry) => entry.sharedInode)) return tree;
  // Where they cannot be found, the files come back on their own.
  const present = await scanTree(root, pace).catch(() => []);
  const byInode = new Map(
    present.filter((entry) => entry.type === 'file').map((entry) => [`${entry.device}:${entry.inode}`, entry]),
  );
  const entries: LiveEntry[] = [];
  for (const entry of tree) {
    const other = byInode.get(entry.sharedInode ?? '');
    const real = other && childOf(root, other.path);
    const isSame =
      real !== undefined &&
      policy.allows('read', real) &&
      (await matchesRecord([{ ...other!, path: entry.path }], [entry], pace));
    entries.push(isSame ? { ...entry, linkTo: real } : entry);
  }
  return entries;
}

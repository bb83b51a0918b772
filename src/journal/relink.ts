import { childOf } from '../base/paths.ts';
import type { Pace } from '../base/scheduling.ts';
import type { Policy } from '../policy/policy.ts';
import { matchesRecord, type LiveEntry, type Tree } from './entry.ts';
import { scanTree } from './scan.ts';

/** Makes the function that finds the names which the hard-linked files of a deleted tree still have in its root. */
export function relinker(policy: Policy, pace: Pace): (top: string, tree: Tree) => Promise<Tree> {
  const filesByRoot = new Map<string, Map<string, LiveEntry>>();
  return async (top, tree) => {
    const root = policy.rootOf(top)?.path;
    if (root === undefined || !tree.some((entry) => entry.sharedInode)) return tree;
    if (!filesByRoot.has(root)) {
      // Where they cannot be found, the files come back on their own.
      const files = (await scanTree(root, pace).catch(() => [])).filter((entry) => entry.type === 'file');
      filesByRoot.set(root, new Map(files.map((entry) => [`${entry.device}:${entry.inode}`, entry])));
    }
    const entries: LiveEntry[] = [];
    for (const entry of tree) {
      const other = filesByRoot.get(root)!.get(entry.sharedInode ?? '');
      const real = other && childOf(root, other.path);
      const isSame =
        real !== undefined &&
        policy.allows('read', real) &&
        (await matchesRecord([{ ...other!, path: entry.path }], [entry], pace));
      entries.push(isSame ? { ...entry, linkTo: real } : entry);
    }
    return entries;
  };
}

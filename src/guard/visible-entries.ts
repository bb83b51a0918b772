import type { Dirent } from 'node:fs';
import { childOf } from '../base/paths.ts';
import type { Policy } from '../policy/policy.ts';
import { Folder } from '../system/descriptor.ts';
import { isGitDirectory } from './git-directory.ts';

/** The entries of a real folder that the client may know of. */
export function visibleEntries(policy: Policy, real: string): Dirent[] {
  return Folder.with(real, (open) => open.entries()).filter((entry) => isVisible(policy, real, entry));
}

/** The visible ones among the names that `choose` picks from a folder. In a large one, judging all would be slow. */
export function visibleNames(policy: Policy, real: string, choose: (names: string[]) => string[]): string[] {
  const entries = new Map(Folder.with(real, (open) => open.entries()).map((entry) => [entry.name, entry]));
  return choose([...entries.keys()]).filter((name) => isVisible(policy, real, entries.get(name)!));
}

/** Whether a folder that is not readable itself holds something that is. */
export function leadsToReadable(policy: Policy, real: string): boolean {
  try {
    return Folder.with(real, (open) => open.entries()).some((entry) => isVisible(policy, real, entry));
  } catch {
    return false;
  }
}

function mayShow(policy: Policy, parent: string, entry: Dirent): boolean {
  const absolute = childOf(parent, entry.name);
  return entry.isDirectory() ? policy.visibilityOf(absolute) !== 'hidden' : policy.allows('read', absolute);
}

function isVisible(policy: Policy, parent: string, entry: Dirent): boolean {
  if (!mayShow(policy, parent, entry)) return false;
  if (!entry.isDirectory()) return true;
  const real = childOf(parent, entry.name);
  return !isGitDirectory(real) && (policy.visibilityOf(real) === 'open' || leadsToReadable(policy, real));
}

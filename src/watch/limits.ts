import { ScopeError } from '../base/errors.ts';
import { MiB, MINUTE, SECOND, valuesOf, type LimitTable } from '../base/limits.ts';

export const limitTable = {
  catalogEntries: [500_000, 'Files and folders in the catalog of one root, unless `SCOPEFS_MAX_FILES` says otherwise'],
  catalogFolders: [50_000, 'Folders in the catalog of one root'],
  watches: [100_000, "Folders watched by one process (at most half the system's), or `SCOPEFS_MAX_WATCHES`"],
  walkEntries: [500_000, 'Files and folders found by one walk of an ignored folder'],
  ignoreFileBytes: [MiB, 'The part of an ignore file that is read'],
  sweepMs: [MINUTE, 'Least time between two sweeps for changes that the kernel does not report'],
  pollMs: [
    SECOND / 2,
    'Least time between two looks at a folder that is not watched, while a client waits for changes',
  ],
  burstMs: [100, 'Longest that a burst of changes holds back its notifications'],
  feedChanges: [100_000, 'Changes remembered for one root; an older cursor gets `reset`'],
  waitMs: [5 * MINUTE, '`wait_ms` of `changes`'],
  followedPaths: [64, 'Ignored paths that `changes` follows in one root; the least recent gets `reset`'],
  deeds: [1000, 'Paths changed by git commands that are remembered for `by`'],
  subscriptions: [1000, 'URIs that one connection is subscribed to'],
  listItems: [200, 'Items in one reply of `list` or `changes`, unless `limit` says otherwise'],
  resourcesPerPage: [200, 'Resources in one page of `resources/list`'],
  resourceBytes: [16 * MiB, 'One resource'],
  resourceTtlMs: [5 * SECOND, 'Time that a client may cache a resource that a subscription covers'],
} as const satisfies LimitTable;

export const limits = valuesOf(limitTable);

/** A limit that the user has set in the environment. */
export function limitFromEnvironment(name: 'SCOPEFS_MAX_FILES' | 'SCOPEFS_MAX_WATCHES'): number | undefined {
  const text = process.env[name];
  if (!text) return undefined;
  if (/^\d+$/.test(text)) return Number(text);
  throw new ScopeError('invalid_request', `${name} is "${text}". Ask the user to set it to a whole number.`);
}

import { ScopeError } from '../../base/errors.ts';
import type { Context } from '../context.ts';
import type { Change } from '../listings.ts';
import { lookUp } from '../revisions.ts';
import type { Target } from './plan.ts';

/** The changes as they are when a commit is reverted. */
export function reversed(changes: readonly Change[]): Change[] {
  const opposite: Record<string, string> = { A: 'D', D: 'A' };
  return changes.map(({ path, status, oldId, newId, oldMode, newMode }) => ({
    path,
    status: opposite[status] ?? status,
    oldId: newId,
    newId: oldId,
    oldMode: newMode,
    newMode: oldMode,
  }));
}

/**
 * The paths that git may write when it merges some changes into the commit `ours`. Git follows renames, so a change to
 * a file that `ours` lacks may land in any file that `ours` has gained since one of `bases`.
 */
export async function mergeTargets(
  context: Context,
  changes: readonly Change[],
  ours: string,
  bases: () => Promise<string[]>,
): Promise<Target[]> {
  const { scope } = context;
  const found = await lookUp(
    context,
    changes.map(({ path }) => `${ours}:${path}`),
  );
  const made = new Set(changes.map(({ path, newId }) => `${newId} ${path}`));
  const targets: Target[] = [];
  const missing = new Set<string>();
  for (const [index, change] of changes.entries()) {
    const id = found[index]?.id;
    targets.push(change);
    if (change.status === 'A' || id === change.oldId || made.has(`${change.oldId} ${change.path}`)) continue;
    // With the file gone on one side and changed on the other, its content would follow it to a new name.
    if (scope.refusal(change.path) && (id === undefined) !== (change.status === 'D')) {
      throw new ScopeError(
        'permission_denied',
        'A path that this client may not read was changed on one side, and moved or removed on the other. Ask the user to run this.',
      );
    }
    if (id === undefined) missing.add(change.path);
  }
  for (const base of missing.size > 0 ? await bases() : [])
    targets.push(...(await renamedFrom(context, missing, base, ours)));
  return targets;
}

async function renamedFrom(context: Context, sources: Set<string>, base: string, ours: string): Promise<Target[]> {
  const args = ['diff-tree', '-r', '-z', '--name-status', '--find-renames', '-l0', '--diff-filter=R', base, ours];
  const records = await context.git.records(args);
  return records.flatMap((path, at) => (at % 3 === 2 && sources.has(records[at - 1]!) ? { path } : []));
}

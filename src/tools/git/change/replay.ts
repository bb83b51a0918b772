import { permissionDenied } from '../../../base/errors.ts';
import { parentOf } from '../../../base/relative-paths.ts';
import type { Context } from '../context.ts';
import type { GitChange } from '../listings.ts';
import { exactly } from '../pathspecs.ts';
import { fatal, lookUp } from '../revisions.ts';
import type { Target } from './plan.ts';

/** The changes as they are when a commit is reverted. */
export function reversed(changes: readonly GitChange[]): GitChange[] {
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
  changes: readonly GitChange[],
  ours: string,
  bases: () => Promise<string[]>,
): Promise<Target[]> {
  const { scope } = context;
  const found = await lookUp(
    context,
    changes.map(({ path }) => `${ours}:${path}`),
  );
  const made = new Set(changes.map(({ path, newId }) => `${newId} ${path}`));
  const foreseen = new Set(changes.map(({ path, oldId }) => `${oldId} ${path}`));
  const added = new Map<string, number>();
  for (const { path, status } of changes)
    added.set(path, (added.get(path) ?? 0) + Number(status === 'A') - Number(status === 'D'));
  await refuseSettingAside(context, changes, ours);
  const created = new Set(changes.filter(({ status }) => status === 'A').map(({ path }) => path));
  const targets: Target[] = [];
  const missing = new Set<string>();
  for (const [index, change] of changes.entries()) {
    const id = found[index]?.id;
    if (change.status !== 'D' || id !== undefined || created.has(change.path)) targets.push(change);
    // A change may build on an earlier one, but only if they start from what `ours` has: a revert builds on its commit too.
    const startsAtOurs = id === undefined ? added.get(change.path)! > 0 : foreseen.has(`${id} ${change.path}`);
    if (change.status === 'A' || id === change.oldId || (startsAtOurs && made.has(`${change.oldId} ${change.path}`)))
      continue;
    // With the file gone on one side and changed on the other, its content would follow it to a new name.
    if (scope.refusal(change.path) && (id === undefined) !== (change.status === 'D')) {
      throw permissionDenied(
        'A path that this client may not read was changed on one side, and moved or removed on the other. Ask the user to run this.',
      );
    }
    if (id === undefined) missing.add(change.path);
  }
  const deleted = new Set(changes.filter(({ status }) => status === 'D').map(({ path }) => path));
  for (const base of missing.size > 0 ? await bases() : []) {
    for (const [from, path] of await renamesOf(context, missing, base, ours)) {
      // Of a file renamed on both sides, git writes the merged content under both new names.
      if (deleted.has(from) && [path, ...created].some((name) => scope.refusal(name))) {
        throw permissionDenied(
          'A file may have been moved on both sides, once to a path that this client may not read. Ask the user to run this.',
        );
      }
      targets.push({ path });
    }
  }
  return targets;
}

/** Where the two sides have different types at one path, git keeps the file as `PATH~SIDE`, which no rule may cover. */
async function refuseSettingAside({ git, scope }: Context, changes: readonly GitChange[], ours: string): Promise<void> {
  const types = new Map<string, Set<string>>();
  for (const change of changes.filter(({ status }) => status !== 'D')) {
    for (let path = change.path, mode = change.newMode; path !== ''; path = parentOf(path), mode = '040000')
      types.set(path, (types.get(path) ?? new Set<string>()).add(mode.slice(0, 2)));
  }
  const exposed = [...types.keys()].filter((path) => scope.refusal(path) && !scope.refusal(`${path}~HEAD`));
  if (exposed.length === 0) return;
  for (const record of await git.records(['ls-tree', '-t', '-z', ours, '--', ...exposed.map(exactly)]))
    types.get(record.slice(record.indexOf('\t') + 1))?.add(record.slice(0, 2));
  if (exposed.some((path) => types.get(path)!.size > 1)) {
    throw permissionDenied(
      'A path that this client may not read is a file on one side, and a folder or a link on the other. Ask the user to run this.',
    );
  }
}

/** What `stash apply` and `--no-commit` merge into: the index, with what is staged. */
export async function indexTree({ git }: Context): Promise<string> {
  const { code, stdout } = await git.run(['write-tree']);
  // Git's own message names the paths.
  if (code !== 0) throw fatal('The index has conflicts or is locked. See status.');
  return stdout.trim();
}

async function renamesOf(
  context: Context,
  sources: Set<string>,
  base: string,
  ours: string,
): Promise<[from: string, to: string][]> {
  const args = ['diff-tree', '-r', '-z', '--name-status', '--find-renames', '-l0', '--diff-filter=R', base, ours];
  const records = await context.git.records(args);
  return records.flatMap((path, at) =>
    at % 3 === 2 && sources.has(records[at - 1]!) ? [[records[at - 1]!, path] as [string, string]] : [],
  );
}

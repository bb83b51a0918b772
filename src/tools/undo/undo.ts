import { notSupported, permissionDenied, ScopeError } from '../../base/errors.ts';
import { ancestorsOf, NestedPaths } from '../../base/nested-paths.ts';
import { andMore, plural } from '../../base/text.ts';
import type { Replaceable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import type { TreeJudge } from '../../guard/tree-judge.ts';
import { orAcrossDevices } from '../../journal/across-devices.ts';
import type { TrashStep } from '../../journal/arrange.ts';
import {
  changesUndoneBy,
  findChange,
  forgetChange,
  listChanges,
  oldFilesOf,
  pathsOf,
  undoneAmong,
  type PastChange,
} from '../../journal/history.ts';
import { ChangedSince, rewind, setAsideOnlyCopies } from '../../journal/rewind.ts';
import { Transaction, type ChangeContext, type Step } from '../../journal/transaction.ts';
import type { GitUndo } from '../git/undo.ts';

export interface Undone {
  files: { path: string; action: 'restored' | 'removed' }[];
  /** Undoing this one makes the changes again. There is none if nothing differed. */
  undoId?: string;
  notes: string[];
}

const partialNote =
  'A run was cut short, so only the files that git did not have are restored. What it did to committed files, and any new files, are still there: see `git status`.';

/**
 * Takes back some changes, given newest first, as one change: all or nothing, and within the guard's scope of today.
 * Git's part is checked before any file is touched. A dry run makes every check, asks nothing and writes nothing.
 */
export async function undoChanges(
  context: ChangeContext,
  changes: readonly PastChange[],
  dryRun: boolean,
): Promise<Undone> {
  if (changes.length === 0) return { files: [], notes: [] };
  const targets = recordedTargets(context.guard, changes);
  requireWhole(context, changes, dryRun);
  const git = changes.some((change) => change.attachment !== undefined)
    ? await (await import('../git/undo.ts')).prepareGitUndo(changes, context, dryRun)
    : undefined;
  const undone = await undoFiles(context, changes, { targets, dryRun, attachment: git?.reverse, git });
  if (git && !dryRun) await restoreGit(context, git, undone.undoId);
  const isPartial = changes.some(({ after, tool }) => !after && tool === 'execute');
  return { ...undone, notes: [...undone.notes, ...(git?.notes ?? []), ...(isPartial ? [partialNote] : [])] };
}

/** By their real paths. */
function recordedTargets(guard: Guard, changes: readonly PastChange[]): Map<string, Replaceable> {
  const { policy } = guard;
  const paths = [...new Set(changes.flatMap(pathsOf))];
  // The denial of a path would name it.
  if (
    paths.some((real) => policy.visibilityOf(real) === 'hidden' && policy.refusal('read', real)?.kind !== 'unreadable')
  ) {
    throw permissionDenied(
      `${changes.length > 1 ? 'One of these changes' : 'This change'} touched paths that are no longer in scope. The user can take it back with \`scopefs undo\`.`,
    );
  }
  return new Map(paths.map((real) => [real, guard.replaceable(real)]));
}

function requireWhole({ confirm }: ChangeContext, changes: readonly PastChange[], dryRun: boolean): void {
  for (const change of changes) {
    const subject = changes.length > 1 ? `The change ${change.id}` : 'This change';
    if (!change.undoable)
      throw notSupported(
        `${subject} was too large to journal, and cannot be undone. Restore it from a backup.${onlyLater(changes, change)}`,
      );
    // For a git command, one question covers the files and the refs.
    if (!change.after && !dryRun && change.attachment === undefined)
      confirm(
        `${subject} (${change.summary}) was cut short, so later edits cannot be told from it. Overwrite its files with their old content?`,
        'The user can run `scopefs undo ID --yes`.',
      );
  }
}

/** The way to take back the changes that came after one which stands in the way. */
function onlyLater(changes: readonly PastChange[], obstacle: PastChange): string {
  const next = changes[changes.indexOf(obstacle) - 1];
  return next ? ` To take back only what came after it, undo since ${next.id}.` : '';
}

interface FileUndo {
  targets: ReadonlyMap<string, Replaceable>;
  dryRun?: boolean;
  attachment?: unknown;
  git?: GitUndo;
}

function undoFiles(
  context: ChangeContext,
  changes: readonly PastChange[],
  { targets, dryRun, attachment, git }: FileUndo,
): Promise<Undone> {
  const { guard } = context;
  const { summary: oldest } = changes.at(-1)!;
  const summary =
    changes.length > 1 ? `undo ${plural(changes.length, 'change')}, the first: ${oldest}` : `undo ${oldest}`;
  const checked = (real: string): Replaceable => targets.get(real) ?? guard.replaceable(real);
  const newFolders = changes
    .flatMap(({ folders }) => folders)
    .flatMap((folder) => guard.probe((silent) => silent.replaceable(folder)) ?? []);
  return orAcrossDevices((byCopy) =>
    Transaction[dryRun ? 'unrecorded' : 'run'](context, [...targets.values(), ...newFolders], async (transaction) => {
      const { judge, notes, pace } = transaction;
      const net = await rewind(context, changes, { targets, byCopy }, pace).catch((error: unknown) =>
        Promise.reject(error instanceof ChangedSince ? conflictAt(error, changes, context) : error),
      );
      const steps: Step[] = [];
      for (const step of net.steps) steps.push(await judged(step, checked, judge, pace));
      const files = actionsOf(net.steps);
      const { kept, replaced } = net.onlyCopies;
      const mayBeOnlyCopy = ([first, ...rest]: string[]): string =>
        `${guard.show(first!)}${andMore(rest.length)} may be the only copy of a file that has been deleted or emptied since`;
      if (kept.length > 0) notes.push(`${mayBeOnlyCopy(kept)}, and is left in place.`);
      const apart = unlinkedBy(net.steps);
      if (apart.length > 0)
        notes.push(
          `${guard.show(apart[0]!.path)}${andMore(apart.length - 1)} had a hard link, and is now a file of its own.`,
        );
      if (net.copies.length > 0)
        notes.push(
          `These changes span disks, so a copy takes the place of ${guard.show(net.copies[0]!)}${andMore(net.copies.length - 1)}. A program that has one open must open it again.`,
        );
      if (dryRun) return { files, notes };
      if (replaced.length > 0)
        context.confirm(`${mayBeOnlyCopy(replaced)}. Replace it?`, 'The user can run `scopefs undo ID --yes`.');
      const emptied = net.emptied.flatMap((folder) => guard.probe((silent) => silent.creatable(folder)) ?? []);
      const undoes = changes.map(({ id }) => id).join(' ');
      const saved = await setAsideOnlyCopies(context, changes, steps, pace);
      if (saved.folders.length > 0)
        notes.push(
          `What this undo took away may hold the only copy of something, such as an ignored file that the run changed. It is saved in ${saved.folders.join(' and ')}.`,
        );
      const change = { summary, steps, atOnce: { byCopy, route: net.route }, emptied, attachment, undoes };
      const undoId = await transaction.commit({ ...change, mayMake: git?.mayMake }).catch(async (error: unknown) => {
        await saved.discard();
        throw error;
      });
      if (steps.length > 0 && undoId === undefined)
        notes.push('This undo was too large to journal, so it cannot be redone.');
      return { files, notes, undoId };
    }),
  );
}

/** The steps that replace a file with several names. Names that come back together are linked again. */
function unlinkedBy(steps: readonly TrashStep[]): TrashStep[] {
  const names = new Map<string, number>();
  for (const { sharedInode } of steps.flatMap(({ after }) => after))
    if (sharedInode) names.set(sharedInode, (names.get(sharedInode) ?? 0) + 1);
  return steps.filter(
    ({ before: [old], after: [top], from }) =>
      !from && old && top?.sharedInode && names.get(top.sharedInode)! < Math.max(2, old.hardLinks ?? 0),
  );
}

async function judged(
  { path, from: source, ...step }: TrashStep,
  checked: (real: string) => Replaceable,
  judge: TreeJudge,
  pace: Transaction['pace'],
): Promise<Step> {
  const [target, from] = [checked(path), source === undefined ? undefined : checked(source)];
  for (const entry of step.before) {
    judge.requireOrConfirm(target, entry);
    await pace();
  }
  for (const entry of step.after) {
    // What moved with its protection, unasked, moves back so too.
    if (from && judge.staysProtected(from, target, entry)) continue;
    if (from) judge.requireOrConfirm(from, entry);
    judge.requireOrConfirm(target, entry);
    await pace();
  }
  return { ...step, target, from };
}

function actionsOf(all: readonly TrashStep[]): Undone['files'] {
  const sources = new Set(all.map(({ from }) => from));
  // A file that is written and then moves is named at its new place.
  const steps = all.filter(
    ({ path, from, before }) =>
      from !== undefined || before.length === 0 || ![path, ...ancestorsOf(path)].some((each) => sources.has(each)),
  );
  const filled = new Set(steps.map((step) => step.path));
  return steps.flatMap(({ path, from, after }): Undone['files'] => [
    ...(from === undefined || filled.has(from) ? [] : [{ path: from, action: 'removed' as const }]),
    { path, action: after.length > 0 ? 'restored' : 'removed' },
  ]);
}

/** If git cannot do its part, the files become again what they were, and the undo leaves no record. */
async function restoreGit(context: ChangeContext, git: GitUndo, undoId: string | undefined): Promise<void> {
  try {
    await git.restore();
  } catch (error) {
    if (undoId === undefined) throw error;
    const { journal, guard } = context;
    try {
      await git.rollBack();
      const made = [findChange(journal, undoId)];
      // The user has agreed to these very paths.
      const steady = { ...context, signal: undefined, confirm: () => {} };
      const { undoId: redoId } = await undoFiles(steady, made, { targets: recordedTargets(guard, made), git });
      for (const id of redoId === undefined ? [undoId] : [undoId, redoId]) forgetChange(journal, id);
    } catch {
      throw new ScopeError(
        'conflict',
        `The files were restored (undo_id: ${undoId}), but git could not do all of its part. Check \`git status\`, and tell the user.`,
      );
    }
    throw new ScopeError('conflict', `Git could not do its part, so nothing was done. ${(error as Error).message}`);
  }
}

/** For one change, names the same client's last change of the path, if there is one: it is what to undo first. */
function conflictAt(
  { real, change }: ChangedSince,
  changes: readonly PastChange[],
  { journal, guard }: ChangeContext,
): ScopeError {
  if (change.failed)
    return new ScopeError(
      'conflict',
      'That change failed and was rolled back, so nothing was done. Read its files, and edit back whatever is left of it.',
    );
  const place = new NestedPaths([real]);
  const since = [...listChanges(journal, Date.parse(change.time) - 1)].filter(
    (other) => other.id > change.id && !other.failed,
  );
  const undone = undoneAmong(since);
  // A later change and its undo cancel out.
  const later = since.find(
    (other) =>
      other.identity === change.identity &&
      !changes.some(({ id }) => id === other.id) &&
      !undone.has(other.id) &&
      !changesUndoneBy(other).some((id) => id > change.id) &&
      pathsOf(other).some((each) => place.overlapping(each) !== undefined),
  );
  const next = undone.has(change.id)
    ? `It looks undone already, by ${undone.get(change.id)}.`
    : later
      ? `Undo the later ${later.tool} first: ${later.id}. Or take back all of your changes from this one on, with \`since\`.`
      : `Read it, and edit it back if you need to.${onlyLater(changes, change)}`;
  const when = changes.length > 1 ? `was changed by someone else after ${change.id}` : 'has changed since';
  // Nobody has seen what a program or git wrote over, so it cannot be edited back.
  const copies =
    change.method === 'external' && !undone.has(change.id) && oldFilesOf(change).size > 0
      ? ` The user can get copies of the old files with \`scopefs undo ${change.id} --save\`.`
      : '';
  return new ScopeError('conflict', `${guard.show(real)} ${when}, so nothing was done. ${next}${copies}`, {
    path: real,
  });
}

import { notSupported, permissionDenied, ScopeError, systemCode } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import type { Replaceable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import { matchesRecord, type LiveEntry, type Tree } from '../../journal/entry.ts';
import { listChanges, pathsOf, withContent, type ChangeHeading, type PastChange } from '../../journal/history.ts';
import { moveSteps, orAcrossDevices } from '../../journal/move-steps.ts';
import { Transaction, type ChangeContext, type Step } from '../../journal/transaction.ts';

export interface Undone {
  files: { path: string; action: 'restored' | 'removed' }[];
  /** Undoing this one makes the change again. */
  undoId?: string;
  notes: string[];
}

interface Undoing extends ChangeContext {
  change: PastChange;
  transaction: Transaction;
  /** By their real paths. */
  targets: ReadonlyMap<string, Replaceable>;
  byCopy: boolean;
}

/** Takes a change back, within the guard's scope of today. If git made it, git's part is checked before any file is touched. */
export async function undoChange(context: ChangeContext, change: PastChange, dryRun: boolean): Promise<Undone> {
  const targets = recordedTargets(context.guard, change);
  const git =
    change.attachment === undefined
      ? undefined
      : await (await import('../git/undo.ts')).prepareGitUndo(change.attachment, context, dryRun);
  const undone = await orAcrossDevices((byCopy) =>
    Transaction[dryRun ? 'unrecorded' : 'run'](context, [...targets.values()], (transaction) =>
      reverse({ ...context, change: { ...change, attachment: git?.reverse }, transaction, targets, byCopy }, dryRun),
    ),
  );
  const undoId = git && !dryRun ? await git.restore(`undo ${change.summary}`, undone.undoId) : undone.undoId;
  return { ...undone, undoId, notes: [...undone.notes, ...(git?.notes ?? [])] };
}

function recordedTargets(guard: Guard, change: PastChange): Undoing['targets'] {
  const { policy } = guard;
  const paths = pathsOf(change);
  // The denial of a path would name it.
  if (
    paths.some((real) => policy.visibilityOf(real) === 'hidden' && policy.refusal('read', real)?.kind !== 'unreadable')
  ) {
    throw permissionDenied(
      'This change touched paths that are no longer in scope. The user can take it back with `scopefs undo`.',
    );
  }
  return new Map(paths.map((real) => [real, guard.replaceable(real)]));
}

async function reverse(undoing: Undoing, dryRun: boolean): Promise<Undone> {
  const { change, transaction, guard } = undoing;
  const summary = `undo ${change.summary}`;
  if (!change.undoable)
    throw notSupported('This change was too large to journal, and cannot be undone. Restore it from a backup.');
  if (!change.after)
    undoing.confirm(
      `This change (${change.summary}) was cut short, so later edits cannot be told from it. Overwrite its files with their old content?`,
      'The user can run `scopefs undo ID --yes`.',
    );

  const steps: Step[] = [];
  const vacated = new Set<string>();
  for (const index of [...change.steps.keys()].toReversed()) {
    for (const step of await reverseStep(undoing, index, vacated)) {
      steps.push(step);
      if (step.from) vacated.add(step.from.real);
      if (step.after.length === 0) vacated.add(step.target.real);
    }
  }

  const actions = new Map<string, Undone['files'][number]['action']>();
  for (const { target, from, after } of steps) {
    if (from) actions.set(from.real, 'removed');
    actions.set(target.real, after.length > 0 ? 'restored' : 'removed');
  }
  const files = [...actions].map(([path, action]) => ({ path, action }));
  return {
    files,
    notes: transaction.notes,
    undoId: await transaction.commit({
      summary,
      steps: dryRun ? [] : steps,
      emptied: change.folders.flatMap((folder) => guard.probe((silent) => silent.creatable(folder)) ?? []),
      attachment: change.attachment,
      undoes: change.id,
    }),
  };
}

/** `vacated` are the paths that the steps before this one empty, though the disk does not show it yet. */
async function reverseStep(undoing: Undoing, index: number, vacated: ReadonlySet<string>): Promise<Step[]> {
  const { change, transaction, targets, byCopy } = undoing;
  const { judge, pace } = transaction;
  const { path, from, tailAt } = change.steps[index]!;
  const recordedAfter = change.after?.[index];
  const changedSince = (real: string): ScopeError => conflictAt(real, undoing);

  const old = withContent(change, change.before[index]!);
  // Git leaves many of the paths that it might have changed as they were.
  if (change.method === 'external' && recordedAfter && isSameRecord(old, recordedAfter)) return [];
  const [here, there] = [targets.get(path)!, from === undefined ? undefined : targets.get(from)];
  const admit = (entry: LiveEntry): void => {
    // What moved with its protection, unasked, moves back so too.
    if (there && judge.staysProtected(here, there, entry)) return;
    judge.requireOrConfirm(here, entry);
    if (there) judge.requireOrConfirm(there, entry);
  };
  const current = vacated.has(path)
    ? []
    : await transaction
        .scan(here, admit)
        .catch((error: unknown) => Promise.reject(systemCode(error) === 'ENOTDIR' ? changedSince(path) : error));
  if (tailAt !== undefined) {
    const [file] = current;
    const tail =
      file && file.size >= tailAt && transaction.canAppendTo(here, file)
        ? [transaction.tailOf(here, file, tailAt)]
        : [];
    if (!(await matchesRecord(tail, recordedAfter!, pace))) throw changedSince(path);
    return [{ target: here, before: tail, after: old, tailAt }];
  }
  if (recordedAfter && !(await matchesRecord(current, recordedAfter, pace))) throw changedSince(path);
  for (const entry of old) judge.requireOrConfirm(here, entry);
  // A file that comes back over another is new to a build tool; one that was deleted is as it was.
  const restored =
    current.length === 0
      ? await transaction.relinked(here, old)
      : old.map((entry) => ({ ...entry, modifiedMs: undefined }));
  // The record of a file that was changed in place has no attributes, since the file kept them.
  if (change.steps[index]!.inPlace) restored[0]!.readXattrs = current[0]?.readXattrs;
  if (!there) return current.length + old.length === 0 ? [] : [{ target: here, before: current, after: restored }];

  if (!vacated.has(there.real) && !transaction.isSameEntry(there, here) && there.stat()) throw changedSince(there.real);
  const back = await moveSteps({ from: here, target: there, before: [], after: current }, byCopy, pace);
  if (old.length === 0) return back;
  return byCopy
    ? [back[0]!, { target: here, before: current, after: restored }]
    : [...back, { target: here, before: [], after: restored }];
}

/** Names the same client's last change of the path, if there is one: it is what to undo first. */
function conflictAt(real: string, { change, journal, guard }: Undoing): ScopeError {
  const touches = (other: ChangeHeading): boolean =>
    pathsOf(other).some((each) => isWithin(each, real) || isWithin(real, each));
  // A later change and its undo cancel out.
  const undone = new Set<string>();
  const later = [...listChanges(journal, Date.parse(change.time) - 1)].find((other) => {
    if (other.id <= change.id || other.identity !== change.identity || undone.has(other.id)) return false;
    if (other.undoes !== undefined && other.undoes > change.id) undone.add(other.undoes);
    return !undone.has(other.undoes ?? '') && touches(other);
  });
  const next = !later
    ? 'Read it, and edit it back if you need to.'
    : later.undoes === change.id
      ? `It looks undone already, by ${later.id}.`
      : `Undo the later ${later.tool} first: ${later.id}.`;
  return new ScopeError('conflict', `${guard.show(real)} has changed since, so nothing was done. ${next}`, {
    path: real,
  });
}

function isSameRecord(one: Tree, other: Tree): boolean {
  const essence = (tree: Tree): string =>
    JSON.stringify(tree.map(({ path, type, mode, hash, target }) => [path, type, mode, hash, target]));
  return essence(one) === essence(other);
}

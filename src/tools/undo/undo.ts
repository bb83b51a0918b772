import { ScopeError, systemCode, type Confirm } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import type { Pace } from '../../base/scheduling.ts';
import type { Guard, Writable } from '../../guard/guard.ts';
import { TreeJudge } from '../../guard/tree-judge.ts';
import { matchesRecord, type LiveEntry, type Tree } from '../../journal/entry.ts';
import { listChanges, pathsOf, withContent, type ChangeHeading, type PastChange } from '../../journal/history.ts';
import { moveSteps, orAcrossDevices } from '../../journal/move-steps.ts';
import { isSameEntry, scanTree } from '../../journal/scan.ts';
import { transact, type Step, type TransactionContext } from '../../journal/transaction.ts';
import type { Environment } from '../../system/environment.ts';
import { changePaths, missingParents, type ChangeContext, type ScopedCommit } from '../edit/context.ts';

export interface Undone {
  files: { path: string; action: 'restored' | 'removed' }[];
  /** Undoing this one makes the change again. */
  undoId?: string;
}

/** How the reverse of a change is judged and worded. */
interface Undoing {
  change: PastChange;
  dryRun: boolean;
  confirm: Confirm;
  show(real: string): string;
  /** Absent for a person at a shell, whom no scope binds. */
  scope?: { guard: Guard; judge: TreeJudge };
}

/** Takes a change back for the client that made it, within that client's scope of today. */
export function undoAsClient(context: ChangeContext, change: PastChange, dryRun: boolean): Promise<Undone> {
  const { guard, confirm } = context;
  const [first, ...others] = recordedTargets(guard, change);
  if (!first) return Promise.resolve({ files: [] });
  return orAcrossDevices((byCopy) =>
    changePaths(context, [first, ...others], (commit, pace) => {
      const scope = { guard, judge: new TreeJudge(guard) };
      return reverse({ change, dryRun, confirm, show: (real) => guard.show(real), scope }, byCopy, commit, pace);
    }),
  );
}

export function undoAsUser(context: TransactionContext, change: PastChange, dryRun: boolean): Promise<Undone> {
  return orAcrossDevices((byCopy) =>
    transact(context, pathsOf(change), (commit, pace) => {
      const withParents: ScopedCommit = (reversal) =>
        commit({
          ...reversal,
          folders: missingParents(reversal.steps.filter((step) => step.after.length > 0).map((step) => step.path)),
        });
      return reverse({ change, dryRun, confirm: context.confirm, show: (real) => real }, byCopy, withParents, pace);
    }),
  );
}

function recordedTargets(guard: Guard, change: PastChange): Writable[] {
  const paths = pathsOf(change);
  // The denial of a path would name it.
  if (
    paths.some(
      (real) =>
        guard.policy.visibilityOf(real) === 'hidden' && guard.policy.refusal('read', real)?.kind !== 'unreadable',
    )
  ) {
    throw new ScopeError(
      'permission_denied',
      'This change touched paths that are no longer in scope. The user can take it back with `scopefs undo`.',
    );
  }
  return paths.map((real) => guard.recorded(real));
}

async function reverse(undoing: Undoing, byCopy: boolean, commit: ScopedCommit, pace: Pace): Promise<Undone> {
  const { change, scope } = undoing;
  const summary = `undo ${change.summary}`;
  if (!change.undoable)
    throw new ScopeError(
      'operation_not_supported',
      'This change was too large to journal, and cannot be undone. Restore it from a backup.',
    );
  if (!change.after)
    undoing.confirm(
      `This change (${change.summary}) was cut short, so later edits cannot be told from it. Overwrite its files with their old content?`,
      'The user can run `scopefs undo ID --yes`.',
    );

  const steps: Step[] = [];
  const vacated = new Set<string>();
  for (const index of [...change.steps.keys()].toReversed()) {
    for (const step of await reverseStep(undoing, index, vacated, byCopy, pace)) {
      steps.push(step);
      if (step.from !== undefined) vacated.add(step.from);
      if (step.after.length === 0) vacated.add(step.path);
    }
  }
  scope?.judge.confirmProtected(summary, undoing.confirm);

  const actions = new Map<string, Undone['files'][number]['action']>();
  for (const { path, from, after } of steps) {
    if (from !== undefined) actions.set(from, 'removed');
    actions.set(path, after.length > 0 ? 'restored' : 'removed');
  }
  const files = [...actions].map(([path, action]) => ({ path, action }));
  return {
    files,
    undoId: await commit({
      summary,
      steps: undoing.dryRun ? [] : steps,
      emptied: change.folders,
      attachment: change.attachment,
    }),
  };
}

/** `vacated` are the paths that the steps before this one empty, though the disk does not show it yet. */
async function reverseStep(
  { change, scope, show }: Undoing,
  index: number,
  vacated: ReadonlySet<string>,
  byCopy: boolean,
  pace: Pace,
): Promise<Step[]> {
  const { path, from } = change.steps[index]!;
  const recordedAfter = change.after?.[index];
  const changedSince = (real: string): ScopeError => conflictAt(real, change, show);

  const old = withContent(change, change.before[index]!);
  // Git leaves many of the paths that it might have changed as they were.
  if (change.method === 'external' && recordedAfter && isSameRecord(old, recordedAfter)) return [];
  const [here, there] = [path, from].map((real) => (real === undefined ? undefined : scope?.guard.recorded(real)));
  const judgeHere = (entry: LiveEntry): void => scope?.judge.requireOrConfirm(here!, entry);
  const judge = (entry: LiveEntry): void => {
    // What moved with its protection, unasked, moves back so too.
    if (there && scope!.judge.staysProtected(here!, there, entry)) return;
    judgeHere(entry);
    if (there) scope!.judge.requireOrConfirm(there, entry);
  };
  const current = vacated.has(path)
    ? []
    : await scanTree(path, pace, judge).catch((error: unknown) =>
        Promise.reject(systemCode(error) === 'ENOTDIR' ? changedSince(path) : error),
      );
  if (recordedAfter && !(await matchesRecord(current, recordedAfter, pace))) throw changedSince(path);
  old.forEach(judgeHere);
  // A file that comes back over another is new to a build tool; one that was deleted is as it was.
  const restored = current.length === 0 ? old : old.map((entry) => ({ ...entry, modifiedMs: undefined }));
  if (from === undefined) return current.length + old.length === 0 ? [] : [{ path, before: current, after: restored }];

  if (!vacated.has(from) && !isSameEntry(from, path) && (await scanTree(from, pace)).length > 0)
    throw changedSince(from);
  const back = await moveSteps({ from: path, path: from, before: [], after: current }, byCopy, pace);
  if (old.length === 0) return back;
  return byCopy ? [back[0]!, { path, before: current, after: old }] : [...back, { path, before: [], after: old }];
}

/** Names the same client's last change of the path, if there is one: it is what to undo first. */
function conflictAt(real: string, change: PastChange, show: Undoing['show']): ScopeError {
  const touches = (other: ChangeHeading): boolean =>
    pathsOf(other).some((each) => isWithin(each, real) || isWithin(real, each));
  const later = [...listChanges(Date.parse(change.time) - 1)].find(
    (other) => other.id > change.id && other.identity === change.identity && touches(other),
  );
  const next = !later
    ? 'Read it, and edit it back if you need to.'
    : later.summary === `undo ${change.summary}`
      ? `It looks undone already, by ${later.id}.`
      : `Undo the later ${later.tool} first: ${later.id}.`;
  return new ScopeError('conflict', `${show(real)} has changed since, so nothing was done. ${next}`, { path: real });
}

function isSameRecord(one: Tree, other: Tree): boolean {
  const essence = (tree: Tree): string =>
    JSON.stringify(tree.map(({ path, type, mode, hash, target }) => [path, type, mode, hash, target]));
  return essence(one) === essence(other);
}

/** Undoes a change's files and, if git made it, its index entries. Git's part is checked before any file is touched. */
export async function undoWithGit(
  change: PastChange,
  context: { guard?: Guard; environment: Environment; dryRun: boolean },
  undoFiles: (change: PastChange) => Promise<Undone>,
): Promise<Undone & { notes: string[] }> {
  const git =
    change.attachment === undefined
      ? undefined
      : await (await import('../git/undo.ts')).prepareGitUndo(change.attachment, context);
  const undone = await undoFiles({ ...change, attachment: git?.reverse });
  if (!context.dryRun) await git?.restoreIndex();
  return { ...undone, notes: git?.notes ?? [] };
}

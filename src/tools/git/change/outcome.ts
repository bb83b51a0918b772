import path from 'node:path';
import { lazy } from '../../../base/lazy.ts';
import { ScopeError, unlessFailing } from '../../../base/errors.ts';
import { limits } from '../../../base/limits.ts';
import { childOf, isWithin } from '../../../base/paths.ts';
import { pacer } from '../../../base/scheduling.ts';
import { formatBytes } from '../../../base/text.ts';
import type { Checkpoint, FileChange, Original } from '../../../journal/checkpoint.ts';
import { bytesOf, type LiveEntry } from '../../../journal/entry.ts';
import { scanTree } from '../../../journal/scan.ts';
import { applyModes, reversedModes, type ModeChanges } from '../../../repo/folder-modes.ts';
import { applyMarks, reversedMarks, type MarkChanges } from '../../../repo/marks.ts';
import { emptyObject } from '../../../repo/objects.ts';
import { repositoryAt } from '../../../repo/repository.ts';
import {
  blobsLeft,
  checkOutEntries,
  commitsLeft,
  packObjects,
  restoreSnapshot,
  tipsOf,
} from '../../../repo/restore.ts';
import {
  differingPaths,
  idOfEntry,
  isEmptyDelta,
  entriesOf,
  liveDifference,
  noLiveSnapshot,
  pathOfEntry,
  readLiveSnapshot,
  withExtras,
  type Delta,
  type LiveSnapshot,
  type Snapshot,
} from '../../../repo/snapshot.ts';
import { withScratchFolder } from '../../../system/git-files.ts';
import type { Context } from '../context.ts';
import { diffChanges, pathsOf, type GitChange } from '../listings.ts';
import type { GitAttachment } from '../undo/attachment.ts';
import { coveredBy, type AtRisk } from './at-risk.ts';
import { closedFlags, splitEntries } from './collateral.ts';
import { movedByPatterns } from './cone.ts';
import { recordApart } from './hook-work.ts';
import { CommandJudge } from './judge.ts';
import { withinStayingFolders, withRenames } from './narrowing.ts';
import { ownPartOf, type Run } from './own-work.ts';
import type { Plan, Target } from './plan.ts';
import { writeRefusal } from './write-refusal.ts';

export interface Start extends Run {
  before: LiveSnapshot;
  checkpoint: Checkpoint;
  risk: AtRisk;
  hasHooks: boolean;
  /** Uncommitted files that a hook may change, but that could not be copied. */
  uncopied: ReadonlySet<string>;
  changedModes(): ModeChanges;
  changedMarks(): MarkChanges;
  /** Why a hook was not let run. The command is then taken back. */
  refusal?: unknown;
}

/** What a command has done. */
export interface Outcome {
  delta: Delta;
  after?: LiveSnapshot;
  /** The paths whose file or entry has changed. */
  paths: string[];
  undoId?: string;
  /** Whether hooks or programs may have run, and written to git's output. */
  ranHooks: boolean;
}

/** Compares the repository with the checkpoint. What may stand is journalled; otherwise all is put back, and this throws. */
export async function settleOutcome(planned: Context, plan: Plan, start: Start): Promise<Outcome> {
  const context = { ...planned, git: planned.git.steady() };
  const { git, scope, caller, notes } = context;
  const { before, checkpoint, risk, trusted, hasHooks } = start;
  const after = context.before && (await readLiveSnapshot(git, context.before.parts));
  // Git chooses the name under which it keeps a new work tree's own files.
  const made = plan.elsewhere && repositoryAt(plan.elsewhere.scope.top)?.gitDirectory;
  const extras = plan.extras && { ...plan.extras, trees: [...plan.extras.trees, ...(made ? [made] : [])] };
  const whole = liveDifference(before, withExtras(after ?? noLiveSnapshot(), extras));
  const delta = await ownPartOf(context, plan, start, whole);
  const entries = changedEntries(delta);
  const targets = [...(plan.checkout ?? []), ...(plan.stored ?? [])].map((target) => target.path);
  const [isNamed, isRemoved] = [new Set([...targets, ...(plan.entries ?? [])]), coveredBy(plan.removes ?? [])];
  const isUnforeseen = (each: string): boolean => !isNamed.has(each) && !isRemoved(each);
  const unforeseen = entries.filter(isUnforeseen);
  const committing = committedChanges(context, delta);
  // Where a commit names its paths, a hook stages into an index that lasts only for that commit.
  const hooked = hasHooks ? ((await committing) ?? []) : [];
  const added = hooked.filter((each) => isUnforeseen(each.path));

  const flagged = closedFlags(scope, delta, entries);
  const isCopied = coveredBy([...risk.places, ...risk.bystanders]);
  const moved = movedByPatterns(context, plan, delta).filter((each) => !isCopied(each));
  const old = hasHooks && unforeseen.length + added.length > 0 ? entriesOf(before) : delta.before.entries;
  const tracked = new Set(hasHooks ? old.filter((entry) => /^H 1[02]/.test(entry)).map(pathOfEntry) : []);
  const isUnknown = (each: string): boolean => start.uncopied.has(each);
  const restaged = [...(plan.checkout ? [] : unforeseen), ...pathsOf(added)].filter(
    (each) => tracked.has(each) && !isCopied(each) && !isUnknown(each),
  );
  const uncopied = [
    ...(plan.checkout ? unforeseen.filter((each) => !isCopied(each) && !isUnknown(each)) : []),
    ...moved,
    ...restaged,
  ];

  return withOriginals(context, uncopied, old, async (originals) => {
    const changes = await checkpoint.compare(originals);
    const { written, collateral, others } = await sortChanges(
      context,
      changes,
      { bystanders: [...risk.bystanders, ...moved], trusted, hooked, flagged },
      after,
      // Staging alone rewrites no file.
      (plan.checkout ?? plan.removes) ? entries : [],
    );
    const folder = plan.folder ?? caller.guard.silent.executable(context.cwd);
    const place = {
      version: 2,
      top: plan.folder?.real ?? scope.top,
      cwd: plan.movesBranch ? scope.top : folder.real,
      extras: extras && { ...extras, trees: extras.trees.filter((tree) => isReached(tree, delta)) },
    } as const;
    let pack: string | undefined;
    const marks = keepMarks(start.changedMarks(), changes);
    const modes = start.changedModes();
    const apart = hasHooks ? others.filter((each) => !writeRefusal(scope, { path: scope.relative(each.path) })) : [];
    let mayBeRedone = true;
    try {
      if (start.refusal) throw start.refusal;
      const surprises = [...targetsOf(unforeseen, delta), ...added, ...sweptAway(context, written, risk)];
      // Trust in the hooks stands in for the confirmation of a guarded file, but widens no rights.
      const judged = surprises.filter((each) => !trusted || writeRefusal(scope, each)?.kind !== 'unwritable');
      new CommandJudge(context).allowStored(judged, { unreadable: false }).settle();
      confirmConflicts(context, delta);
      // An undo would not make the checks that follow.
      mayBeRedone = false;
      await plan.verify?.(delta);
      pack = plan.unrecorded ? '' : await packLeft(context, plan, delta, after);
      if (pack === undefined) {
        caller.confirm(
          `\`${context.invocation.toString()}\` drops history that cannot be kept for undo (over ${formatBytes(limits.keptObjectBytes)}), so a gc may take it for good. Let it?`,
          'The user can run the command themselves.',
        );
      }
    } catch (error) {
      const [oldModes, oldMarks] = [reversedModes([modes]), reversedMarks([marks])];
      const back = { before: delta.after, after: delta.before };
      const kept =
        mayBeRedone && !isEmptyDelta(delta) ? await packLeft(context, { args: [] }, back, before) : undefined;
      const id = await checkpoint.putBack(
        [...written, ...collateral].flatMap(withinStayingFolders),
        kept === undefined ? undefined : { ...place, delta: back, pack: kept },
      );
      await restoreSnapshot(git, folder, delta);
      applyMarks(oldMarks);
      applyModes(oldModes);
      const apartId = await recordApart(context, checkpoint, apart);
      if (hasHooks && error instanceof ScopeError && error.code === 'permission_denied')
        error.message += ' A hook may have staged it.';
      if (apartId && error instanceof ScopeError)
        error.message += ` Files changed while its hooks ran. To take that back, undo ${apartId}.`;
      if (id && error instanceof ScopeError)
        error.message += ` Git's work was put back. If the user changed the same things meanwhile, they can have them back with \`scopefs undo ${id}\`.`;
      await checkpoint.record([]);
      if (!checkpoint.isUndoable) context.steps.push({});
      throw error;
    }
    await checkpoint.putBack(collateral);
    const { picked: flags, rest: own } = splitEntries(delta, flagged);
    if (flagged.size > 0) await restoreSnapshot(git, folder, flags);
    applyMarks(
      reversedMarks([
        Object.fromEntries(collateral.flatMap(({ path: real }) => (marks[real] ? [[real, marks[real]]] : []))),
      ]),
    );
    if (collateral.length > 0)
      notes.push('Git also rewrote files that this client may not change. They were put back.');

    const hooks = hasHooks ? { undoId: await recordApart(context, checkpoint, apart) } : undefined;
    const committed = (await committing)?.map((each) => each.path);
    const attachment: GitAttachment = { ...place, delta: own, pack: pack ?? '', modes, marks, committed, hooks };
    const isEmpty = plan.unrecorded || (written.length === 0 && isEmptyDelta(own));
    const undoId = await checkpoint.record(
      withRenames(scope, plan, written).flatMap(withinStayingFolders),
      isEmpty ? undefined : attachment,
    );
    if (!isEmpty) context.steps.push({ undoId });
    else if (!plan.unrecorded) applyModes(reversedModes([modes]));
    const ranHooks = trusted || git.hooks().isUsers;
    const files = plan.elsewhere ? [] : written.map((change) => scope.relative(change.path));
    return { delta, after, paths: [...new Set([...entries, ...files])].toSorted(), undoId, ranHooks };
  });
}

/** Undo takes all that is in such a tree for the command's work, but git may have failed before it got there. */
function isReached(tree: string, { before, after }: Delta): boolean {
  return Object.keys({ ...before.files, ...after.files }).some((file) => isWithin(file, tree));
}

/** What git has only made anew gets its marks back now, since no undo would restore it. Gives the rest. */
function keepMarks(all: MarkChanges, changes: readonly FileChange[]): MarkChanges {
  const changed = new Set(changes.map((change) => change.path));
  const [kept, rest]: [MarkChanges, MarkChanges] = [{}, {}];
  for (const [real, sides] of Object.entries(all)) (sides[1] && !changed.has(real) ? kept : rest)[real] = sides;
  applyMarks(reversedMarks([kept]));
  return rest;
}

/** A commit leaves the index as it is, so the delta does not name its files. */
async function committedChanges(context: Context, { before, after }: Delta): Promise<GitChange[] | undefined> {
  const { git, invocation } = context;
  if (invocation.name !== 'commit' || !after.headId || after.headId === before.headId) return undefined;
  const sides = [before.headId ?? emptyObject(git, 'tree'), after.headId];
  return diffChanges(context, sides).catch(() => undefined);
}

/** A flag alone, such as "assume unchanged", is no change of a path's entry. */
function changedEntries({ before, after }: Delta): string[] {
  const untagged = ({ entries }: Snapshot): string[] => entries.map((entry) => entry.slice(2));
  return Array.from(differingPaths(untagged(before), untagged(after)), (raw) => pathOfEntry(`\t${raw}`));
}

function targetsOf(paths: readonly string[], { after }: Delta): { path: string; newMode?: string }[] {
  const modes = new Map(paths.length > 0 ? after.entries.map((entry) => [pathOfEntry(entry), entry.slice(2, 8)]) : []);
  return paths.map((each) => ({ path: each, newMode: modes.get(each) }));
}

/** The files of the folders outside the plan that git has replaced. */
function sweptAway({ scope }: Context, written: readonly FileChange[], { bystanders }: AtRisk): Target[] {
  const unplanned = new Set(bystanders.map((place) => scope.absolute(place)));
  return written
    .filter((change) => unplanned.has(change.path) && change.after[0]?.type !== 'directory')
    .flatMap((change) =>
      change.before
        .filter((entry) => entry.path !== '')
        .map((entry) => ({ path: `${scope.relative(change.path)}/${entry.path}` })),
    );
}

/** Protection yields to a committed version. A file with conflict markers is none, and the client could not mend it. */
function confirmConflicts({ scope, caller, invocation }: Context, { after }: Delta): void {
  const unmerged = new Set(after.entries.filter((entry) => /^m/i.test(entry)).map(pathOfEntry));
  const secrets = [...unmerged].filter((each) => scope.isSecret(each));
  if (secrets.length === 0) return;
  caller.confirm(
    `\`${invocation.toString()}\` leaves a conflict in ${scope.list(secrets)} in ${scope.top}. That is protected, so you would have to resolve it. Let it?`,
    'The user can run the command themselves, or lift the protection with unprotect.',
  );
}

/** A file that was not copied was as the index had it, so git can write it out again. */
function withOriginals<Result>(
  { git, scope, caller, cwd }: Context,
  uncopied: readonly string[],
  old: readonly string[],
  use: (originals: Original[]) => Promise<Result>,
): Promise<Result> {
  const paths = new Set(uncopied.filter((each) => !scope.stat(`${each}/.git`)));
  if (paths.size === 0) return use([]);
  return withScratchFolder(async (scratch) => {
    const entries = old.filter((entry) => /^H 1[02]/.test(entry) && paths.has(pathOfEntry(entry)));
    await checkOutEntries(git, caller.guard.silent.executable(cwd), entries, scratch);
    const originals: Original[] = [];
    for (const each of paths) {
      const before = await scanTree(childOf(path.join(scratch, 'files'), each), pacer()).catch(() => []);
      originals.push({ path: scope.absolute(each), before });
    }
    return use(originals);
  });
}

/**
 * A person may save a file while git runs, so a bystander counts only if git can be shown to have written it: it has the
 * content of its entry, or its own under another mode or line ending, or it is gone and has no entry that belongs in the work tree.
 * `collateral` are those that the client may not change, and `others` are not shown to be git's.
 */
async function sortChanges(
  { git, scope }: Context,
  changes: readonly FileChange[],
  {
    bystanders: places,
    trusted,
    hooked,
    flagged,
  }: { bystanders: readonly string[]; trusted: boolean; hooked: readonly GitChange[]; flagged: ReadonlySet<string> },
  now: LiveSnapshot | undefined,
  entries: readonly string[],
): Promise<Record<'written' | 'collateral' | 'others', FileChange[]>> {
  const bystanders = new Set(places.map((place) => scope.absolute(place)));
  const entriesByPath = lazy(() => new Map((now ? entriesOf(now) : []).map((entry) => [pathOfEntry(entry), entry])));
  const isRestaged = (place: string): boolean => entries.some((each) => each === place || each.startsWith(`${place}/`));
  const [written, collateral, others]: [FileChange[], FileChange[], FileChange[]] = [[], [], []];
  for (const change of changes) {
    const place = bystanders.has(change.path) ? scope.relative(change.path) : undefined;
    if (place === undefined || isRestaged(place)) written.push(change);
    else if (await isGitsWork(change, place))
      (flagged.has(place) || (writeRefusal(scope, { path: place }) && !trusted) ? collateral : written).push(change);
    else others.push(change);
  }
  return { written, collateral, others };

  async function isGitsWork({ before: [old], after: [top] }: FileChange, place: string): Promise<boolean> {
    if (top ? top.type !== 'file' || top.hash === old?.hash : old?.type === 'directory') return true;
    // A merge that fails stashes local changes and applies them again, which converts their line endings.
    if (old?.type === 'file' && top?.type === 'file' && differsInEndingsOnly(old, top)) return true;
    const entry = entriesByPath().get(place);
    if (!top) return entry === undefined || /^[Ss]/.test(entry);
    const ids = [entry && idOfEntry(entry), hooked.find((each) => each.path === place)?.newId].filter(Boolean);
    return ids.length > 0 && ids.includes((await git.run(['hash-object', '--', place])).stdout.trim());
  }
}

function differsInEndingsOnly(...sides: [LiveEntry, LiveEntry]): boolean {
  if (sides.some(({ size }) => size > limits.editedBytes)) return false;
  const [old, fresh] = sides.map((side) =>
    unlessFailing(() => bytesOf(side).toString('latin1').replaceAll('\r\n', '\n')),
  );
  return old !== undefined && old === fresh;
}

/** The objects that no ref leads to any more. */
async function packLeft(
  { git }: Context,
  plan: Plan,
  delta: Delta,
  after: LiveSnapshot | undefined,
): Promise<string | undefined> {
  if (!after) return '';
  // A switch replaces only entries that are as HEAD has them.
  const [commits, blobs] = await Promise.all([
    commitsLeft(git, delta),
    plan.sparesChanges ? [] : blobsLeft(git, delta),
  ]);
  const old = new Set(plan.keepsHistory ? tipsOf(delta.before) : []);
  return packObjects(git, [...commits.filter((id) => !old.has(id)), ...blobs, ...(plan.keeps ?? [])], tipsOf(after));
}

import path from 'node:path';
import { unlessFailing, type Confirm } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { pacer, type Pace } from '../base/scheduling.ts';
import { formatBytes } from '../base/text.ts';
import { Folder } from '../system/descriptor.ts';
import { Flusher } from '../system/flusher.ts';
import { ensureFolder } from '../system/mutations.ts';
import { platform } from '../system/platform.ts';
import { realPath } from '../system/real-path.ts';
import { requireRemovable } from '../system/removable.ts';
import { umaskAt } from '../system/xattrs.ts';
import { sizeOf, type Tree } from './entry.ts';
import { activeChanges, isOwnName } from './history.ts';
import { applyRewrite, openUnchanged, rewritesOf } from './in-place.ts';
import type { Journal } from './journal.ts';
import type { Claimant } from './lock.ts';
import { pruneNowAndThen } from './prune.ts';
import type { RecordWriter } from './record.ts';
import { archive, replacesFile, settle } from './recovery.ts';
import { letRest, noteOwnWrites } from './rest.ts';
import { Stager } from './stage.ts';
import { applyStep, identityOf, requireOldFileUnchanged, stepPathsOf } from './steps.ts';

/** A step whose paths have been checked, by their real paths. */
export interface RealStep {
  path: string;
  before: Tree;
  after: Tree;
  from?: string;
  inPlace?: boolean;
  tailAt?: number;
  via?: string;
}

interface CheckedChange {
  summary: string;
  steps: readonly RealStep[];
  /** Missing parents to create, the outermost first. */
  folders: readonly string[];
  attachment?: unknown;
  undoes?: string;
  /** Runs while the disk flushes, before anything is in place. It throws to stop the change. */
  lastCheck?: () => Promise<void>;
}

type Committer = Claimant & { umask: number; confirm: Confirm };

/** Releases the lock, and says what is not where it belongs. The outcome of the change stands, whatever happens here. */
export async function finish(journal: Journal, writer: RecordWriter, pace = pacer()): Promise<string | undefined> {
  const { record } = writer;
  unlessFailing(() => writer.close());
  const isTidy = record.done && (record.method === 'rename' || record.steps!.every((step) => step.inPlace));
  const isArchived = isTidy && unlessFailing(() => (archive(journal, record.id), true));
  const left = isArchived ? undefined : await settle(journal, record, pace, writer.begun);
  if (record.done) unlessFailing(() => pruneNowAndThen(journal, record.contents ?? 0));
  return left;
}

/** Whether the old content fits in the journal. If not, the user must agree to lose it. */
export function confirmIfTooLarge(oldBytes: number, summary: string, confirm: Confirm): boolean {
  if (oldBytes <= limits.journalChangeBytes) return true;
  confirm(
    `This change (${summary}) replaces over ${formatBytes(limits.journalChangeBytes)}, too much to keep for undo. Make it for good?`,
    'Change less at a time, or ask the user to run it with `scopefs call TOOL JSON --yes`.',
  );
  return false;
}

/** Recovery needs the new content of a file written in place. That of small files lets the history show a diff. */
function keepsNewContent({ after, from, inPlace }: RealStep): boolean {
  return inPlace === true || (from === undefined && after.length === 1 && after[0]!.size <= limits.hashedBytes);
}

/** A running program may destroy what is moved, and its checkpoint lacks what was ignored. Large trees have no hashes. */
function movesToKeep(steps: readonly RealStep[], journal: Journal): Set<RealStep> {
  let room = limits.journalChangeBytes;
  const moves = steps.filter(
    ({ path: real, from, via, after }) =>
      from !== undefined &&
      via === undefined &&
      ![real, from].some(isOwnName) &&
      after.every(({ type, content, hash }) => type !== 'file' || (content && hash)) &&
      (room -= sizeOf(after)) >= 0,
  );
  return new Set(moves.length > 0 && activeChanges(journal).some(({ tool }) => tool === 'execute') ? moves : []);
}

/** Whether a step only adds a copy of what is on the disk. While nothing is removed, no old content depends on it. */
function isNewCopy({ before, after, from }: RealStep): boolean {
  return before.length === 0 && from === undefined && after[0]?.stamp !== undefined;
}

/** Journals a change, stages it, and puts it in place. Gives notes on what it could not keep. */
export async function carryThrough(
  writer: RecordWriter,
  change: CheckedChange,
  context: Committer,
  pace: Pace,
): Promise<string[]> {
  const flusher = new Flusher();
  try {
    return await stageAndApply(writer, change, context, { flusher, pace });
  } finally {
    // A file is closed once it is flushed, and on Windows a rollback could not take away one that is still open.
    await flusher.done().catch(() => {});
  }
}

async function stageAndApply(
  writer: RecordWriter,
  { summary, steps: planned, folders, attachment, undoes, lastCheck }: CheckedChange,
  context: Committer,
  { flusher, pace }: { flusher: Flusher; pace: Pace },
): Promise<string[]> {
  const oldBytes = planned.reduce((sum, step) => sum + sizeOf(step.before), 0);
  for (const step of planned) requireRemovable(step.path, step.before);
  const undoable = confirmIfTooLarge(oldBytes, summary, context.confirm);
  // A tail cannot replace its file, and a route counts on the file that it has written.
  const isStored = ({ inPlace, tailAt, via }: RealStep): boolean =>
    undoable || (inPlace === true && (tailAt ?? via) !== undefined);
  const steps = planned.map((step) => (isStored(step) ? step : { ...step, inPlace: undefined }));
  const keptMoves = movesToKeep(undoes === undefined ? steps : [], context.journal);
  const keepsAfter = (step: RealStep): boolean => keepsNewContent(step) || keptMoves.has(step);
  const [first] = steps as [RealStep];
  const inOneRename = steps.length === 1 && first.before.length === 0;
  const recorded = steps.map(({ path: real, from, after, inPlace, tailAt, via }) => {
    return { path: real, from, removes: after.length === 0 || undefined, inPlace, tailAt, via };
  });
  writer.append({
    summary,
    steps: recorded,
    folders,
    method: inOneRename ? 'rename' : 'steps',
    undoable,
    attachment,
    undoes,
    contents: steps
      .filter(isStored)
      .reduce((sum, step) => sum + sizeOf(step.before) + (keepsAfter(step) ? sizeOf(step.after) : 0), 0),
  });

  const places = stepPathsOf(writer.record);
  const stager = new Stager(flusher, pace);
  const sparesCopies = platform.flushesWholeDrive && steps.every((step) => step.after.length > 0);
  const needsFlush = (step: RealStep): boolean => !(sparesCopies && isNewCopy(step));
  const before: Tree[] = [];
  const after: Tree[] = [];
  for (const folder of folders) ensureFolder(folder, 0o777 & ~umaskAt(folder, context.umask));
  for (const [index, step] of steps.entries()) {
    // A file that stays keeps its attributes.
    const store = (tree: Tree): Promise<Tree> =>
      writer.store(step.inPlace ? [{ ...tree[0]!, readXattrs: undefined }] : tree, pace);
    before.push(isStored(step) ? await store(step.before) : step.before);
    const fresh = isStored(step) && keepsAfter(step) ? await store(step.after) : step.after;
    const isStaged = step.from === undefined && !step.inPlace;
    const { staged } = places[index]!;
    const built = isStaged ? await stager.stage(staged, fresh, needsFlush(step)) : fresh;
    if (isStaged && built[0] && (!inOneRename || step.via !== undefined)) Object.assign(built[0], identityOf(staged));
    after.push(built);
  }
  writer.append({ before, after });
  await flusher.flushOpen(writer.file);
  if (!inOneRename) await flusher.flush(new Folder(realPath(context.journal.activeFolder)));
  try {
    await letRest(context.journal, steps);
    await lastCheck?.();
  } finally {
    await flusher.done();
  }
  context.signal?.throwIfAborted();

  // From here the change is not cancelled: it ends sooner than it would roll back.
  const steady = pacer();
  const rewrites = rewritesOf(writer.record, writer.file);
  const touched = steps.some(needsFlush) ? [...folders] : [];
  for (const [index, step] of steps.entries()) {
    const [rewrite, { target, waiting }] = [rewrites[index], places[index]!];
    if (!rewrite) {
      await applyStep(places[index]!, step.before, step.after, steady);
      // On a route, a later step may move the folder that this one has changed.
      if (step.via !== undefined)
        for (const each of [target, waiting]) await flusher.flush(new Folder(path.dirname(each)));
      else if (needsFlush(step)) touched.push(target, waiting);
      continue;
    }
    const file = openUnchanged(rewrite, step.before[0]!);
    try {
      const extent = { start: step.tailAt ?? 0 };
      writer.begun.set(index, extent);
      await applyRewrite(file, rewrite, extent, steady);
      if (step.tailAt !== undefined) recorded[index]!.tailAt = extent.start;
    } finally {
      await flusher.flush(file);
    }
  }
  for (const parent of new Set(touched.map((each) => path.dirname(each)))) await flusher.flush(new Folder(parent));
  await flusher.done();
  for (const [index, step] of steps.entries()) {
    if (!step.inPlace) requireOldFileUnchanged(places[index]!, step.before);
    await steady();
  }

  // The disk itself shows that one rename was made, or one file written or replaced.
  if (inOneRename) writer.record.done = true;
  else writer.append({ done: true, ...(first.tailAt !== undefined && { steps: recorded }) });
  if (
    !inOneRename &&
    (steps.length > 1 || !(first.inPlace || (undoable && replacesFile(first, first.before, first.after))))
  )
    await flusher.flushOpen(writer.file);
  await flusher.done();
  noteOwnWrites(context.journal, steps);
  return stager.notes;
}

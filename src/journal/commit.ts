import path from 'node:path';
import { toScopeError, type Confirm } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { pacer, type Pace } from '../base/scheduling.ts';
import { formatBytes } from '../base/text.ts';
import { Folder } from '../system/descriptor.ts';
import { Flusher } from '../system/flusher.ts';
import { ensureFolder, requireRemovable } from '../system/mutations.ts';
import { realPath } from '../system/real-path.ts';
import { sizeOf, type Tree } from './entry.ts';
import type { Journal } from './journal.ts';
import type { Claimant } from './lock.ts';
import { pruneNowAndThen } from './prune.ts';
import type { RecordWriter } from './record.ts';
import { archive, settle } from './recovery.ts';
import { stageTree } from './stage.ts';
import { applyStep, replacesInOneRename, stepPathsOf } from './steps.ts';

/** A step whose paths have been checked, by their real paths. */
export interface RealStep {
  path: string;
  before: Tree;
  after: Tree;
  from?: string;
}

interface CheckedChange {
  summary: string;
  steps: readonly RealStep[];
  /** Missing parents to create, the outermost first. */
  folders: readonly string[];
  attachment?: unknown;
}

/** Releases the lock. The outcome of the change stands, whether or not tidying up succeeds. */
export async function finish(journal: Journal, writer: RecordWriter): Promise<string | undefined> {
  const { record } = writer;
  writer.close();
  let left: string | undefined;
  try {
    if (record.done && record.method === 'rename') archive(journal, record.id);
    else left = await settle(journal, record);
    if (record.done) pruneNowAndThen(journal, record.contents ?? 0);
  } catch (error) {
    journal.runtime.warn(`Tidying up after a change failed, and will be tried again: ${toScopeError(error).message}`);
  }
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

/** The new content of small files is kept too, so that the history can show a diff. */
function isKeptForDiff({ after, from }: RealStep): boolean {
  return from === undefined && after.length === 1 && after[0]!.size <= limits.hashedBytes;
}

/** Journals a change, stages it, and renames it into place. */
export async function carryThrough(
  writer: RecordWriter,
  { summary, steps, folders, attachment }: CheckedChange,
  context: Claimant & { umask: number; confirm: Confirm },
  pace: Pace,
): Promise<void> {
  const oldBytes = steps.reduce((sum, step) => sum + sizeOf(step.before), 0);
  for (const step of steps) requireRemovable(step.path, step.before);
  const undoable = confirmIfTooLarge(oldBytes, summary, context.confirm);
  const inOneRename = steps.length === 1 && replacesInOneRename(steps[0]!.before, steps[0]!.after);
  writer.append({
    summary,
    steps: steps.map((step) => ({ path: step.path, from: step.from, removes: step.after.length === 0 || undefined })),
    folders,
    method: inOneRename ? 'rename' : 'steps',
    undoable,
    attachment,
    contents: undoable ? steps.filter(isKeptForDiff).reduce((sum, step) => sum + sizeOf(step.after), oldBytes) : 0,
  });

  const places = stepPathsOf(writer.record);
  const flusher = new Flusher();
  const before: Tree[] = [];
  const after: Tree[] = [];
  for (const folder of folders) ensureFolder(folder, 0o777 & ~context.umask);
  for (const [index, step] of steps.entries()) {
    before.push(undoable ? await writer.store(step.before, pace) : step.before);
    const planned = undoable && isKeptForDiff(step) ? await writer.store(step.after, pace) : step.after;
    after.push(step.from === undefined ? await stageTree(places[index]!.staged, planned, flusher, pace) : planned);
  }
  writer.append({ before, after });
  await flusher.flushOpen(writer.file);
  if (!inOneRename) await flusher.flush(new Folder(realPath(context.journal.activeFolder)));
  await flusher.done();
  context.signal?.throwIfAborted();

  // From here the change is not cancelled: it ends sooner than it would roll back.
  const steady = pacer();
  for (const [index, step] of steps.entries())
    await applyStep(places[index]!, step.before, step.after, !inOneRename, steady);
  const touched = [...folders, ...places.flatMap(({ target, waiting }) => [target, waiting])];
  for (const parent of new Set(touched.map((each) => path.dirname(each)))) await flusher.flush(new Folder(parent));
  await flusher.done();

  if (inOneRename) {
    // The disk itself shows that the one rename was made.
    writer.record.done = true;
    return;
  }
  writer.append({ done: true });
  await flusher.flushOpen(writer.file);
  await flusher.done();
}

import { openSync } from 'node:fs';
import path from 'node:path';
import { ScopeError, toScopeError, type Confirm } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { warn } from '../base/log.ts';
import { pacer, type Pace } from '../base/scheduling.ts';
import { formatBytes } from '../base/text.ts';
import { Folder } from '../system/descriptor.ts';
import { Flusher } from '../system/flusher.ts';
import { ensureFolder, removeEmptyFolders, requireRemovable } from '../system/mutations.ts';
import { sizeOf, type Tree } from './entry.ts';
import { lockPaths, type Author } from './lock.ts';
import { pruneNowAndThen } from './prune.ts';
import { activeFolder, type RecordWriter } from './record.ts';
import { archive, settle } from './recovery.ts';
import { stageTree } from './stage.ts';
import { applyStep, replacesInOneRename, stepPathsOf } from './steps.ts';

/** Replaces what is at a real path. With `from`, `after` is the tree there, and it moves. */
export interface Step {
  path: string;
  before: Tree;
  after: Tree;
  from?: string;
}

export interface PlannedChange {
  /** For the history. */
  summary: string;
  steps: readonly Step[];
  /** Missing parents to create, the outermost first. */
  folders: readonly string[];
  /** Folders to remove afterwards, if they are then empty. */
  emptied?: readonly string[];
  /** What git needs to undo its part. */
  attachment?: unknown;
}

export interface TransactionContext {
  author: Author;
  tool: string;
  umask: number;
  confirm: Confirm;
  signal?: AbortSignal;
}

/** Makes a change, all or nothing. Gives its undo id, unless it is empty or too large to journal. */
export type Commit = (change: PlannedChange) => Promise<string | undefined>;

/** Runs `body` with real paths locked. It reads what is there, and may commit one change. */
export async function transact<Result>(
  context: TransactionContext,
  locks: readonly string[],
  body: (commit: Commit, pace: Pace) => Promise<Result>,
): Promise<Result> {
  const writer = await lockPaths(context.author, context.tool, locks, context.signal);
  const pace = pacer(context.signal);
  let emptied: readonly string[] = [];
  let result: Result;
  try {
    result = await body(async (change) => {
      if (change.steps.length === 0) return undefined;
      await commit(writer, change, context, pace);
      emptied = change.emptied ?? [];
      return writer.record.undoable ? writer.record.id : undefined;
    }, pace);
  } catch (error) {
    const left = await finish(writer);
    throw left
      ? new ScopeError('conflict', `The change failed, and was not rolled back whole. ${left}. Tell the user.`)
      : error;
  }
  await finish(writer);
  removeEmptyFolders(emptied);
  return result;
}

/** Releases the lock. The outcome of the change stands, whether or not tidying up succeeds. */
export async function finish(writer: RecordWriter): Promise<string | undefined> {
  const { record } = writer;
  writer.close();
  let left: string | undefined;
  try {
    if (record.done && record.method === 'rename') archive(record.id);
    else left = await settle(record);
    if (record.done) pruneNowAndThen(record.contents ?? 0);
  } catch (error) {
    warn(`Tidying up after a change failed, and will be tried again: ${toScopeError(error).message}`);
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
function isKeptForDiff({ after, from }: Step): boolean {
  return from === undefined && after.length === 1 && after[0]!.size <= limits.hashedBytes;
}

async function commit(
  writer: RecordWriter,
  { summary, steps, folders, attachment }: PlannedChange,
  context: TransactionContext,
  pace: Pace,
): Promise<void> {
  const oldBytes = steps.reduce((sum, step) => sum + sizeOf(step.before), 0);
  for (const step of steps) requireRemovable(step.path, step.before);
  const undoable = confirmIfTooLarge(oldBytes, summary, context.confirm);
  const inOneRename = steps.length === 1 && replacesInOneRename(steps[0]!.before, steps[0]!.after);
  writer.append({
    summary,
    steps: steps.map((step) => ({ path: step.path, from: step.from })),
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
  await flusher.flushOpen(writer.fd);
  if (!inOneRename) await flusher.flushFolder(openSync(activeFolder(), 'r'));
  await flusher.done();
  context.signal?.throwIfAborted();

  // From here the change is not cancelled: it ends sooner than it would roll back.
  const steady = pacer();
  for (const [index, step] of steps.entries())
    await applyStep(places[index]!, step.before, step.after, !inOneRename, steady);
  const touched = [...folders, ...places.flatMap(({ target, waiting }) => [target, waiting])];
  for (const parent of new Set(touched.map((each) => path.dirname(each))))
    await flusher.flushFolder(new Folder(parent).fd);
  await flusher.done();

  if (inOneRename) {
    // The disk itself shows that the one rename was made.
    writer.record.done = true;
    return;
  }
  writer.append({ done: true });
  await flusher.flushOpen(writer.fd);
  await flusher.done();
}

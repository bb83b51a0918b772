import { systemCode } from '../base/errors.ts';
import { pacer, type Pace } from '../base/scheduling.ts';
import { CheckedPath, type Replaceable } from '../guard/checked-path.ts';
import { Flusher } from '../system/flusher.ts';
import { confirmIfTooLarge, finish } from './commit.ts';
import { drain, sizeOf, type Tree } from './entry.ts';
import { lockPaths } from './lock.ts';
import { scanTree } from './scan.ts';
import type { ChangeContext } from './transaction.ts';

export interface ExternalChange {
  summary: string;
  /** What may be lost, existing or not. None lies below another. */
  targets: readonly Replaceable[];
  /** Any JSON. Undo hands it back to git. */
  attachment?: unknown;
  /** Takes its place once the change is made. */
  attachmentAfter?(): Promise<unknown>;
}

/** Journals some paths around a change that another program makes, so that it can be undone like our own. */
export async function journalAround<Result>(
  context: ChangeContext,
  change: ExternalChange,
  action: () => Promise<Result>,
): Promise<{ result: Result; undoId?: string }> {
  const { summary, attachment } = change;
  const paths = change.targets.map((target) => CheckedPath.require('replace', target));
  const writer = await lockPaths(context, paths);
  try {
    const pace = pacer(context.signal);
    const scanned = await scanEach(paths, pace);
    const oldBytes = scanned.reduce((sum, tree) => sum + sizeOf(tree), 0);
    const undoable = confirmIfTooLarge(oldBytes, summary, context.confirm);
    if (!undoable) return { result: await action() };

    writer.append({
      summary,
      steps: paths.map((path) => ({ path })),
      folders: [],
      method: 'external',
      undoable,
      attachment,
      contents: oldBytes,
    });
    const before: Tree[] = [];
    for (const tree of scanned) before.push(await writer.store(tree, pace));
    writer.append({ before });
    const flusher = new Flusher();
    await flusher.flushOpen(writer.file);
    await flusher.done();
    try {
      return { result: await action(), undoId: writer.record.id };
    } finally {
      // A program that failed or was cancelled may have changed some of the paths all the same.
      await recordAfter();
    }
  } finally {
    await finish(context.journal, writer);
  }

  async function recordAfter(): Promise<void> {
    const pace = pacer();
    try {
      const after = await scanEach(paths, pace);
      for (const entry of after.flat()) entry.hash = entry.content && (await drain(entry.content, pace));
      writer.append({ after, attachment: (await change.attachmentAfter?.()) ?? attachment, done: true });
    } catch {
      // The old content is safe. Without the state after, undo asks before it overwrites.
    }
  }
}

async function scanEach(paths: readonly string[], pace: Pace): Promise<Tree[]> {
  const trees: Tree[] = [];
  for (const path of paths) {
    // Git may put a file where a folder was.
    trees.push(
      await scanTree(path, pace).catch((error: unknown) =>
        systemCode(error) === 'ENOTDIR' ? [] : Promise.reject(error),
      ),
    );
    await pace();
  }
  return trees;
}

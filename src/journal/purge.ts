// Forgetting changes on the user's word. One that is under way is left alone.
import path from 'node:path';
import { invalidRequest } from '../base/errors.ts';
import { pacer } from '../base/scheduling.ts';
import { abridge } from '../base/text.ts';
import { exists, namesInFolder } from '../system/files.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { forgetChange, headingOf, isChangeId, recentChanges, type ChangeHeading } from './history.ts';
import type { Journal } from './journal.ts';
import { emptyTrash, isInTrash, trashedTrees, type TrashedTree } from './trash.ts';

export async function sizeOfJournal(journal: Journal): Promise<{ changes: number; journalBytes: number }> {
  const [ids, pace] = [namesInFolder(journal.historyFolder), pacer()];
  let journalBytes = trashedTrees(journal).reduce((sum, { bytes }) => sum + bytes, 0);
  for (const id of ids) {
    journalBytes += lstatOrNone(journal.historyFile(id))?.size ?? 0;
    await pace();
  }
  return { changes: ids.length, journalBytes };
}

/** A damaged record can be forgotten too. */
export async function purgeChange(journal: Journal, id: string): Promise<void> {
  if (!isChangeId(id) || !exists(journal.historyFile(id)))
    throw invalidRequest(`There is no change "${abridge(id, 40)}". List them with: scopefs history`);
  const heading = headingOf(journal.historyFile(id));
  const names = heading ? trashNamedBy(heading) : [];
  const trees = trashedTrees(journal).filter((tree) => tree.id === id || names.includes(path.basename(tree.real)));
  forgetChange(journal, id);
  await dropUnlessNeeded(journal, trees);
}

export async function purgeJournal(journal: Journal): Promise<void> {
  const [trees, pace] = [trashedTrees(journal), pacer()];
  for (const id of namesInFolder(journal.historyFolder)) {
    forgetChange(journal, id);
    await pace();
  }
  await dropUnlessNeeded(journal, trees);
}

/** A record names a tree before the tree gets there, so whichever needs one of these can be read by now. */
async function dropUnlessNeeded(journal: Journal, trees: readonly TrashedTree[]): Promise<void> {
  const needed = new Set(trees.length > 0 ? recentChanges(journal, 0).flatMap(trashNamedBy) : []);
  await emptyTrash(
    journal,
    trees.filter(({ real }) => !needed.has(path.basename(real))),
  );
}

function trashNamedBy({ steps }: ChangeHeading): string[] {
  return steps
    .flatMap((step) => [step.path, step.from ?? ''])
    .filter(isInTrash)
    .map((real) => path.basename(real));
}

// A patch may put a folder where it removes a file, or a file where it empties a folder. Each is one step, of a whole tree.
import { ScopeError } from '../../base/errors.ts';
import { ancestorsOf } from '../../base/nested-paths.ts';
import { childOf } from '../../base/paths.ts';
import type { Guard } from '../../guard/guard.ts';
import type { Step, Transaction } from '../../journal/transaction.ts';
import type { Slot } from './drafts.ts';

interface Planned {
  slot: Slot;
  step: Step;
}

/** Gives those steps, and the files that they do not cover. */
export async function splitKindChanges<File extends Planned>(
  guard: Guard,
  transaction: Transaction,
  files: readonly File[],
): Promise<{ trees: Step[]; rest: File[] }> {
  const byReal = new Map(files.map((file) => [file.slot.target.real, file]));
  const groups = new Map<File, File[]>(files.filter(({ slot }) => slot.isFolder).map((file) => [file, []]));
  for (const file of files.some(({ slot }) => !slot.old) ? files : []) {
    const above = ancestorsOf(file.slot.target.real).flatMap((real) => byReal.get(real) ?? []);
    const blocker = file.slot.draft && above.find(({ slot }) => slot.draft);
    if (blocker) throw inTheWay(guard, blocker.slot, file.slot.target.path);
    const top = above.at(-1);
    if (top) (groups.get(top) ?? groups.set(top, []).get(top)!).push(file);
  }
  const trees: Step[] = [];
  for (const [top, inner] of groups)
    trees.push(top.slot.isFolder ? await toFile(guard, transaction, top, inner) : toFolder(transaction, top, inner));
  const covered = new Set([...groups].flat(2));
  return { trees, rest: files.filter((file) => !covered.has(file)) };
}

async function toFile(
  guard: Guard,
  transaction: Transaction,
  { slot, step }: Planned,
  inner: Planned[],
): Promise<Step> {
  const { target } = slot;
  const removed = new Map(inner.map((file) => [file.slot.target.real, file.slot.old]));
  const scanned = await transaction.scan(target, (entry) => {
    transaction.judge.require('write', target, entry);
    if (entry.type !== 'directory' && !removed.get(childOf(target.real, entry.path)))
      throw inTheWay(guard, slot, childOf(target.path, entry.path));
  });
  // As the patch saw them, so that a write since then is a conflict.
  const before = scanned.map((entry) => ({
    ...(removed.get(childOf(target.real, entry.path)) ?? entry),
    path: entry.path,
  }));
  return { ...step, before };
}

function toFolder(transaction: Transaction, { step }: Planned, inner: Planned[]): Step {
  return {
    ...step,
    after: transaction.newFolder(
      step.target,
      inner.map((file) => file.step),
    ),
  };
}

function inTheWay(guard: Guard, { target }: Slot, inner: string): ScopeError {
  return new ScopeError(
    'already_exists',
    `After the patch, ${guard.show(target.path)} would be both a file and the folder of ${guard.show(inner)}. Make the patch delete or rename one of them.`,
  );
}

// A patch may put a folder where it removes a file, or a file where it empties a folder. Each is one step, of a whole tree.
import { ScopeError } from '../../base/errors.ts';
import { ancestorsOf } from '../../base/nested-paths.ts';
import { childOf } from '../../base/paths.ts';
import { looksLikeGitDirectory } from '../../guard/git-directory.ts';
import type { Guard } from '../../guard/guard.ts';
import { Draft, nodeOf, nodesIn, treeOf } from '../../journal/draft.ts';
import type { Step, Transaction } from '../../journal/transaction.ts';
import { foldForDenial } from '../../policy/names.ts';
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

function toFolder(transaction: Transaction, { slot: { target }, step }: Planned, inner: Planned[]): Step {
  const mode = 0o777 & ~transaction.umaskAt(target);
  const draft = new Draft(() => mode);
  draft.tops.set(target.real, undefined);
  for (const file of inner) draft.set(file.slot.target.real, nodeOf(file.step.after));
  const top = draft.get(target.real);
  for (const [, { entry, children }] of nodesIn(top)) {
    const names = new Set([...(children?.keys() ?? [])].map((name) => foldForDenial(name)));
    entry.isGitDirectory = looksLikeGitDirectory((name) => names.has(foldForDenial(name)));
  }
  const after = treeOf(top);
  for (const entry of after) transaction.judge.require('write', target, entry);
  return { ...step, after };
}

function inTheWay(guard: Guard, { target }: Slot, inner: string): ScopeError {
  return new ScopeError(
    'already_exists',
    `After the patch, ${guard.show(target.path)} would be both a file and the folder of ${guard.show(inner)}. Make the patch delete or rename one of them.`,
  );
}

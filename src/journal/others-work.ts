// What the journal shows to be the work of other changes, among the differences that a checkpoint has found.
import { unlessFailing } from '../base/errors.ts';
import { childOf } from '../base/paths.ts';
import { pacer } from '../base/scheduling.ts';
import { isSameTree, type FileChange } from './checkpoint.ts';
import { matchesRecord, type StoredEntry, type Tree } from './entry.ts';
import { changeIds, findChange } from './history.ts';
import type { Journal } from './journal.ts';
import { scanTree } from './scan.ts';

/**
 * Leaves out each change that the records since a time explain, from its old state to its new. Another run's is only a
 * guess, and explains none. `shared` are those of the rest in which such a record has a part.
 */
export async function withoutOthersWork(
  journal: Journal,
  changes: readonly FileChange[],
  sinceMs: number,
): Promise<{ own: FileChange[]; shared: FileChange[] }> {
  const [first, last] = [new Map<string, Tree<StoredEntry>>(), new Map<string, Tree<StoredEntry>>()];
  const appended = new Set<string>();
  const note = (top: string, before: Tree<StoredEntry>, after: Tree<StoredEntry>): void => {
    const [old, fresh] = [byPath(top, before), byPath(top, after)];
    for (const real of new Set([...old.keys(), ...fresh.keys()])) {
      if (!first.has(real)) first.set(real, old.get(real) ?? []);
      last.set(real, fresh.get(real) ?? []);
    }
  };
  for (const id of changes.length > 0 ? changeIds(journal, sinceMs).toReversed() : []) {
    const { steps = [], before, after, tool } = unlessFailing(() => findChange(journal, id)) ?? {};
    for (const [index, { path: real, from, tailAt }] of after && tool !== 'execute' ? steps.entries() : []) {
      // A move keeps no copy, so the checkpoint's is needed unless what was moved is still there.
      if (from !== undefined && (await isAt(real, after![index]!))) note(from, after![index]!, []);
      if (tailAt === undefined) note(real, before![index]!, after![index]!);
      else appended.add(real);
    }
  }
  const isTheirs = ({ path: top, before, after }: FileChange): boolean => {
    const [old, fresh] = [byPath(top, before), byPath(top, after)];
    return [...old.keys(), ...fresh.keys()].every(
      (real) =>
        first.has(real) &&
        isSameTree(first.get(real)!, old.get(real) ?? []) &&
        isSameTree(last.get(real)!, fresh.get(real) ?? []),
    );
  };
  if (first.size + appended.size === 0) return { own: [...changes], shared: [] };
  const own = changes.filter((change) => !isTheirs(change));
  const isShared = ({ path: top, before, after }: FileChange): boolean =>
    [...before, ...after].some(({ path: inner }) => last.has(childOf(top, inner)) || appended.has(childOf(top, inner)));
  return { own, shared: own.filter(isShared) };
}

async function isAt(real: string, tree: Tree<StoredEntry>): Promise<boolean> {
  // A large move has no hashes, so there is nothing to compare a scan with.
  if (tree.some(({ type, hash }) => type === 'file' && !hash)) return false;
  const pace = pacer();
  const found = await scanTree(real, pace).catch(() => []);
  return matchesRecord(found, tree, pace).catch(() => false);
}

/** Each entry as a tree of its own. */
function byPath(top: string, tree: Tree<StoredEntry>): Map<string, Tree<StoredEntry>> {
  return new Map(tree.map((entry) => [childOf(top, entry.path), [{ ...entry, path: '' }]]));
}

// A hook may rewrite any file, as a formatter does. Git has no copy of what is not committed, so the checkpoint takes one.
import { limits } from '../../../base/limits.ts';
import { parentOf } from '../../../base/relative-paths.ts';
import { Checkpoint, type FileChange } from '../../../journal/checkpoint.ts';
import { mayRead } from '../../../system/git-files.ts';
import type { Context } from '../context.ts';
import { pathsOf, statusEntries } from '../listings.ts';
import { coveredBy, uncommitted, type AtRisk } from './at-risk.ts';
import { writeRefusal } from './write-refusal.ts';

export interface Exposed {
  files: string[];
  /** The uncommitted files that are left out. The index does not tell what they held. */
  uncopied: Set<string>;
}

export const nothingExposed = (): Exposed => ({ files: [], uncopied: new Set() });

/** The uncommitted files that the client may write or has been `allowed` to commit, and that are not copied yet. */
export async function openToHooks(context: Context, risk: AtRisk, allowed: readonly string[]): Promise<Exposed> {
  const { git, scope, notes } = context;
  if (git.isBare || !context.before) return nothingExposed();
  const [tracked, all] = await Promise.all([
    uncommitted(context),
    statusEntries(context, ['--untracked-files=all', '--ignore-submodules=all']),
  ]);
  const isCopied = coveredBy([...risk.places, ...risk.bystanders]);
  const uncopied = new Set(pathsOf([...tracked, ...all]));
  const writable = [...uncopied].filter((path) => !writeRefusal(scope, { path }));
  const files = [...new Set([...allowed, ...writable])].flatMap((path) => {
    const stats = !isCopied(path) && scope.isPlainFolder(parentOf(path)) ? scope.stat(path) : undefined;
    return stats?.isSymbolicLink() || (stats?.isFile() && mayRead(scope.absolute(path)))
      ? { path, size: stats.size }
      : [];
  });
  // Half is left for what git itself writes.
  let room = limits.journalChangeBytes / 2;
  const sorted = files.toSorted((a, b) => a.size - b.size);
  const fitting = sorted.filter(({ size }) => (room -= size) >= 0);
  if (fitting.length < files.length)
    notes.push(
      `Too large to copy, so undo cannot take back what a hook does to ${scope.list(pathsOf(sorted.slice(fitting.length)))}.`,
    );
  for (const { path } of fitting) uncopied.delete(path);
  return { files: pathsOf(fitting), uncopied };
}

/** What a hook changed but did not stage cannot be told from what a person saved meanwhile. So it is a change of its own. */
export async function recordApart(
  { scope, caller, invocation, notes }: Context,
  checkpoint: Checkpoint,
  changes: readonly FileChange[],
): Promise<string | undefined> {
  if (changes.length === 0 || !checkpoint.isUndoable) return undefined;
  const summary = `files changed during ${invocation.toString()}`;
  const id = await Checkpoint.around({ ...caller, signal: undefined }, { summary, copied: [] }, (own) =>
    own.record(changes),
  );
  const names = scope.list(changes.map((change) => scope.relative(change.path)));
  notes.push(`A hook, or somebody else meanwhile, changed ${names}. To take that back, undo ${id}.`);
  return id;
}

/** For a command that has no record of its own, such as a push. */
export function keepingFiles<Result>(context: Context, files: string[], run: () => Promise<Result>): Promise<Result> {
  if (files.length === 0) return run();
  const { caller, scope, invocation } = context;
  const coverage = { summary: invocation.toString(), copied: files.map((file) => scope.absolute(file)) };
  return Checkpoint.around(caller, coverage, async (checkpoint) => {
    try {
      return await run();
    } finally {
      await recordApart(context, checkpoint, await checkpoint.compare());
      await checkpoint.record([]);
    }
  });
}

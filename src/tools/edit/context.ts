import path from 'node:path';
import { ScopeError, toScopeError } from '../../base/errors.ts';
import { childOf, componentsOf } from '../../base/paths.ts';
import type { Pace } from '../../base/scheduling.ts';
import { looksLikeGitDirectory } from '../../guard/git-directory.ts';
import type { Guard, Readable, Writable } from '../../guard/guard.ts';
import type { LiveEntry } from '../../journal/entry.ts';
import { transact, type PlannedChange, type TransactionContext } from '../../journal/transaction.ts';
import { gitDirectoryRule } from '../../policy/compile.ts';
import { foldForDenial } from '../../policy/names.ts';
import { lstatOrNone } from '../../system/real-path.ts';

/** A client's call to a changing tool. */
export interface ChangeContext extends TransactionContext {
  guard: Guard;
  /** Tells the change feed who is changing these paths. */
  announce<Result>(paths: readonly string[], change: () => Promise<Result>): Promise<Result>;
}

/** A commit that works out, and judges, the parents to create. */
export type ScopedCommit = (change: Omit<PlannedChange, 'folders'>) => Promise<string | undefined>;

const gitDirectoryParts = new Set(['head', 'objects', 'refs', 'commondir']);

/** A transaction on checked paths. The first is the one that a system error is said to be about. */
export function changePaths<Result>(
  context: ChangeContext,
  targets: readonly [Writable, ...Readable[]],
  body: (commit: ScopedCommit, pace: Pace) => Promise<Result>,
): Promise<Result> {
  const { guard } = context;
  const reals = targets.map((target) => target.real);
  return transact(context, reals.map(lockFor), (commit, pace) =>
    body((change) => {
      const created = change.steps.filter((step) => step.after.length > 0).map((step) => step.path);
      const folders = missingParents(created);
      for (const folder of [...folders, ...created]) refuseMissingRoot(guard, folder);
      for (const folder of folders) guard.creatable(folder);
      refuseNewGitDirectory(guard, [...folders, ...created]);
      const touched = change.steps.flatMap((step) => [step.path, ...(step.from === undefined ? [] : [step.from])]);
      return context.announce(touched, () => commit({ ...change, folders }));
    }, pace),
  ).catch((error: unknown) => {
    throw toScopeError(error, targets.length === 1 ? guard.show(targets[0].path) : 'One of the paths');
  });
}

/** Two changes could each add part of a git directory, so such a name locks its whole folder. */
function lockFor(real: string): string {
  const components = componentsOf(real);
  const part = components.findIndex((name) => gitDirectoryParts.has(foldForDenial(name)));
  return part === -1 ? real : path.join(...components.slice(0, part));
}

/** The outermost first. */
export function missingParents(reals: readonly string[]): string[] {
  const missing = new Set<string>();
  for (const real of reals) {
    for (let parent = path.dirname(real); !missing.has(parent) && !lstatOrNone(parent); parent = path.dirname(parent))
      missing.add(parent);
  }
  return [...missing].toSorted((a, b) => a.length - b.length);
}

/** Creating a root would put files on the disk below an empty mount point. */
function refuseMissingRoot({ policy }: Guard, real: string): void {
  if (policy.rootOf(real) && !policy.roots.some((root) => root.path === real)) return;
  throw new ScopeError(
    'file_not_found',
    'The root of this path is missing: is the drive plugged in? Ask the user to bring it back.',
  );
}

function refuseNewGitDirectory(guard: Guard, created: readonly string[]): void {
  const folded = new Set(created.map((each) => foldForDenial(each)));
  for (const real of created.filter((each) => gitDirectoryParts.has(foldForDenial(path.basename(each))))) {
    const sibling = (name: string): string => childOf(path.dirname(real), name);
    if (
      looksLikeGitDirectory(
        (name) => folded.has(foldForDenial(sibling(name))) || lstatOrNone(sibling(name)) !== undefined,
      )
    )
      throw guard.deny('write', real, gitDirectoryRule);
  }
}

/** The entry that takes a file's place, with the old one's mode and owner, or the umask's mode if it is new. */
export function replacementFile(
  old: LiveEntry | undefined,
  umask: number,
  content: () => Iterable<Buffer>,
  size: number,
): LiveEntry {
  return {
    path: '',
    type: 'file',
    mode: old?.mode ?? 0o666 & ~umask,
    uid: old?.uid,
    gid: old?.gid,
    needsOwner: true,
    size,
    content,
  };
}

/** Replacing a file goes by its folder's rights, so its own must be honoured here. Gives a note if it has other names. */
export function requireRewritable(shownPath: string, old: LiveEntry): string[] {
  if (old.type === 'directory') throw new ScopeError('invalid_request', `${shownPath} is a folder. Name a file in it.`);
  if (old.type === 'symlink')
    throw new ScopeError(
      'conflict',
      `${shownPath} is a loop of links, or has just become a link. Check it and try again.`,
    );
  if ((old.mode & 0o200) === 0)
    throw new ScopeError(
      'permission_denied',
      `${shownPath} is read-only: its mode has no write bit. Ask the user to change that.`,
    );
  return old.hardLinks! > 1
    ? [`${shownPath} had a hard link, which is now broken: the other name keeps the old content.`]
    : [];
}

export interface TreeChange {
  /** How many files, folders and links it covered. */
  entries: number;
  undoId?: string;
  notes?: string[];
}

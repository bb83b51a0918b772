import path from 'node:path';
import type { Git } from '../../repo/git.ts';
import type { Context } from './context.ts';

/** One path that differs between two states. */
export interface GitChange {
  path: string;
  /** Git's letter: A, D, M, T or U. */
  status: string;
  oldId: string;
  newId: string;
  oldMode: string;
  newMode: string;
}

/** Makes a diff name each path once, from the top, whatever the config says. */
export const rawFormat = ['--raw', '-z', '--no-abbrev', '--no-renames', '--no-relative', '--no-ext-diff'];

/** Makes `log` print nothing of a commit but what `--format` and `--raw` ask for. */
export const plainLog = ['--no-show-signature', '--no-notes', '--no-color', '--root'];

/** Makes `log` list every path that its commits change. */
export const logListing = [...plainLog, ...rawFormat, '--ignore-submodules=none'];

export function readRaw(records: readonly string[]): GitChange[] {
  const changes: GitChange[] = [];
  for (let at = 0; at < records.length; at++) {
    const [, oldMode = '', newMode = '', oldId = '', newId = '', status] =
      /:(\d{6}) (\d{6}) ([\da-f]+) ([\da-f]+) (\w)$/.exec(records[at]!) ?? [];
    if (status) changes.push({ path: records[++at]!, status, oldId, newId, oldMode, newMode });
  }
  return changes;
}

/** What differs between two commits or, with `--cached`, between one and the index. */
export async function diffChanges(
  { git, cwd }: Pick<Context, 'git' | 'cwd'>,
  args: readonly string[],
  pathspecs: readonly string[] = [],
): Promise<GitChange[]> {
  const command = ['diff', ...rawFormat, '--ignore-submodules=none', ...args, '--', ...pathspecs];
  return readRaw(await git.records(command, { cwd }));
}

/** What the commits that `git log` selects with these arguments change. */
export async function logChanges(
  { git, cwd }: Pick<Context, 'git' | 'cwd'>,
  args: readonly string[],
  pathspecs: readonly string[] = [],
  input?: string,
): Promise<GitChange[]> {
  const command = ['log', '--format=', ...logListing, ...args];
  return readRaw(await git.records([...command, '--', ...pathspecs], { cwd, input }));
}

/** The same, with what its merges change. `-m` would do that too, but may walk sides of a merge that git prunes. */
export async function prunedLogChanges(
  context: Pick<Context, 'git' | 'cwd'>,
  args: readonly string[],
  pathspecs: readonly string[],
  input?: string,
): Promise<GitChange[]> {
  const command = ['log', '--format=/%H %P', ...logListing, ...args, '--', ...pathspecs];
  const records = await context.git.records(command, { cwd: context.cwd, input });
  // No path starts with a slash.
  const merges = records.flatMap((record) => /^\/(\w+) \w+ \w/.exec(record)?.[1] ?? []);
  if (merges.length === 0) return readRaw(records);
  const merged = await logChanges(context, ['--no-walk', '-m', '--stdin'], pathspecs, `${merges.join('\n')}\n`);
  return [...readRaw(records), ...merged];
}

/** One path of `git status`. An untracked or ignored folder ends with `/`. */
export interface StatusEntry {
  path: string;
  /** The two letters of the short format. */
  staged: string;
  unstaged: string;
}

export async function statusEntries(
  { git, cwd }: Pick<Context, 'git' | 'cwd'>,
  flags: readonly string[],
  pathspecs: readonly string[] = [],
  config?: Record<string, string>,
): Promise<StatusEntry[]> {
  const records = await git.records(['status', '--porcelain', '-z', '--no-renames', ...flags, '--', ...pathspecs], {
    cwd,
    config,
  });
  return records.map((record) => ({ path: record.slice(3), staged: record[0]!, unstaged: record[1]! }));
}

/** The tracked paths that differ from HEAD, in the index or on the disk. */
export function dirtyEntries(context: Context, pathspecs: readonly string[] = []): Promise<StatusEntry[]> {
  return statusEntries(context, ['--untracked-files=no', '--ignore-submodules=dirty'], pathspecs);
}

export async function filesOf(
  { git }: Pick<Context, 'git'>,
  commit: string,
): Promise<Pick<GitChange, 'path' | 'newMode'>[]> {
  const records = await git.records(['ls-tree', '-r', '-z', '--full-tree', commit]);
  return records.map((record) => ({
    path: record.slice(record.indexOf('\t') + 1),
    newMode: record.slice(0, 6),
  }));
}

export function pathsOf(entries: readonly { path: string }[]): string[] {
  return [...new Set(entries.map((entry) => entry.path))];
}

/** The main work tree first. `head` is its commit, where it has one. */
export async function listWorkTrees(git: Git): Promise<{ folder: string; head?: string }[]> {
  // Before git 2.36 there is no -z, and a name with a line break in it is cut short.
  const end = git.version >= 36 ? '\0' : '\n';
  const listing = await git.text(['worktree', 'list', '--porcelain', ...(end === '\0' ? ['-z'] : [])]);
  return listing
    .split(end + end)
    .filter((entry) => entry.startsWith('worktree '))
    .map((entry) => {
      const [first, second = ''] = entry.split(end);
      return { folder: path.resolve(first!.slice('worktree '.length)), head: /^HEAD (?!0+$)(\w+)/.exec(second)?.[1] };
    });
}

import path from 'node:path';
import { invalidRequest, permissionDenied, type ScopeError } from '../../../base/errors.ts';
import { parentOf } from '../../../base/relative-paths.ts';
import { stagedPrefix } from '../../../policy/protection.ts';
import { unfinishedOperation } from '../../../repo/repository.ts';
import type { Context } from '../context.ts';
import { diffChanges, dirtyEntries, logChanges, pathsOf, statusEntries } from '../listings.ts';
import { checkPathspecs, exactly, excludingByGlob, narrowedTo, repositoryPath } from '../pathspecs.ts';
import { unquote } from '../quoting.ts';
import { fatal, findCommits, requireCommits } from '../revisions.ts';
import { filesAt, indexEntries, uncommitted } from './at-risk.ts';
import { CommandJudge, listOf, writeRefusal } from './judge.ts';
import type { Plan } from './plan.ts';

/** A path that is named must be writable. One that a folder or `-A` sweeps up is skipped if it is not. */
export async function add(context: Context): Promise<Plan> {
  const { invocation, scope, notes } = context;
  const pathspecs = invocation.allOperands;
  const named = checkPathspecs(context, pathspecs);
  const args = [...invocation.argv(), '--', ...pathspecs];
  if (pathspecs.length === 0 && !invocation.has('--all', '--update')) return { args };
  const isFile = (name: string): boolean =>
    scope.isPlainFolder(parentOf(name)) && scope.stat(name)?.isDirectory() === false;
  // A file that has replaced a folder takes that folder's entries with it, so they are listed too.
  if (named.length === pathspecs.length && named.length > 0 && named.every(isFile))
    return { args, entries: [...named, ...pathsOf(await indexEntries(context, pathspecs))] };

  const untracked = invocation.has('--update')
    ? ['--untracked-files=no']
    : ['--untracked-files=all', ...(invocation.has('--force') ? ['--ignored'] : [])];
  const state = await statusEntries(context, [...untracked, '--ignore-submodules=dirty'], pathspecs);
  const candidates = pathsOf(state.filter((entry) => entry.unstaged !== ' ')).map((name) => name.replace(/\/$/, ''));
  const skipped = candidates.filter(
    (name) => !named.includes(name) && (!scope.admitsOnDisk(name) || writeRefusal(scope, { path: name })),
  );
  for (const name of named) if (!scope.isPlainFolder(parentOf(name))) scope.guard.entry('write', scope.absolute(name));

  const readable = skipped.filter((name) => scope.admitsOnDisk(name));
  if (readable.length > 0) notes.push(`Not staged, for want of write access: ${listOf(scope, readable)}.`);
  if (readable.length < skipped.length) notes.push('Paths that this client may not read were not staged.');
  // Git takes a literal exclusion below an ignored folder for a path that was named, and fails.
  const exclusions = [
    ...[...readable, ...scope.hidden].flatMap(excludingByGlob),
    `:(top,glob,exclude)**/${stagedPrefix}*`,
  ];
  const left = new Set(skipped);
  const entries = candidates.filter((name) => !left.has(name));
  // Naming the files saves git a second walk. `--force` is for a tracked file in an ignored folder.
  const isSweep = pathspecs.every((typed) => typed === '.');
  const listed = narrowedTo(context, entries, []);
  const isExact = listed.length === entries.length && listed[0] === exactly(entries[0]!);
  if (isSweep && isExact && !entries.some((name) => scope.stat(name)?.isDirectory()))
    return { args: [...invocation.argv(), '--force', '--', ...listed], entries };
  return {
    args: [...invocation.argv(), '--pathspec-from-file=-', '--pathspec-file-nul'],
    options: { input: [...(pathspecs.length > 0 ? pathspecs : [':/']), ...exclusions].join('\0') },
    entries,
  };
}

export async function commit(context: Context): Promise<Plan> {
  const { invocation, git, scope } = context;
  const pathspecs = invocation.allOperands;
  checkPathspecs(context, pathspecs);
  if (!invocation.has('--message', '--no-edit', '--fixup') && !unfinishedOperation(git.repository))
    throw invalidRequest(
      'git would open an editor, and there is none. Pass -m MESSAGE, or --no-edit to keep the message.',
    );
  const fixup = invocation.value('--fixup');
  if (fixup !== undefined) await requireCommits(context, [fixup]);

  // Git reads the paths that are named straight from the disk: also through a link, or when told to assume no change.
  const named = pathspecs.length > 0 ? await uncommitted(context, pathspecs) : undefined;
  const changed =
    named ?? (await (invocation.has('--all') ? dirtyEntries(context) : diffChanges(context, ['--cached'])));
  const fromDisk = named ?? changed.filter((entry) => 'unstaged' in entry && entry.unstaged !== ' ');
  new CommandJudge(context).requireWritable(pathsOf(fromDisk).filter((name) => scope.refusal(name))).settle();
  for (const name of pathsOf(named ?? [])) if (!scope.isPlainFolder(parentOf(name))) throw behindLink(context, name);
  const amended = invocation.has('--amend') ? await findCommits(context, ['HEAD']) : [];
  return {
    args: [...invocation.argv(), '--', ...pathspecs],
    entries: pathsOf(changed),
    mentions: amended[0] ? pathsOf(await logChanges(context, ['--no-walk', '-m', amended[0]])) : [],
    movesBranch: invocation.has('--amend'),
  };
}

export async function rm(context: Context): Promise<Plan> {
  const { invocation, scope } = context;
  const pathspecs = invocation.allOperands;
  checkPathspecs(context, pathspecs);
  const args = [...invocation.argv(), '--', ...pathspecs];
  const entries = pathspecs.length > 0 ? pathsOf(await indexEntries(context, pathspecs)) : [];
  // Through a link, git would remove the file at the other end.
  for (const name of entries)
    if (!scope.isPlainFolder(parentOf(name)) && !invocation.has('--cached')) throw behindLink(context, name);
  if (invocation.has('--dry-run')) return { args, entries };
  return { args, entries, replacesEntries: true, removes: invocation.has('--cached') ? [] : entries };
}

function behindLink({ scope }: Context, name: string): ScopeError {
  const subject = scope.refusal(name) ? 'A path' : scope.show(name);
  return permissionDenied(`${subject} lies behind a link or in a git directory. Name its real path.`);
}

export async function mv(context: Context): Promise<Plan> {
  const { invocation, scope, caller } = context;
  const names = invocation.allOperands.map((typed) => repositoryPath(context, typed));
  const destination = names.pop();
  if (destination === undefined || names.length === 0) throw invalidRequest('Write: git mv SOURCE... DESTINATION');
  for (const name of [...names, destination]) scope.requireNamed(name);
  const intoFolder = scope.stat(destination)?.isDirectory();
  if (!intoFolder && invocation.allOperands.at(-1)!.endsWith('/') && !scope.stat(names[0]!)?.isDirectory())
    throw fatal(`destination directory does not exist: ${destination}`);
  const moves = names.map((from) => ({
    from,
    to: intoFolder ? path.posix.join(destination, path.posix.basename(from)) : destination,
  }));

  const entries: string[] = [];
  const verdict = new CommandJudge(context);
  for (const { from, to } of moves) {
    for (const name of [from, to]) {
      caller.guard.entry('write', scope.absolute(name));
      if (!scope.isPlainFolder(parentOf(name))) throw behindLink(context, name);
    }
    const tracked = pathsOf(await indexEntries(context, [`:(top,literal)${from}`]));
    const moved = (name: string): string => to + name.slice(from.length);
    const files = await filesAt(context, from);
    for (const name of files) {
      const isLink = scope.stat(name)?.isSymbolicLink();
      const refusal = writeRefusal(scope, { path: moved(name), newMode: isLink ? '120000' : undefined });
      if (refusal && !scope.refusal(name)) throw caller.guard.deny('write', scope.absolute(moved(name)), refusal);
    }
    verdict.requireWritable([...tracked, ...tracked.map(moved)]);
    entries.push(...tracked, ...tracked.map(moved));
  }
  verdict.settle();
  const typed = [...names, destination].map((name) => path.relative(context.cwd, scope.absolute(name)) || '.');
  return {
    args: [...invocation.argv(), '--', ...typed],
    entries,
    replacesEntries: true,
    removes: moves.flatMap(({ from, to }) => [from, to]),
  };
}

export async function clean(context: Context): Promise<Plan> {
  const { invocation, git, scope, cwd } = context;
  const pathspecs = invocation.allOperands;
  checkPathspecs(context, pathspecs);
  const listing = await git.text(['clean', '--dry-run', ...invocation.argv('--quiet').slice(1), '--', ...pathspecs], {
    cwd,
  });
  const names = [...listing.matchAll(/^Would (remove|skip repository) (.*)$/gm)].map(([, action, name]) => ({
    isRemoved: action === 'remove',
    name: repositoryPath(context, unquote(name!)),
    isFolder: /\/"?$/.test(name!),
  }));
  for (const { name, isFolder } of names) scope.admitsEntry(isFolder ? `${name}/` : name);
  const args = [...invocation.argv(), '--', ...pathspecs];
  return {
    args,
    removes: invocation.has('--dry-run') ? [] : names.filter((each) => each.isRemoved).map((each) => each.name),
  };
}

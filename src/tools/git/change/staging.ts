import path from 'node:path';
import { invalidRequest, permissionDenied, type ScopeError } from '../../../base/errors.ts';
import { parentOf } from '../../../base/relative-paths.ts';
import { stagedPrefix } from '../../../policy/protection.ts';
import { touchedFiles } from '../../../repo/blobs.ts';
import { unfinishedOperation } from '../../../repo/state.ts';
import type { Context } from '../context.ts';
import { usualStatus } from '../inspect/status-text.ts';
import { hidingDirt } from '../inspect/submodules.ts';
import { diffChanges, dirtyEntries, logChanges, pathsOf, statusEntries, type StatusEntry } from '../listings.ts';
import { hidesMailmap } from '../mailmap.ts';
import { checkPathspecs, exactly, excludingByGlob, repositoryPath } from '../pathspecs.ts';
import { unquote } from '../quoting.ts';
import { fatal, findCommits, requireCommits } from '../revisions.ts';
import { leavesAt, indexEntries, uncommitted } from './at-risk.ts';
import { scopedPathspecs } from './globs.ts';
import { CommandJudge } from './judge.ts';
import type { Plan } from './plan.ts';
import { protectedMoves, type Version } from './protected-moves.ts';
import { withMessageFile } from './refs.ts';
import { writeRefusal } from './write-refusal.ts';

/** A path that is named must be writable. One that a folder or `-A` sweeps up is skipped if it is not. */
export async function add(context: Context): Promise<Plan> {
  const { invocation, scope, notes } = context;
  const named = checkPathspecs(context, invocation.allOperands);
  const among = invocation.has('--force') ? ['--others'] : ['--others', '--exclude-standard'];
  const pathspecs = await scopedPathspecs(context, invocation.allOperands, { among });
  const args = [...invocation.argv(), '--', ...pathspecs];
  if (pathspecs.length === 0 && !invocation.has('--all', '--update', '--renormalize')) return { args };
  const isFile = (name: string): boolean =>
    scope.isPlainFolder(parentOf(name)) && scope.stat(name)?.isDirectory() === false;
  // A file that has replaced a folder takes that folder's entries with it, so they are listed too.
  if (named.length === pathspecs.length && named.length > 0 && named.every(isFile))
    return { args, entries: [...named, ...pathsOf(await indexEntries(context, pathspecs))] };

  const untracked = invocation.has('--update')
    ? ['--untracked-files=no']
    : ['--untracked-files=all', ...(invocation.has('--force') ? ['--ignored'] : [])];
  const state = await statusEntries(context, [...untracked, '--ignore-submodules=dirty'], pathspecs);
  // These reach files that have not changed: the first two all, and the last any whose time has.
  const reachesAll = invocation.has('--renormalize', '--chmod');
  const unchanged = reachesAll ? await indexEntries(context, pathspecs.length > 0 ? pathspecs : [':/']) : [];
  for (const name of invocation.has('--intent-to-add') ? await touchedFiles(context.git) : []) scope.admits(name);
  const changed = state.filter((entry) => entry.unstaged !== ' ');
  const candidates = pathsOf([...changed, ...unchanged]).map((name) => name.replace(/\/$/, ''));
  const carried = await movedOnDisk(context, changed);
  const skipped = candidates.filter(
    (name) =>
      !named.includes(name) && !carried.has(name) && (!scope.admitsOnDisk(name) || writeRefusal(scope, { path: name })),
  );
  for (const name of named) if (!scope.isPlainFolder(parentOf(name))) scope.guard.entry('write', scope.absolute(name));

  const readable = skipped.filter((name) => scope.admitsOnDisk(name));
  if (readable.length > 0) notes.push(`Not staged, for want of write access: ${scope.list(readable)}.`);
  const secrets = skipped.filter((name) => scope.isSecret(name));
  if (secrets.length > 0) notes.push(`Not staged, as protected: ${scope.list(secrets)}. ${scope.howToUnprotect}`);
  if (readable.length + secrets.length < skipped.length)
    notes.push('Paths that this client may not read were not staged.');
  // Git takes a literal exclusion below an ignored folder for a path that was named, and fails.
  const exclusions = [
    ...[...readable, ...scope.hidden].flatMap(excludingByGlob),
    `:(top,glob,exclude)**/${stagedPrefix}*`,
  ];
  const left = new Set(skipped);
  const entries = candidates.filter((name) => !left.has(name));
  return {
    args: [...invocation.argv(), '--pathspec-from-file=-', '--pathspec-file-nul'],
    options: { input: [...(pathspecs.length > 0 ? pathspecs : [':/']), ...exclusions].join('\0') },
    entries,
    carried,
  };
}

async function movedOnDisk(context: Context, changed: readonly StatusEntry[]): Promise<Set<string>> {
  const { scope, git } = context;
  const secretsThat = (state: string): string[] =>
    pathsOf(changed.filter((entry) => entry.unstaged === state && scope.isOnlySecret(entry.path)));
  const gone = secretsThat('D');
  const arrived = gone.length > 0 ? secretsThat('?').filter((name) => scope.stat(name)?.isFile()) : [];
  if (arrived.length === 0) return new Set();
  const ids = (await git.text(['hash-object', '--', ...arrived])).split('\n');
  const entries = await indexEntries(context, gone.map(exactly));
  return protectedMoves(
    scope,
    entries.map((entry) => ({ path: entry.path, id: entry.line.split(' ')[1]! })),
    arrived.map((name, index) => ({ path: name, id: ids[index]! })),
  );
}

async function movedInIndex(context: Context): Promise<Set<string>> {
  const changes = await diffChanges(context, ['--cached']);
  const versions = (status: string, side: 'oldId' | 'newId'): Version[] =>
    changes.filter((change) => change.status === status).map((change) => ({ path: change.path, id: change[side] }));
  return protectedMoves(context.scope, versions('D', 'oldId'), versions('A', 'newId'));
}

export function updateIndex(context: Context): Plan {
  const { invocation, scope } = context;
  const entries = invocation.allOperands.map((typed) => repositoryPath(context, typed));
  for (const name of entries) {
    scope.requireFile(name);
    if (!scope.isPlainFolder(parentOf(name))) throw behindLink(context, name);
  }
  return { args: [...invocation.argv(), '--', ...entries], entries, options: { cwd: scope.top } };
}

export async function commit(context: Context): Promise<Plan> {
  const { invocation, git, scope } = context;
  const pathspecs = await scopedPathspecs(context, invocation.allOperands, { among: ['--with-tree=HEAD'] });
  const hasMessage = invocation.has('--message', '--file', '--reuse-message', '--no-edit', '--fixup', '--squash');
  if (!hasMessage && !invocation.isDryRun && !(await unfinishedOperation(git)))
    throw invalidRequest(
      'git would open an editor, and there is none. Pass -m MESSAGE, or --no-edit to keep the message.',
    );
  const others = invocation.values('--fixup', '--squash', '--reuse-message');
  await requireCommits(
    context,
    others.map((name) => name.replace(/^(amend|reword):/, '')),
  );
  // Git would look the name up, and put in what the mailmap has for it.
  if (hidesMailmap(context) && invocation.values('--author').some((author) => !author.includes('>')))
    throw invalidRequest('Write --author as "NAME <EMAIL>".');

  // Git reads the paths that are named straight from the disk: also through a link, or when told to assume no change.
  const named = pathspecs.length > 0 ? await uncommitted(context, pathspecs) : undefined;
  // With no path named, these leave all that is staged as it is.
  const takesNothing = invocation.has('--only') || invocation.value('--fixup')?.startsWith('reword:');
  const changed =
    named ??
    (takesNothing ? [] : await (invocation.has('--all') ? dirtyEntries(context) : diffChanges(context, ['--cached'])));
  const fromDisk = named ?? changed.filter((entry) => 'unstaged' in entry && entry.unstaged !== ' ');
  const included = named && invocation.has('--include') ? await diffChanges(context, ['--cached']) : [];
  const entries = pathsOf([...changed, ...included]);
  new CommandJudge(context).requireWritable(pathsOf(fromDisk).filter((name) => scope.refusal(name))).settle();
  for (const name of pathsOf(named ?? [])) if (!scope.isPlainFolder(parentOf(name))) throw behindLink(context, name);
  const { args, options } = withMessageFile(context);
  // Only the long form of a status is told by its tabs, and so judged.
  if (invocation.has('--short'))
    for (const each of await statusEntries(context, ['-uall'])) scope.admitsEntry(each.path);
  const amended = invocation.has('--amend') ? await findCommits(context, ['HEAD']) : [];
  return {
    args: [...args, '--', ...pathspecs],
    options: invocation.isDryRun
      ? { ...options, config: { ...usualStatus, ...(await hidingDirt(context, await git.submodulePaths())) } }
      : options,
    entries,
    carried: entries.some((name) => scope.isSecret(name)) ? await movedInIndex(context) : undefined,
    keepsHistory: !invocation.has('--amend'),
    mentions: amended[0] ? pathsOf(await logChanges(context, ['--no-walk', '-m', amended[0]])) : [],
    movesBranch: invocation.has('--amend'),
  };
}

export async function rm(context: Context): Promise<Plan> {
  const { invocation, scope } = context;
  const pathspecs = await scopedPathspecs(context, invocation.allOperands, {
    mustMatch: !invocation.has('--ignore-unmatch'),
  });
  const args = [...invocation.argv(), '--', ...pathspecs];
  const tracked = pathspecs.length > 0 ? await indexEntries(context, pathspecs) : [];
  const entries = pathsOf(tracked);
  // Through a link, git would remove the file at the other end.
  for (const name of entries)
    if (!scope.isPlainFolder(parentOf(name)) && !invocation.has('--cached')) throw behindLink(context, name);
  if (invocation.has('--dry-run')) return { args, entries };
  return {
    args,
    entries,
    removes: invocation.has('--cached') ? [] : [...entries, ...listOfSubmodules(context, tracked)],
  };
}

/** Git edits `.gitmodules` when it moves or removes a submodule. */
function listOfSubmodules({ scope }: Context, entries: readonly { line: string }[]): string[] {
  return entries.some(({ line }) => line.startsWith('160000')) && scope.stat('.gitmodules') ? ['.gitmodules'] : [];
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

  // The file has not moved yet, so the destination is judged with the source's content.
  const staysSecret = (from: string, to: string): boolean =>
    scope.policy.refusal('write', scope.absolute(to), 'file', () => scope.absolute(from))?.kind === 'unreadable';
  const entries: string[] = [];
  const removes = moves.flatMap(({ from, to }) => [from, to]);
  const carried = new Set<string>();
  const verdict = new CommandJudge(context);
  for (const { from, to } of moves) {
    for (const name of [from, to]) {
      caller.guard.entry('write', scope.absolute(name));
      if (!scope.isPlainFolder(parentOf(name))) throw behindLink(context, name);
    }
    const indexed = await indexEntries(context, [exactly(from)]);
    const tracked = pathsOf(indexed);
    removes.push(...listOfSubmodules(context, indexed));
    const moved = (name: string): string => to + name.slice(from.length);
    const files = await leavesAt(context, from);
    for (const name of files) {
      if (name !== from && scope.isOnlySecret(name) && staysSecret(name, moved(name)))
        carried.add(name).add(moved(name));
      const isLink = scope.stat(name)?.isSymbolicLink();
      const refusal = writeRefusal(scope, { path: moved(name), newMode: isLink ? '120000' : undefined });
      if (refusal && !scope.refusal(name)) throw caller.guard.deny('write', scope.absolute(moved(name)), refusal);
    }
    verdict.requireWritable([...tracked, ...tracked.map(moved)].filter((name) => !carried.has(name)));
    verdict.refuseNewGitDirectory([to, ...files.map(moved)]);
    entries.push(...tracked, ...tracked.map(moved));
  }
  verdict.settle();
  const typed = [...names, destination].map((name) => path.relative(context.cwd, scope.absolute(name)) || '.');
  return {
    args: [...invocation.argv(), '--', ...typed],
    entries,
    removes,
    moves,
    carried,
  };
}

/** What `clean` would remove with some flags. */
export async function wouldClean(
  context: Context,
  flags: readonly string[],
  pathspecs: readonly string[],
): Promise<string[]> {
  const { git, scope, cwd } = context;
  const listing = await git.text(['clean', '--dry-run', ...flags, '--', ...pathspecs], { cwd });
  return [...listing.matchAll(/^Would (remove|skip repository) (.*)$/gm)].flatMap(([, action, printed]) => {
    const name = repositoryPath(context, unquote(printed!));
    scope.admitsEntry(/\/"?$/.test(printed!) ? `${name}/` : name);
    return action === 'remove' ? name : [];
  });
}

export async function clean(context: Context): Promise<Plan> {
  const { invocation } = context;
  const pathspecs = await scopedPathspecs(context, invocation.allOperands, { among: ['--others'], mustMatch: false });
  const removes = await wouldClean(context, invocation.argv('--quiet').slice(1), pathspecs);
  return { args: [...invocation.argv(), '--', ...pathspecs], removes: invocation.isDryRun ? [] : removes };
}

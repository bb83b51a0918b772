import path from 'node:path';
import { invalidRequest, ScopeError } from '../../../base/errors.ts';
import { isWithin } from '../../../base/paths.ts';
import type { Executable } from '../../../guard/checked-path.ts';
import { refuseRoot } from '../../../guard/tree-judge.ts';
import { makingRepositories } from '../../../journal/git-work.ts';
import { isMisnamed } from '../../../repo/names.ts';
import { isVacant, namesBesideGit, repositoryAt, workTreeRecords } from '../../../repo/repository.ts';
import { heldBy } from '../../../repo/work-tree-objects.ts';
import { lstatOrNone } from '../../../system/real-path.ts';
import { openHarmlessFiles } from '../content.ts';
import type { Context, GitReply } from '../context.ts';
import { filesOf, pathsOf, statusEntries } from '../listings.ts';
import { openRepository } from '../open.ts';
import { requireCommits } from '../revisions.ts';
import { Scope } from '../scope.ts';
import { coveredBy, indexEntries, leavesAt } from './at-risk.ts';
import { carryOut } from './carry-out.ts';
import { refuseUncovering } from './copies.ts';
import { CommandJudge } from './judge.ts';
import type { Plan } from './plan.ts';
import { findTarget } from './switching.ts';

/** A folder that is to become a work tree. */
function newWorkTree({ caller, cwd }: Context, typed: string): Executable {
  const absolute = typed.startsWith('~') ? typed : path.resolve(cwd, typed);
  const folder = caller.guard.executable(absolute);
  const { real } = folder;
  const refusal = caller.guard.policy.refusal('write', real, 'directory');
  if (!caller.guard.policy.mayCreateFolder(real)) throw caller.guard.deny('write', real, refusal!);
  return folder;
}

export function emptyWorkTree(context: Context, typed: string): Executable {
  const folder = newWorkTree(context, typed);
  if (isVacant(folder)) return folder;
  throw new ScopeError(
    'already_exists',
    `${context.caller.guard.show(folder.real)} exists and is not empty. Name a new folder.`,
  );
}

export async function init(context: Context): Promise<GitReply> {
  const { invocation } = context;
  const folder = newWorkTree(context, invocation.operands[0] ?? '.');
  const args = [...invocation.argv(), '--', folder.real];
  // Git would follow a `.git` that is there, and write wherever it leads.
  const gitDirectory = path.join(folder.real, '.git');
  if (lstatOrNone(gitDirectory))
    return carryOut(context, { args, folder, unrecorded: true, rehearse: () => requireOwn(context, folder.real) });
  const extras = { trees: [gitDirectory], folders: [folder.real] };
  return makingRepositories(context.caller, [gitDirectory], () => carryOut(context, { args, folder, extras }));
}

async function requireOwn({ caller }: Context, folder: string): Promise<undefined> {
  const repository = repositoryAt(folder);
  if (repository) await openRepository(caller, repository);
  else if (!lstatOrNone(path.join(folder, '.git'))?.isDirectory())
    throw invalidRequest(
      `${caller.guard.show(folder)} has a .git that leads to no repository. Ask the user to remove it.`,
    );
  return undefined;
}

export async function worktreeAdd(context: Context): Promise<GitReply> {
  const { invocation, caller, git, scope } = context;
  caller.guard.executable(scope.top);
  const [typed, start] = invocation.operands;
  const folder = emptyWorkTree(context, typed!).real;
  // With --force, git would drop the old record, and with it that work tree's index and HEAD.
  if (workTreeRecords(git.repository).some(({ top }) => top === folder))
    throw invalidRequest(
      `${caller.guard.show(folder)} is still listed as a work tree, though it is gone. Run worktree prune first.`,
    );
  // With no commit named, git takes a branch with the folder's name if there is one.
  const implied = invocation.has('-b', '-B', '--detach') ? 'HEAD' : `refs/heads/${path.basename(folder)}`;
  const [commit] = await requireCommits(context, [(await findTarget(context, start ?? implied)) ?? start ?? 'HEAD']);

  const there = new Scope(caller.guard, { ...git.repository, top: folder }, git.config);
  await refuseUncovering(context, there, [commit!]);
  const files = await filesOf(context, commit!);
  const judge = new CommandJudge({ ...context, scope: there }).allowStored(files, { unreadable: true });
  judge.confirmNewGitDirectory(pathsOf(files)).settle();
  const { folder: hooks, isUsers } = git.hooks();
  if (
    !isUsers &&
    isWithin(hooks, scope.top) &&
    !isWithin(hooks, git.repository.commonDirectory) &&
    !scope.policy.has('git-hooks')
  ) {
    caller.confirm(
      `\`git worktree add\` may run the hooks that commit ${commit!.slice(0, 12)} holds, in ${folder}, with your full rights. Let it?`,
      'The user can run the command themselves, or allow git-hooks.',
    );
  }
  const args = [...invocation.argv(), '--no-guess-remote', '--', folder, ...invocation.operands.slice(1)];
  const plan: Plan = {
    args,
    movesBranch: true,
    elsewhere: { scope: there, names: [...new Set(files.map((file) => file.path.split('/')[0]!))] },
    extras: { trees: [path.join(folder, '.git')], folders: [folder] },
  };
  return makingRepositories(caller, [folder], () => carryOut(context, plan));
}

export async function worktreeRemove(context: Context): Promise<GitReply> {
  const { invocation, caller, git, scope } = context;
  caller.guard.executable(scope.top);
  const target = newWorkTree(context, invocation.operands[0]!);
  const folder = target.real;
  refuseRoot(caller.guard, target);
  const repository = repositoryAt(folder);
  if (
    repository?.commonDirectory !== git.repository.commonDirectory ||
    repository.gitDirectory === repository.commonDirectory
  )
    throw invalidRequest(
      `${caller.guard.show(folder)} is not a linked work tree of this repository. See worktree list.`,
    );
  if (folder === scope.top) throw invalidRequest('A work tree cannot remove itself. Set `cwd` to another one.');

  const there = { ...context, ...(await openRepository(caller, repository)), cwd: folder, before: undefined };
  const state = await statusEntries(there, ['--untracked-files=no', '--ignore-submodules=dirty']);
  const tracked = await indexEntries(there, [':/']);
  const unseen = tracked.filter(
    (entry) => (!entry.isWatched || entry.line.startsWith('160000')) && there.scope.stat(entry.path),
  );
  const [isChanged, known] = [coveredBy(pathsOf([...state, ...unseen])), new Set(pathsOf(tracked))];
  const names = namesBesideGit(folder);
  const leaves: string[][] = [names.filter(isMisnamed)];
  for (const name of names) leaves.push(await leavesAt(there, name));
  const unsaved = leaves.flat().filter((leaf) => !known.has(leaf) || isChanged(leaf));
  for (const name of unsaved) there.scope.refusal(name);
  await openHarmlessFiles(there);
  new CommandJudge(there).allowStored(tracked, { unreadable: true }).requireWritable(unsaved).settle();

  // Git looks for changes with that work tree's config.
  const config = Object.fromEntries(
    (await there.git.allPrograms()).flatMap(({ key, replacement }) =>
      replacement === undefined ? [] : [[key, replacement]],
    ),
  );
  const plan: Plan = {
    args: [...invocation.argv(), '--', folder],
    options: { config },
    movesBranch: true,
    elsewhere: { scope: there.scope, names },
    extras: { trees: [path.join(folder, '.git'), repository.gitDirectory], folders: [folder] },
    keeps: await heldBy(git, [repository.gitDirectory]),
  };
  return caller.announce([folder], () => carryOut(context, plan));
}

export async function worktreePrune(context: Context): Promise<GitReply> {
  const { invocation, git, scope } = context;
  const records = workTreeRecords(git.repository);
  // A record has the name of its work tree's folder.
  const hidden = records
    .filter(({ top }) => !top || scope.policy.visibilityOf(top) !== 'open')
    .map(({ record }) => path.basename(record));
  const stale = records.filter(({ top }) => !top || !lstatOrNone(path.join(top, '.git'))).map(({ record }) => record);
  const reply = await carryOut(context, {
    args: invocation.argv(),
    movesBranch: true,
    extras: { trees: stale, folders: [] },
    keeps: await heldBy(git, stale),
  });
  const [stdout, stderr] = [reply.stdout, reply.stderr].map((text) =>
    text.replace(/^(?:Removing worktrees\/(.*?): )?.*\n/gm, (line, name?: string) => {
      if (!hidden.some((each) => (name === undefined ? line.includes(each) : name === each))) return line;
      scope.withheld = true;
      return '';
    }),
  );
  return { ...reply, stdout: stdout!, stderr: stderr! };
}

import path from 'node:path';
import { ScopeError } from '../../../base/errors.ts';
import { isWithin } from '../../../base/paths.ts';
import { abridge } from '../../../base/text.ts';
import { journalAround } from '../../../journal/around.ts';
import { namesIn } from '../../../repo/disk.ts';
import { Git } from '../../../repo/git.ts';
import { repositoryAt } from '../../../repo/repository.ts';
import { lstatOrNone } from '../../../system/real-path.ts';
import type { Context, GitReply } from '../context.ts';
import { filesOf, pathsOf, statusEntries } from '../listings.ts';
import { findCommits, requireCommits } from '../revisions.ts';
import { Scope } from '../scope.ts';
import { filesAt, indexEntries, outermost } from './at-risk.ts';
import { carryOut, requireForce } from './carry-out.ts';
import { refuseUncovering } from './copies.ts';
import { CommandJudge } from './judge.ts';
import type { Plan } from './plan.ts';

/** The real path of a folder that is to become a work tree. */
export function newWorkTree({ caller, cwd }: Context, typed: string): string {
  const absolute = typed.startsWith('~') ? typed : path.resolve(cwd, typed);
  const { real } = caller.guard.executable(absolute);
  const refusal = caller.guard.policy.refusal('write', real, 'directory');
  if (!caller.guard.policy.mayCreateFolder(real)) throw caller.guard.deny('write', real, refusal!);
  return real;
}

export function requireEmpty({ caller }: Context, real: string): void {
  if (lstatOrNone(real) && (!lstatOrNone(real)!.isDirectory() || namesIn(real).length > 0))
    throw new ScopeError('already_exists', `${caller.guard.show(real)} exists and is not empty. Name a new folder.`);
}

export function init(context: Context): Promise<Plan> {
  const { invocation } = context;
  invocation.expectOperands(0, 1, '[FOLDER]');
  const folder = newWorkTree(context, invocation.operands[0] ?? '.');
  return Promise.resolve({ args: [...invocation.argv(), '--', folder] });
}

export async function worktreeAdd(context: Context): Promise<GitReply> {
  const { invocation, caller, git, scope } = context;
  invocation.expectOperands(1, 2, '[-b BRANCH] FOLDER [COMMIT]');
  caller.guard.executable(scope.top);
  const [typed, start] = invocation.operands;
  const folder = newWorkTree(context, typed!);
  requireEmpty(context, folder);
  // With no commit named, git takes a branch with the folder's name if there is one.
  const implied = start ?? (invocation.has('-b', '--detach') ? 'HEAD' : path.basename(folder));
  const [local] = await findCommits(context, [`refs/heads/${implied}`]);
  const [commit] = await requireCommits(context, [local ?? start ?? 'HEAD']);

  const there = new Scope(caller.guard, { ...git.repository, top: folder });
  await refuseUncovering(context, there, [commit!]);
  const files = await filesOf(context, commit!);
  new CommandJudge({ ...context, scope: there }).allowStored(files, { unreadable: true }).settle();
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
  return caller.changing([folder], () => carryOut(context, { args }));
}

export async function worktreeRemove(context: Context): Promise<GitReply> {
  const { invocation, caller, git, scope } = context;
  invocation.expectOperands(1, 1, 'FOLDER');
  caller.guard.executable(scope.top);
  const folder = newWorkTree(context, invocation.operands[0]!);
  const repository = repositoryAt(folder);
  if (
    repository?.commonDirectory !== git.repository.commonDirectory ||
    repository.gitDirectory === repository.commonDirectory
  )
    throw new ScopeError(
      'invalid_request',
      `${caller.guard.show(folder)} is not a linked work tree of this repository. See worktree list.`,
    );

  const there = {
    ...context,
    git: await Git.open(repository, caller.host),
    scope: new Scope(caller.guard, repository),
    cwd: folder,
  };
  const state = await statusEntries(there, ['--untracked-files=normal', '--ignored', '--ignore-submodules=dirty']);
  const tracked = await indexEntries(there, [':/']);
  const unseen = tracked.filter(
    (entry) => (!entry.isWatched || entry.line.startsWith('160000')) && lstatOrNone(there.scope.absolute(entry.path)),
  );
  const unsaved = outermost(pathsOf([...state, ...unseen]).map((name) => name.replace(/\/$/, '')));
  const verdict = new CommandJudge(there).allowStored(tracked, { unreadable: true });
  for (const name of unsaved) verdict.requireWritable(await filesAt(there, name));
  verdict.settle();
  // The index goes with the work tree, so undo has nowhere to put its entries.
  if (invocation.has('--force') && state.some(({ staged, unstaged }) => /^[AMT][MTD]$/.test(staged + unstaged)))
    requireForce(context, `discard content that is only staged in ${folder}`);

  // Git looks for changes with that work tree's config.
  const config = Object.fromEntries(
    (await there.git.allPrograms()).flatMap(({ key, replacement }) =>
      replacement === undefined ? [] : [[key, replacement]],
    ),
  );
  const remove = (): Promise<GitReply> =>
    caller.changing([folder], () =>
      carryOut(context, { args: [...invocation.argv(), '--', folder], options: { config } }),
    );
  if (unsaved.length === 0) return remove();
  const { result, undoId } = await journalAround(
    {
      author: caller.author,
      tool: 'execute_git',
      summary: abridge(`git worktree remove ${folder}`, 200),
      paths: unsaved.map((name) => there.scope.absolute(name)),
      confirm: caller.confirm,
      signal: caller.host.signal,
    },
    remove,
  );
  return { ...result, undoId };
}

import path from 'node:path';
import { invalidRequest, ScopeError } from '../../../base/errors.ts';
import { isWithin } from '../../../base/paths.ts';
import { abridge } from '../../../base/text.ts';
import type { Executable } from '../../../guard/checked-path.ts';
import { journalAround } from '../../../journal/around.ts';
import { Git } from '../../../repo/git.ts';
import { isVacant, repositoryAt } from '../../../repo/repository.ts';
import type { Context, GitReply } from '../context.ts';
import { filesOf, pathsOf, statusEntries } from '../listings.ts';
import { findCommits, requireCommits } from '../revisions.ts';
import { Scope } from '../scope.ts';
import { filesAt, indexEntries, outermost } from './at-risk.ts';
import { carryOut, requireForce } from './carry-out.ts';
import { refuseUncovering } from './copies.ts';
import { CommandJudge } from './judge.ts';
import type { Plan } from './plan.ts';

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

export function init(context: Context): Promise<Plan> {
  const { invocation } = context;
  invocation.expectOperands(0, 1, '[FOLDER]');
  const folder = newWorkTree(context, invocation.operands[0] ?? '.');
  return Promise.resolve({ args: [...invocation.argv(), '--', folder.real], folder });
}

export async function worktreeAdd(context: Context): Promise<GitReply> {
  const { invocation, caller, git, scope } = context;
  invocation.expectOperands(1, 2, '[-b BRANCH] FOLDER [COMMIT]');
  caller.guard.executable(scope.top);
  const [typed, start] = invocation.operands;
  const folder = emptyWorkTree(context, typed!).real;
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
  return caller.announce([folder], () => carryOut(context, { args }));
}

export async function worktreeRemove(context: Context): Promise<GitReply> {
  const { invocation, caller, git, scope } = context;
  invocation.expectOperands(1, 1, 'FOLDER');
  caller.guard.executable(scope.top);
  const folder = newWorkTree(context, invocation.operands[0]!).real;
  const repository = repositoryAt(folder);
  if (
    repository?.commonDirectory !== git.repository.commonDirectory ||
    repository.gitDirectory === repository.commonDirectory
  )
    throw invalidRequest(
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
    (entry) => (!entry.isWatched || entry.line.startsWith('160000')) && there.scope.stat(entry.path),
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
    caller.announce([folder], () =>
      carryOut(context, { args: [...invocation.argv(), '--', folder], options: { config } }),
    );
  if (unsaved.length === 0) return remove();
  const { result, undoId } = await journalAround(
    caller,
    {
      summary: abridge(`git worktree remove ${folder}`, 200),
      targets: unsaved.map((name) => caller.guard.replaceable(there.scope.absolute(name))),
    },
    remove,
  );
  return { ...result, undoId };
}

import { invalidRequest } from '../../../base/errors.ts';
import { patchesInMails } from '../../../repo/scratch.ts';
import { unfinishedOperation } from '../../../repo/state.ts';
import type { Context } from '../context.ts';
import { dirtyEntries, pathsOf } from '../listings.ts';
import { namesForeignBlob, pathsInPatch, readPatch } from '../patch-input.ts';
import { findCommits } from '../revisions.ts';
import { refuseBorrowedResults } from './binary-patches.ts';
import { CommandJudge } from './judge.ts';
import type { Plan } from './plan.ts';
import { changesTo } from './switching.ts';

/** A patch is the client's own content, so it must be able to write every path in it. */
async function judgePatches(context: Context, patches: readonly Buffer[], cwd: string): Promise<string[]> {
  const { scope, caller } = context;
  const paths: string[] = [];
  const judge = new CommandJudge(context);
  for (const patch of patches.filter((each) => each.length > 0)) {
    const named = await pathsInPatch(context, patch, cwd);
    judge.requireWritable(
      named,
      /^(new (file )?mode|index \S+) 120000/m.test(patch.toString('latin1')) ? '120000' : undefined,
    );
    paths.push(...named);
  }
  judge.refuseNewGitDirectory(paths).settle();
  for (const path of paths) caller.guard.silent.replaceable(scope.absolute(path));
  for (const patch of patches) await refuseBorrowedResults(context, patch, paths, cwd);
  return [...new Set(paths)];
}

async function mayMerge(context: Context, patches: readonly Buffer[], paths: readonly string[]): Promise<boolean> {
  if (!(await namesForeignBlob(context, Buffer.concat(patches), paths))) return true;
  context.notes.push('There was no 3-way merge, since the patch starts from a version that its paths never had.');
  return false;
}

export async function apply(context: Context): Promise<Plan> {
  const { invocation, cwd } = context;
  const input = readPatch(context);
  const paths = await judgePatches(context, [input], cwd);
  const isPlain = !invocation.has('--3way') || (await mayMerge(context, [input], paths));
  const rejects = invocation.has('--reject') ? paths.map((path) => `${path}.rej`) : [];
  return {
    args: invocation.argv(isPlain ? '' : '--3way'),
    options: { input },
    entries: paths,
    removes: invocation.has('--cached') ? rejects : [...paths, ...rejects],
  };
}

export async function am(context: Context): Promise<Plan> {
  const { invocation, git, scope } = context;
  if (invocation.has('--continue', '--skip', '--abort', '--quit')) return resumeAm(context);
  const input = readPatch(context);
  const patches = await patchesInMails(git, input);
  const paths = await judgePatches(context, patches, scope.top);
  const merges = invocation.has('--3way') || git.config.isOn('am.threeway');
  const isPlain = !merges || (await mayMerge(context, patches, paths));
  return {
    args: [...invocation.argv(), '--patch-format=mbox', ...(isPlain ? [] : ['--no-3way'])],
    options: { input },
    removes: paths,
    checkout: [],
    merges,
    movesBranch: true,
  };
}

async function resumeAm(context: Context): Promise<Plan> {
  const { invocation, git, scope } = context;
  invocation.expectOperands(0, 0, '--continue');
  const plan: Plan = { args: invocation.argv(), movesBranch: true };
  const unfinished = await unfinishedOperation(git);
  // Git would go on with a rebase that keeps its state where `am` does.
  if (unfinished === 'rebase')
    throw invalidRequest('A rebase is unfinished, and no am. Use rebase --continue or --abort.');
  if (invocation.has('--quit') || unfinished !== 'am') return plan;
  const staged = (await dirtyEntries(context)).filter((entry) => entry.staged !== ' ');
  if (invocation.has('--abort')) {
    const [start] = await findCommits(context, ['ORIG_HEAD']);
    return { ...plan, checkout: [...staged, ...(start ? await changesTo(context, start) : [])] };
  }
  const removes = await judgePatches(context, await patchesInMails(git, undefined), scope.top);
  return { ...plan, removes, merges: true, entries: pathsOf(staged), checkout: invocation.has('--skip') ? staged : [] };
}

import path from 'node:path';
import { sha256 } from '../../../base/digest.ts';
import { limits } from '../../../base/limits.ts';
import { Checkpoint } from '../../../journal/checkpoint.ts';
import { notingGitWork } from '../../../journal/git-work.ts';
import { foldersAbove, watchFolderModes } from '../../../repo/folder-modes.ts';
import type { RunOptions } from '../../../repo/git.ts';
import { watchMarks } from '../../../repo/marks.ts';
import { isMisnamed } from '../../../repo/names.ts';
import { noLiveSnapshot, readLiveSnapshot, readRefs, withExtras, type LiveSnapshot } from '../../../repo/snapshot.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import { openHarmlessFiles, Replan } from '../content.ts';
import type { Context, GitReply } from '../context.ts';
import { reachOf } from '../cut-short.ts';
import { refusal } from '../parse.ts';
import { allowHooks, runsHooks, watchingHooks } from '../trust.ts';
import type { StartedAttachment } from '../undo/attachment.ts';
import { findAtRisk } from './at-risk.ts';
import { keepingFiles, nothingExposed, openToHooks } from './hook-work.ts';
import { judgePlan } from './judge.ts';
import { withLeftovers } from './leftovers.ts';
import { mayDownloadLfs, withoutLfsErrors } from './lfs.ts';
import { settleOutcome, type Start } from './outcome.ts';
import type { Changer, Plan } from './plan.ts';
import { replyTo } from './reply.ts';

/** Makes a command out of a function that only plans it. */
export function planned(planner: (context: Context) => Plan | Promise<Plan>): Changer {
  return async (context) => carryOut(context, await planner(context));
}

/** These work on a repository that is yet to be made, or only ask a remote. */
const needsNoSnapshot = /^(init|clone|ls-remote|remote show)$/;
/** Whatever resets or commits may move an autostash to the stash list. */
const reachesStash = /^(stash .*|bisect .*|merge|rebase|pull|commit|reset|switch|checkout|cherry-pick|revert|am)$/;

/** Runs a changing command with the repository locked against other such commands, and its state being read. */
export function changing(context: Context, changer: Changer): Promise<GitReply> {
  const { caller, git, invocation } = context;
  const { name, command } = invocation;
  if (git.config.get('gpg.format') === 'ssh' && invocation.values('--gpg-sign').some(Boolean))
    throw refusal(
      '-S with an ssh key',
      "It names a file, which git would read unjudged. Write -S alone, for the user's own key.",
    );
  if (needsNoSnapshot.test(name)) return changer(context);
  // A name of its own: a lock on the git directory would overlap those on folders, which are taken later.
  const locks = [path.join(caller.host.runtime.stateFolder, 'repositories', sha256(git.repository.commonDirectory))];
  return Checkpoint.around(caller, { summary: name, copied: [], locks }, () => {
    const index = !/^(changes refs or config|uses the network)$/.test(command.effect) || /^(pull|submodule)/.test(name);
    const parts = { index, stash: reachesStash.test(name) };
    const refs = readRefs(git);
    const snapshot = readLiveSnapshot(git, parts, refs);
    // A plan that fails never asks for it.
    snapshot.catch(() => {});
    return changer({ ...context, before: { parts, refs, snapshot } });
  });
}

/** The one way in which a changing command runs: judge the plan, ask, take a checkpoint, run, and judge the outcome. */
export async function carryOut(context: Context, own: Plan): Promise<GitReply> {
  const { caller, scope, git, invocation } = context;
  const plan = await withLeftovers(context, own);
  if (plan.movesBranch) caller.guard.executable(scope.top);
  const { checkout = [], stored = [], entries = [], removes = [], mentions = [] } = plan;
  for (const each of [...checkout, ...stored]) scope.refusal(each.path);
  for (const each of [...entries, ...removes, ...mentions]) scope.refusal(each);
  if (context.before && plan.args.length > 0 && !plan.unrecorded && (await openHarmlessFiles(context)))
    throw new Replan();

  const before = (await context.before?.snapshot) ?? noLiveSnapshot();
  const risk = await findAtRisk(context, plan, before);
  await judgePlan(context, plan, risk);
  confirmMisnamed(context, plan, before);
  await git.expectSubmodules(
    checkout.filter(({ newMode = '160000' }) => newMode === '160000').map((each) => each.path),
  );
  const { trusted, watch } = plan.args.length > 0 ? await allowHooks(context, plan) : { trusted: false };
  const hasHooks = !invocation.isDryRun && runsHooks(context, plan, trusted);
  const { files: exposed, uncopied } = hasHooks
    ? await openToHooks(context, risk, trusted && invocation.name === 'commit' ? entries : [])
    : nothingExposed();
  risk.bystanders = [...risk.bystanders, ...exposed];
  const lfsDownloads = checkout.length > 0 && (await mayDownloadLfs(context));
  const run = async (args = plan.args, more?: RunOptions): Promise<GitOutput> => {
    const options = { lfsDownloads, ...plan.options, ...more };
    const output = await runGit(context, { ...plan, options }, args, trusted);
    return lfsDownloads || options.protocols ? output : withoutLfsErrors(context, output);
  };
  const refused = await plan.rehearse?.(run);
  if (refused) return replyTo(context, refused);
  if (invocation.isDryRun || (plan.unrecorded && !plan.verify))
    return replyTo(context, await keepingFiles(context, exposed, run));

  const { elsewhere } = plan;
  const places = [...risk.places, ...risk.bystanders].map((place) => scope.absolute(place));
  const folders = [...foldersAbove(places, scope.top), ...(elsewhere ? [elsewhere.scope.top] : [])];
  const copied = [...places, ...(elsewhere?.names.map((name) => elsewhere.scope.absolute(name)) ?? [])];
  const whole = withExtras(before, plan.extras);
  const attachment = context.before && !plan.unrecorded ? startedAttachment(context, plan, whole) : undefined;
  return Checkpoint.around(caller, { summary: invocation.toString(), copied, attachment }, async (checkpoint) => {
    const paths = risk.places.map((place) => scope.absolute(place));
    // The journal removes only those new parents that the client could make itself.
    const parents = foldersAbove(paths, scope.top);
    const isClosed = (real: string): boolean => parents.has(real) && !scope.policy.mayCreateFolder(real);
    const start: Start = {
      before: whole,
      checkpoint,
      risk,
      trusted,
      hasHooks,
      uncopied,
      reach: attachment?.reach,
      changedModes: watchFolderModes(folders, isClosed),
      changedMarks: watchMarks([...folders, ...places]),
    };
    const onRefusal = (error: unknown): unknown => (start.refusal = error);
    // A git that was cancelled or timed out may have changed things all the same.
    const output = await notingGitWork(caller.journal, { paths }, () =>
      watchingHooks(context, watch, onRefusal, (options) => run(undefined, options)),
    ).catch(async (error: unknown) => {
      await settleOutcome(context, plan, start);
      throw error;
    });
    return replyTo(context, output, await settleOutcome(context, plan, { ...start, output }));
  });
}

/** These may move or delete a ref that the caller has not spelled. */
const reachesAnyRef = /^(fetch|pull|remote (rename|remove|prune|update)|rebase|branch|switch|checkout)$/;

/** Undo could not name such a ref, nor the record of such a work tree. */
function confirmMisnamed({ caller, invocation, scope }: Context, plan: Plan, { head, refs }: LiveSnapshot): void {
  const isIndirect = !/^(branch|switch|checkout)$/.test(invocation.name) || /@\{| -$/.test(plan.args.join(' '));
  const reached = reachesAnyRef.test(invocation.name) && isIndirect ? Object.keys(refs) : [];
  if (invocation.isDryRun || ![head, ...reached, ...(plan.extras?.trees ?? [])].some(isMisnamed)) return;
  caller.confirm(
    `\`${invocation.toString()}\` may change a branch, tag or work tree of ${scope.top} whose name is not UTF-8. Undo could not restore that. Let it?`,
    'The user can rename it, or run the command themselves.',
  );
}

function startedAttachment(context: Context, plan: Plan, before: LiveSnapshot): StartedAttachment {
  const { top } = context.scope;
  const cwd = plan.movesBranch ? top : context.cwd;
  return { version: 3, top, cwd, extras: plan.extras, ...reachOf(context, plan, before) };
}

function runGit(context: Context, plan: Plan, args: string[], trusted: boolean): Promise<GitOutput> {
  const { caller, scope, git, cwd } = context;
  if (args.length === 0) return Promise.resolve({ stdout: '', stderr: '', code: 0 });
  const isShort = [...git.config.settings, ...git.config.dormant].some(({ key }) => key === 'status.short');
  return caller.announce(plan.checkout?.length || plan.removes?.length ? [scope.top] : [], () =>
    git.change(plan.folder ?? caller.guard.silent.executable(cwd), args, {
      cwd,
      maxBytes: caller.uncut ? undefined : limits.processOutputBytes,
      ...plan.options,
      // Only the long form of a status is told by its tabs.
      config: { ...(isShort && { 'status.short': 'false' }), ...plan.options?.config },
      trusted,
      timeoutMs: caller.timeoutMs ?? limits.processMs,
      stopWhenFull: false,
      onOutput: caller.onOutput,
    }),
  );
}

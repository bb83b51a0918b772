import { ScopeError } from '../../../base/errors.ts';
import { isOff } from '../../../repo/config.ts';
import { indexBytes } from '../../../repo/index-file.ts';
import { refreshIndex } from '../../../repo/restore.ts';
import {
  differingKeys,
  flaggedEntries,
  isIncidental,
  pick,
  readLiveSnapshot,
  type Delta,
} from '../../../repo/snapshot.ts';
import { GitFailure } from '../../../repo/start-git.ts';
import type { Context, GitReply } from '../context.ts';
import { Invocation, type Flag } from '../invocation.ts';
import { statusEntries } from '../listings.ts';
import { refusal } from '../parse.ts';
import { fatal, requireCommits } from '../revisions.ts';
import { carryOut } from './carry-out.ts';
import { fetchedHeads, merge, rebase } from './merging.ts';
import { fetch } from './network.ts';
import type { Plan } from './plan.ts';
import { currentBranch } from './remotes.ts';

const fetchFlags = '--all --prune --tags --no-tags --depth --unshallow --verbose --quiet';
const joinFlags = '--strategy --strategy-option --signoff --no-verify --quiet';
const mergeFlags = `${joinFlags} --squash --commit --no-commit --stat --no-stat --log --allow-unrelated-histories`;

/** What the flags and the config choose, by the rules of git's builtin/pull.c. */
interface Style {
  /** `false`, `true` or `merges`. Nothing, if nobody has chosen. */
  rebase?: string;
  fastForward?: string;
  autostash?: string;
}

async function styleOf(context: Context): Promise<Style> {
  const { invocation, git } = context;
  const { config } = git;
  const last = invocation.flags.findLast(({ name }) => name === '--rebase' || name === '--no-rebase');
  const given = last && (last.name === '--no-rebase' ? 'false' : (last.value ?? 'true'));
  const choice = given ?? config.get(`branch.${await currentBranch(context)}.rebase`) ?? config.get('pull.rebase');
  if (/^(i|interactive)$/.test(choice ?? '')) throw refusal('pull --rebase=interactive', 'Fetch, then run rebase -i.');
  const style =
    choice === undefined ? undefined : isOff(choice) ? 'false' : /^m(erges)?$/.test(choice) ? 'merges' : 'true';

  const setting = config.get('pull.ff');
  const configured = setting === 'only' && !given ? '--ff-only' : isOff(setting ?? 'true') ? '--no-ff' : '--ff';
  const stashes = style !== undefined && style !== 'false' && config.get('rebase.autostash');
  return {
    rebase: style,
    fastForward:
      invocation.only('--ff', '--no-ff', '--ff-only').at(-1) ?? (setting === undefined ? undefined : configured),
    autostash:
      invocation.only('--autostash', '--no-autostash').at(-1) ??
      (stashes ? (isOff(stashes) ? '--no-autostash' : '--autostash') : undefined),
  };
}

const rebases = (style: Style): boolean => style.rebase !== undefined && style.rebase !== 'false';

function partOf(
  { flags }: Invocation,
  name: 'fetch' | 'merge' | 'rebase',
  names: string,
  operands: readonly string[],
  more: readonly (string | Flag | undefined)[] = [],
): Invocation {
  const added = more.flatMap((flag) => (typeof flag === 'string' ? { name: flag } : (flag ?? [])));
  return new Invocation(name, [...flags.filter((flag) => names.split(' ').includes(flag.name)), ...added], operands);
}

/** Git looks at these before it fetches. */
async function requireReady(context: Context, style: Style): Promise<void> {
  const entries = flaggedEntries(await context.before!.snapshot);
  if (entries.some((entry) => /^m/i.test(entry)) || context.git.stateFile('MERGE_HEAD') !== undefined)
    throw fatal('Pulling is not possible with conflicts or an unfinished merge. See status.');
  if (rebases(style) && (await context.before!.refs).headId === undefined && indexBytes(context.git.repository) > 0)
    throw fatal('Updating an unborn branch with changes added to the index.');
  if (!rebases(style) || style.autostash === '--autostash') return;
  // Git does so here, and a later checkout rewrites only the files that still look touched.
  await refreshIndex(context.git, context.caller.guard.silent.executable(context.cwd));
  if ((await statusEntries(context, ['--untracked-files=no', '--ignore-submodules=all'])).length > 0)
    throw fatal('cannot pull with rebase: You have uncommitted changes. Commit them, or add --autostash.');
}

/** A fetch, then a merge or a rebase: what the second would change is known only after the first. One undo takes back both. */
export async function pull(start: Context): Promise<GitReply> {
  const { invocation, git, caller, scope } = start;
  caller.guard.executable(scope.top);
  const style = await styleOf(start);
  await requireReady(start, style);
  // Read before the fetch moves the upstream, which may have been rewritten.
  const [remote, wanted] = invocation.operands;
  const upstream = wanted === undefined ? '@{upstream}' : `refs/remotes/${remote}/${wanted}`;
  const forkPoint = rebases(style)
    ? (await git.run(['merge-base', '--fork-point', upstream, 'HEAD'])).stdout.trim()
    : '';

  const fetching = await fetch(start, partOf(invocation, 'fetch', fetchFlags, invocation.operands));
  let brought: Delta | undefined;
  const fetched = await carryOut(start, {
    ...fetching,
    unrecorded: true,
    verify: (delta) => fetching.verify!((brought = delta)),
  });
  const context = await sinceFetch(start, brought);
  const recordFetch = async (failure?: unknown): Promise<string | undefined> => {
    // A refusal takes the fetch back, unless that would take somebody's later work with it.
    const verify = (delta: Delta): Promise<void> =>
      isRefusal(failure) && isOnlyFetch(delta) ? Promise.reject(failure) : Promise.resolve();
    return (await carryOut(context, { args: [], verify })).undoId;
  };
  if (fetched.code !== 0) return { ...fetched, undoId: await recordFetch() };
  let joined: GitReply;
  try {
    joined = await carryOut(context, await planJoin(context, style, forkPoint));
  } catch (error) {
    const undoId = await recordFetch(error);
    if (!(error instanceof GitFailure)) throw error;
    joined = { ...error.output, undoId };
  }
  return { ...joined, stdout: fetched.stdout + joined.stdout, stderr: fetched.stderr + joined.stderr };
}

/** The user may have worked during the fetch. So the rest starts from the repository as it is now, but for that fetch. */
async function sinceFetch(context: Context, fetched: Delta | undefined): Promise<Context> {
  if (!fetched) return context;
  const { parts } = context.before!;
  const now = await readLiveSnapshot(context.git, parts);
  const without = (part: 'refs' | 'files'): Record<string, string> => ({
    ...pick(
      now[part],
      Object.keys(now[part]).filter((key) => fetched.after[part][key] === undefined),
    ),
    ...fetched.before[part],
  });
  const snapshot = Promise.resolve({ ...now, refs: without('refs'), files: without('files') });
  return { ...context, before: { parts, refs: snapshot, snapshot } };
}

function isRefusal(error: unknown): error is ScopeError {
  return (
    error instanceof ScopeError &&
    /^(permission_denied|confirmation_required|operation_not_supported)$/.test(error.code)
  );
}

function isOnlyFetch({ before, after }: Delta): boolean {
  return (
    before.head === after.head &&
    before.entries.length + after.entries.length === 0 &&
    differingKeys(before.refs, after.refs).every((name) => /^refs\/(remotes|tags)\//.test(name)) &&
    differingKeys(before.files, after.files).every((file) => file.endsWith('shallow') || isIncidental(file))
  );
}

async function planJoin(context: Context, style: Style, forkPoint: string): Promise<Plan> {
  const { invocation, git } = context;
  const merging = (fastForward?: string): Promise<Plan> =>
    merge(context, partOf(invocation, 'merge', mergeFlags, ['FETCH_HEAD'], [fastForward, style.autostash]));
  const tips = await requireCommits(context, fetchedHeads(context));
  if ((await context.before!.refs).headId === undefined) return merging();
  if (tips.length > 1 && rebases(style)) throw fatal('Cannot rebase onto multiple branches.');

  const leadsTo = async (from: string, to: string): Promise<boolean> =>
    (await git.run(['merge-base', '--is-ancestor', from, to])).code === 0;
  const isBehind = tips.length === 1 && (await leadsTo('HEAD', tips[0]!));
  const onlyForward = style.fastForward === '--ff-only' || (style.fastForward ?? style.rebase) === undefined;
  if (onlyForward && !isBehind && (await Promise.all(tips.map((tip) => leadsTo(tip, 'HEAD')))).includes(false))
    throw fatal('The branches have diverged. Pull with --rebase or --no-rebase.');
  if (onlyForward || !rebases(style)) return merging(style.fastForward);
  if (isBehind) return merging('--ff-only');
  const more = [
    { name: '--onto', value: tips[0] },
    style.rebase === 'merges' ? '--rebase-merges' : undefined,
    style.autostash,
  ];
  return rebase(context, partOf(invocation, 'rebase', joinFlags, [forkPoint || tips[0]!], more));
}

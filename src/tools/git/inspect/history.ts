import { permissionDenied, ScopeError } from '../../../base/errors.ts';
import { limits } from '../../../base/limits.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context } from '../context.ts';
import { Invocation } from '../invocation.ts';
import { logChanges, pathsOf, prunedLogChanges } from '../listings.ts';
import { refusal } from '../parse.ts';
import { hidesMany, judgeWalk, literalOf, withoutHidden } from '../pathspecs.ts';
import { fatal, findCommits, splitOperands } from '../revisions.ts';
import { flagGroups, namesIn } from '../table.ts';
import { builtInDiff } from './diff.ts';
import { followHistory } from './follow.ts';
import { maskingReflog, withoutHiddenWorkTrees } from './reflog.ts';
import { namesRefs, pinRefs, selectionOf, walksRefs, withSkipped, type Tips } from './selection.ts';
import { printsSources, Sources } from './sources.ts';

const changeFormats = [
  ...namesIn(flagGroups.diffOutput).filter((name) => name !== '--no-patch'),
  '--binary',
  '-c',
  '--cc',
];
const selectsByContent = namesIn(flagGroups.diffSelection);

/** For `shortlog`, `--summary` means only the counts. */
const showsChanges = (invocation: Invocation): boolean =>
  invocation.name !== 'shortlog' && invocation.has(...changeFormats);

/** With these `-m` walks no other commits than git would anyway. */
const prunesNoSide = ['-m', '--first-parent', '--full-history', '--simplify-merges', '--simplify-by-decoration'];
/** With paths, these name commits that are not selected: the nearest ones that touch those paths. */
const namesNeighbours = ['--parents', '--graph', '--boundary'];

/** Excluding paths can send git down another side of a merge, so a listing is repeated until it is clean. */
const mostRounds = 10;

/** `log`, `shortlog` and `rev-list`. */
export async function history(context: Context): Promise<GitOutput> {
  const { invocation, scope } = context;
  const { typed, revisions, pathspecs } = await splitOperands(context);
  const named = pathspecs.flatMap((each) => literalOf(context, each) ?? []);
  const hasPattern = named.length < pathspecs.length;
  const readsChanges = showsChanges(invocation) || invocation.has(...selectsByContent, '-L', '--follow');
  // Which commits touch a folder would tell when, and how often, the denied files in it changed.
  const readsPaths = readsChanges || hasPattern || !named.every((each) => scope.isFreeOfRules(each));
  if (invocation.has('--walk-reflogs')) {
    if (readsChanges || hasPattern)
      throw refusal('log -g with changes', 'List the commits with reflog, then show those that you need.');
    const walk = ['--walk-reflogs', '-m', ...invocation.only(...namesRefs), ...typed];
    const open = readsPaths ? withoutHidden(context, pathspecs, await judgeWalk(context, walk, pathspecs)) : pathspecs;
    return maskingReflog(context, (flags) =>
      printPlain(context, [...commandOf(context), ...flags, ...typed, '--', ...open]),
    );
  }
  if (
    revisions.length === 0 &&
    !walksRefs(invocation) &&
    !invocation.has('--merge') &&
    invocation.name !== 'rev-list'
  ) {
    // With no revision, shortlog would read stdin.
    if (readsPaths || invocation.name !== 'log') {
      const [head] = await findCommits(context, ['HEAD']);
      if (head === undefined) throw fatal('your current branch does not have any commits yet');
      revisions.push(head);
    }
  }

  const sources = printsSources(invocation) ? new Sources() : undefined;
  // The flags come first, so a commit that they lead to has its name from them.
  const [pinned, refs] = readsPaths ? await pinRefs(context, sources) : [context, { revisions: [] }];
  const marked = revisions.map((range, at) => sources?.markRange(range, typed[at] ?? 'HEAD') ?? range);
  const output = readsPaths
    ? await printJudged(pinned, { ...refs, revisions: [...refs.revisions, ...marked] }, pathspecs)
    : await printPlain(context, [...commandOf(context), ...marked, '--', ...pathspecs]);
  return sources ? { ...output, stdout: sources.restore(output.stdout) } : output;
}

async function printJudged(context: Context, tips: Tips, pathspecs: string[]): Promise<GitOutput> {
  const { invocation } = context;
  if (invocation.has('--follow', '-L')) {
    const followed = await followHistory(context, commandOf(context), tips, pathspecs);
    return followed ?? printJudged(withoutFollowing(context), tips, pathspecs);
  }
  const capped = await withDefaultCount(context, tips, pathspecs);
  const args = [...commandOf(capped), ...tips.revisions];
  const isPlain = !showsChanges(invocation) && !invocation.has(...selectsByContent);
  const print: Context['print'] = isPlain ? (all) => printPlain(capped, [...all], tips.input) : capped.print;
  return (await printCommits({ ...capped, print }, { args, tips, pathspecs })).output;
}

/** The commits that `--follow` selects for a folder, where it follows no rename. */
function withoutFollowing(context: Context): Context {
  const { invocation } = context;
  const same = ['--full-history', ...(invocation.has('-m', '--first-parent') ? [] : ['--no-merges'])];
  const flags = [...invocation.flags.filter(({ name }) => name !== '--follow'), ...same.map((name) => ({ name }))];
  context.notes.push('This path is or was a folder, so no rename is followed.');
  return { ...context, invocation: new Invocation('log', flags, []) };
}

function commandOf(context: Context): string[] {
  return [...withoutHiddenWorkTrees(context), ...(context.invocation.name === 'log' ? builtInDiff(context) : [])];
}

/** Pages come from stored output, so the first page of a log waits for all that is kept. */
async function printPlain(context: Context, args: string[], input?: string): Promise<GitOutput> {
  const { invocation, caller, notes } = context;
  if (invocation.name !== 'log' || invocation.has('--max-count') || caller.uncut) return context.print(args, { input });
  const output = await context.print(args, { input, maxBytes: limits.uncountedLogBytes });
  const note = 'For more commits, name a range, or pass -n or --skip.';
  if (output.truncated && !notes.includes(note)) notes.push(note);
  return output;
}

/** Adds a count to a log that would show the changes of too many commits. */
async function withDefaultCount(context: Context, tips: Tips, pathspecs: readonly string[]): Promise<Context> {
  const { invocation, caller, git, cwd, notes } = context;
  if (!showsChanges(invocation) || invocation.has('--max-count', ...selectsByContent) || caller.uncut) return context;
  const past = `--skip=${limits.commitsWithDiffs + Number(invocation.value('--skip') ?? 0)}`;
  const next = ['log', '--format=%H', '--max-count=1', ...selectionOf(invocation, true), past, ...tips.revisions];
  if ((await git.text([...next, '--', ...pathspecs], { cwd, input: tips.input })) === '') return context;
  notes.push(`Only the newest ${limits.commitsWithDiffs} commits are shown. Name a range, or pass -n or --skip.`);
  const count = { name: '--max-count', value: String(limits.commitsWithDiffs) };
  return { ...context, invocation: new Invocation(invocation.name, [count, ...invocation.flags], []) };
}

/** Given any pathspec, even an exclusion, `--simplify-by-decoration` also selects each commit that matches it. */
function printWithoutChanges(context: Context, { revisions, input }: Tips): Promise<GitOutput> {
  const { invocation, notes } = context;
  const way = 'To see what changed between two of these commits, use diff A B.';
  if (invocation.has(...selectsByContent))
    throw refusal('log --simplify-by-decoration with a search of unreadable changes', way);
  notes.push(`The changes are left out, since git cannot show just the readable ones here. ${way}`);
  const args = invocation.argv(...changeFormats, '-m');
  return context.print([...args, ...revisions, '--'], { input });
}

export interface Walk {
  /** The command to print, up to its `--`. */
  args: string[];
  tips: Tips;
  pathspecs: string[];
}

/** Prints commits with their changes, without the paths that the client may not read. Gives the other paths too. */
export async function printCommits(context: Context, walk: Walk): Promise<{ output: GitOutput; paths: string[] }> {
  const { invocation, scope } = context;
  const { revisions, input } = walk.tips;
  const showsMerges = invocation.name === 'show' || invocation.has('-m', '-c', '--cc', '--first-parent');
  // A search of content is left out of the listing, so nothing in the reply depends on what a hidden file holds.
  const isSearch = invocation.has(...selectsByContent) && invocation.name !== 'show';
  const hasPaths = walk.pathspecs.length > 0;
  const isPruned = hasPaths && !invocation.has(...prunesNoSide);
  // An unreadable path may be all that selects a merge, or a commit that is skipped.
  const listsMerges = (showsMerges || hasPaths) && !isPruned;
  const listed = hasPaths ? withSkipped(invocation) : invocation;
  const wholeWalk = ['--full-history', '-m', ...invocation.only('--boundary', ...namesRefs), ...revisions];
  let met: string[] | undefined;

  for (let round = 0; round < mostRounds; round++) {
    // Exclusions change which commits are selected, so patterns must be right for any that could be.
    if (hasPaths && !met && !invocation.has('--merge') && (invocation.has(...namesNeighbours) || hidesMany(scope)))
      met = await judgeWalk(context, wholeWalk, walk.pathspecs, input);
    const known = scope.hidden.size;
    const pathspecs = withoutHidden(context, walk.pathspecs, met);
    // Exclusions alone must not drop the commits that touch nothing else.
    const keepAll = known > 0 && !hasPaths ? ['--full-history', '--sparse'] : [];
    if (keepAll.length > 0 && invocation.has('--simplify-by-decoration'))
      return { output: await printWithoutChanges(context, walk.tips), paths: [] };
    const isCounted = !isSearch && (round === 0 || keepAll.length > 0);
    const listing = [...(listsMerges ? ['-m'] : []), ...selectionOf(listed, isCounted), ...revisions, ...keepAll];
    // Printing starts at once, since the listing is nearly always clean. If it is not, the output is dropped.
    const [output, changes] = await Promise.all([
      context.print([...walk.args, ...keepAll, '--', ...pathspecs], { input }),
      (isPruned ? prunedLogChanges : logChanges)(context, listing, pathspecs, input),
    ]);
    const paths = pathsOf(changes);
    if (paths.filter((path) => !scope.admits(path)).length === 0) return { output, paths };
    scope.withheld = true;
    if (met || (!hasPaths && !invocation.has('--merge'))) met = [...new Set([...(met ?? []), ...paths])];
    // With no readable conflict to keep to, git drops the pathspecs, and the exclusions with them.
    if (invocation.has('--merge') && scope.hidden.size === known)
      throw permissionDenied(
        'log --merge would show paths that this client may not read. Name the range in its place, such as HEAD...MERGE_HEAD.',
      );
  }
  throw new ScopeError(
    'limit_exceeded',
    'This history has too many unreadable paths to leave out. Name fewer paths or commits.',
  );
}

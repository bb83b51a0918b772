import { permissionDenied, ScopeError } from '../../../base/errors.ts';
import { limits } from '../../../base/limits.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context } from '../context.ts';
import { Invocation } from '../invocation.ts';
import { logChanges, pathsOf } from '../listings.ts';
import { refusal } from '../parse.ts';
import { literalOf, withoutHidden } from '../pathspecs.ts';
import { fatal, findCommits, splitOperands } from '../revisions.ts';
import { flagGroups, namesIn } from '../table.ts';
import { builtInDiff } from './diff.ts';
import { followHistory } from './follow.ts';
import { maskingReflog, withoutHiddenWorkTrees } from './reflog.ts';
import { pinRefs, selectionOf, walksRefs, type Tips } from './selection.ts';

const showsChanges = [
  ...namesIn(flagGroups.diffOutput).filter((name) => name !== '--no-patch'),
  '--binary',
  '-c',
  '--cc',
];
const selectsByContent = namesIn(flagGroups.diffSelection);

/** Excluding paths can send git down another side of a merge, so a listing is repeated until it is clean. */
const mostRounds = 10;

/** `log`, `shortlog` and `rev-list`. */
export async function history(context: Context): Promise<GitOutput> {
  const { invocation } = context;
  const { typed, revisions, pathspecs } = await splitOperands(context);
  // Which commits touch a readable path tells no name. A pattern could be used to spell one out.
  const hasPattern = pathspecs.some((each) => literalOf(context, each) === undefined);
  const readsPaths = hasPattern || invocation.has(...showsChanges, ...selectsByContent, '-L', '--follow');
  if (invocation.has('--walk-reflogs')) {
    if (readsPaths)
      throw refusal('log -g with changes', 'List the commits with reflog, then show those that you need.');
    return maskingReflog(context, (flags) =>
      printPlain(context, [...commandOf(context), ...flags, ...typed, '--', ...pathspecs]),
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
  if (!readsPaths) return printPlain(context, [...commandOf(context), ...revisions, '--', ...pathspecs]);

  const [pinned, tips] = await pinRefs(context, revisions);
  if (tips.revisions.length === 0 && walksRefs(invocation)) return { stdout: '', stderr: '', code: 0 };
  if (invocation.has('--follow', '-L')) return followHistory(pinned, commandOf(pinned), tips, pathspecs);
  const capped = await withDefaultCount(pinned, tips, pathspecs);
  const args = [...commandOf(capped), ...tips.revisions];
  return (await printCommits(capped, { args, tips, pathspecs })).output;
}

function commandOf(context: Context): string[] {
  return [...withoutHiddenWorkTrees(context), ...(context.invocation.name === 'log' ? builtInDiff(context) : [])];
}

/** Pages come from stored output, so the first page of a log waits for all that is kept. */
async function printPlain(context: Context, args: string[]): Promise<GitOutput> {
  const { invocation, caller, notes } = context;
  if (invocation.name !== 'log' || invocation.has('--max-count') || caller.uncut) return context.print(args);
  const output = await context.print(args, { maxBytes: limits.uncountedLogBytes });
  if (output.truncated) notes.push('For more commits, name a range, or pass -n or --skip.');
  return output;
}

/** Adds a count to a log that would show the changes of too many commits. */
async function withDefaultCount(context: Context, tips: Tips, pathspecs: readonly string[]): Promise<Context> {
  const { invocation, caller, git, cwd, notes } = context;
  if (!invocation.has(...showsChanges) || invocation.has('--max-count', ...selectsByContent) || caller.uncut)
    return context;
  const past = `--skip=${limits.commitsWithDiffs + Number(invocation.value('--skip') ?? 0)}`;
  const next = ['log', '--format=%H', '--max-count=1', ...selectionOf(invocation, true), past, ...tips.revisions];
  if ((await git.text([...next, '--', ...pathspecs], { cwd, input: tips.input })) === '') return context;
  notes.push(`Only the newest ${limits.commitsWithDiffs} commits are shown. Name a range, or pass -n or --skip.`);
  const count = { name: '--max-count', value: String(limits.commitsWithDiffs) };
  return { ...context, invocation: new Invocation(invocation.name, [count, ...invocation.flags], []) };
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

  for (let round = 0; round < mostRounds; round++) {
    const known = scope.hidden.size;
    const pathspecs = withoutHidden(context, walk.pathspecs);
    // Exclusions alone must not drop the commits that touch nothing else.
    const keepAll = known > 0 && walk.pathspecs.length === 0 ? ['--full-history', '--sparse'] : [];
    const isCounted = !isSearch && (round === 0 || keepAll.length > 0);
    const listing = [...(showsMerges ? ['-m'] : []), ...selectionOf(invocation, isCounted), ...revisions, ...keepAll];
    // Printing starts at once, since the listing is nearly always clean. If it is not, the output is dropped.
    const [output, changes] = await Promise.all([
      context.print([...walk.args, ...keepAll, '--', ...pathspecs], { input }),
      logChanges(context, listing, pathspecs, input),
    ]);
    const paths = pathsOf(changes);
    if (paths.filter((path) => !scope.admits(path)).length === 0) return { output, paths };
    scope.withheld = true;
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

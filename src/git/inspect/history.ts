import { ScopeError } from '../../base/errors.ts';
import type { GitOutput } from '../../repo/start-git.ts';
import type { Context } from '../context.ts';
import { limits } from '../limits.ts';
import { logChanges, pathsOf } from '../listings.ts';
import { readPathspec, withoutHidden } from '../pathspecs.ts';
import { fatal, findCommits, splitOperands } from '../revisions.ts';
import { flagGroups, namesIn } from '../table.ts';
import { builtInDiff } from './diff.ts';
import { followHistory } from './follow.ts';

const showsChanges = [
  ...namesIn(flagGroups.diffOutput).filter((name) => name !== '--no-patch'),
  '--binary',
  '-c',
  '--cc',
];
const selectsByContent = namesIn(flagGroups.diffSelection);
const selectsCommits = namesIn(flagGroups.commitSelection);
const countsCommits = namesIn(flagGroups.commitCount);
const namesRefs = ['--all', '--branches', '--tags', '--remotes'];

/** Excluding paths can send git down another side of a merge, so a listing is repeated until it is clean. */
const mostRounds = 10;

/** `log`, `shortlog` and `rev-list`. */
export async function history(context: Context): Promise<GitOutput> {
  const { invocation, caller, notes } = context;
  const { revisions, pathspecs } = await splitOperands(context);
  const isLog = invocation.name === 'log';
  const args = [...invocation.argv(), ...(isLog ? builtInDiff(context) : [])];
  // Which commits touch a readable path tells no name. A pattern could be used to spell one out.
  const hasPattern = pathspecs.some((typed) => readPathspec(context, typed).literal === undefined);
  const readsPaths = hasPattern || invocation.has(...showsChanges, ...selectsByContent, '-L', '--follow');
  if (revisions.length === 0 && !invocation.has(...namesRefs) && invocation.name !== 'rev-list') {
    // With no revision, shortlog would read stdin.
    if (readsPaths || !isLog) {
      const [head] = await findCommits(context, ['HEAD']);
      if (head === undefined) throw fatal('your current branch does not have any commits yet');
      revisions.push(head);
    }
  }
  if (!readsPaths) return context.print([...args, ...revisions, '--', ...pathspecs]);
  if (invocation.has('--follow', '-L')) return followHistory(context, args, revisions, pathspecs);

  const selection = [...invocation.only(...selectsCommits, '--left-right'), ...revisions];
  const count = invocation.only(...countsCommits);
  if (invocation.has(...showsChanges) && !invocation.has('--max-count', ...selectsByContent) && !caller.uncut) {
    const past = `--skip=${limits.commitsWithDiffs + Number(invocation.value('--skip') ?? 0)}`;
    const next = ['log', '--format=%H', '--max-count=1', past, ...selection, '--', ...pathspecs];
    if ((await context.git.text(next, { cwd: context.cwd })) !== '') {
      const limit = `--max-count=${limits.commitsWithDiffs}`;
      for (const list of [args, count]) list.push(limit);
      notes.push(`Only the newest ${limits.commitsWithDiffs} commits are shown. Name a range, or pass -n or --skip.`);
    }
  }
  return printCommits(context, { args: [...args, ...revisions], selection, count, pathspecs }).then(
    ({ output }) => output,
  );
}

export interface Walk {
  /** The command to print, up to its `--`. */
  args: string[];
  /** The flags and revisions that choose the same commits, and those that then count them. */
  selection: string[];
  count: string[];
  pathspecs: string[];
}

/** Prints commits with their changes, without the paths that the client may not read. Gives the other paths too. */
export async function printCommits(context: Context, walk: Walk): Promise<{ output: GitOutput; paths: string[] }> {
  const { invocation, scope } = context;
  const showsMerges = invocation.name === 'show' || invocation.has('-m', '-c', '--cc', '--first-parent');
  // A search of content is left out of the listing, so nothing in the reply depends on what a hidden file holds.
  const isSearch = invocation.has(...selectsByContent) && invocation.name !== 'show';

  for (let round = 0; round < mostRounds; round++) {
    const known = scope.hidden.size;
    const pathspecs = withoutHidden(context, walk.pathspecs);
    // Exclusions alone must not drop the commits that touch nothing else.
    const keepAll = known > 0 && walk.pathspecs.length === 0 ? ['--full-history', '--sparse'] : [];
    const isCounted = !isSearch && (round === 0 || keepAll.length > 0);
    const listing = [...(showsMerges ? ['-m'] : []), ...keepAll, ...(isCounted ? walk.count : []), ...walk.selection];
    // Printing starts at once, since the listing is nearly always clean. If it is not, the output is dropped.
    const [output, changes] = await Promise.all([
      context.print([...walk.args, ...keepAll, '--', ...pathspecs]),
      logChanges(context, listing, pathspecs),
    ]);
    const paths = pathsOf(changes);
    if (paths.filter((path) => !scope.admits(path)).length === 0) return { output, paths };
    scope.withheld = true;
  }
  throw new ScopeError(
    'limit_exceeded',
    'This history has too many unreadable paths to leave out. Name fewer paths or commits.',
  );
}

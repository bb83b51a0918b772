import { notSupported } from '../../../base/errors.ts';
import { withIndexCopy } from '../../../repo/index-file.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context } from '../context.ts';
import { pathsOf, rawFormat } from '../listings.ts';
import { narrowedTo, withoutHidden } from '../pathspecs.ts';
import { requireCommits, splitOperands, stashName } from '../revisions.ts';

/** Keeps git from handing a diff to a program that the repository names. */
export function builtInDiff({ git }: Context): string[] {
  return ['--no-ext-diff', ...(git.programs.some((program) => program.purpose === 'display') ? ['--no-textconv'] : [])];
}

export async function diff(context: Context): Promise<GitOutput> {
  const { revisions, pathspecs } = await splitOperands(context);
  return printDiff(context, context.invocation.argv().slice(1), revisions, pathspecs);
}

export async function stashShow(context: Context): Promise<GitOutput> {
  const { invocation, git } = context;
  const [stash] = await requireCommits(context, [stashName(invocation)]);
  const byDefault = git.config.isOn('stash.showpatch') ? ['--stat', '--patch'] : ['--stat'];
  const flags = invocation.flags.length > 0 ? invocation.argv().slice(2) : byDefault;
  return printDiff(context, flags, [`${stash}^`, stash!], []);
}

async function printDiff(
  context: Context,
  flags: string[],
  revisions: string[],
  pathspecs: string[],
): Promise<GitOutput> {
  const { git, invocation, scope, cwd } = context;
  if (
    revisions.length > 2 ||
    revisions.some((revision) => revision.endsWith('^@')) ||
    (revisions[1] && /\.\.|\^[!-]/.test(revisions.join()))
  )
    throw notSupported('git diff compares two states at most. For a merge, use show.');
  const sides = [...invocation.only('--cached', '--merge-base'), ...revisions];
  const onDisk = !invocation.has('--cached') && revisions.length < 2 && !/\.\.|\^[!-]/.test(revisions.join());
  const listing = ['diff', ...rawFormat.slice(1), '--name-only', ...sides, '--', ...pathspecs];
  const changed = pathsOf((await git.records(listing, { cwd })).map((path) => ({ path })));
  const admitted = changed.filter((path) => (onDisk ? scope.admitsOnDisk(path) : scope.admits(path)));
  scope.withheld ||= admitted.length < changed.length;

  const args = ['diff', ...flags, ...builtInDiff(context), ...revisions, '--'];
  if (revisions.length === 2 || /\.\./.test(revisions.join()))
    return context.print([...args, ...withoutHidden(context, pathspecs)]);
  const narrowed = [...args, ...narrowedTo(context, admitted, pathspecs)];
  const isPlainPatch = invocation.flags.length === 0;
  if (!onDisk || admitted.length === 0 || isPlainPatch) return context.print(narrowed);
  // Git leaves out the files that were only touched just when it may also rewrite the index.
  return withIndexCopy(git.repository, (copy) =>
    context.print(narrowed, {
      config: { 'diff.autoRefreshIndex': 'true', 'core.splitIndex': 'false' },
      environment: { GIT_INDEX_FILE: copy },
    }),
  );
}

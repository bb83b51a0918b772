import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context } from '../context.ts';
import { Invocation } from '../invocation.ts';
import { diffChanges, logChanges, pathsOf } from '../listings.ts';
import { refusal } from '../parse.ts';
import { mostListed, narrowedTo, withoutHidden } from '../pathspecs.ts';
import { fatal, requireCommits, requireRanges, splitOperands } from '../revisions.ts';
import { flagGroups, namesIn } from '../table.ts';
import { builtInDiff } from './diff.ts';
import { printCommits } from './history.ts';

export async function formatPatch(context: Context): Promise<GitOutput> {
  const { invocation, git } = context;
  if (!invocation.has('--stdout'))
    throw refusal('format-patch into files', 'Add --stdout, and save the reply with the write tool.');
  const { revisions: given, pathspecs } = await splitOperands(context);
  // A lone commit means all that came after it, unless there is a count.
  const isSince = given.length === 1 && /^\w+$/.test(given[0]!) && !invocation.has('--max-count', '--root');
  const [head] = await requireCommits(context, isSince || given.length === 0 ? ['HEAD'] : []);
  const revisions = isSince ? [`${given[0]}..${head}`] : given.length > 0 ? given : [head!];
  if (given.length === 0 && !invocation.has('--max-count', '--root')) return { stdout: '', stderr: '', code: 0 };
  const unsigned = git.config.get('format.signaturefile') === undefined ? [] : ['--no-signature'];
  const fixed = ['--no-cover-letter', ...unsigned, ...builtInDiff(context)];
  const args = ['format-patch', '--stdout', ...invocation.argv('--stdout').slice(1), ...fixed, ...revisions];
  const walking = new Invocation('log', [...invocation.flags, { name: '--no-merges' }], []);
  return (await printCommits({ ...context, invocation: walking }, { args, tips: { revisions }, pathspecs })).output;
}

/** Git takes no exclusions here, so with an unreadable path in either range only the commits are paired. */
export async function rangeDiff(context: Context): Promise<GitOutput> {
  const { invocation, scope } = context;
  const pinned = await requireRanges(context, invocation.operands);
  const walks = pinned.length === 3 ? [[`^${pinned[0]}`, ...pinned.slice(1)]] : pinned.map((range) => [range]);
  const changes = await Promise.all(walks.map((walk) => logChanges(context, ['--no-merges', ...walk])));
  const isOpen = pathsOf(changes.flat()).filter((path) => !scope.admits(path)).length === 0;
  scope.withheld ||= !isOpen;
  return context.print([...invocation.argv(), ...(isOpen ? [] : ['--no-patch']), ...pinned]);
}

const recursing = ['-r', '--binary', ...namesIn(flagGroups.diffOutput)].filter(
  (name) => !/^--(name-only|name-status|raw|no-patch)$/.test(name),
);

export async function diffTree(context: Context): Promise<GitOutput> {
  const { invocation, scope } = context;
  const { revisions, pathspecs } = await splitOperands(context);
  if (!/^\w+( \w+)?$/.test(revisions.join(' '))) throw fatal('diff-tree takes one commit or two.');
  const changes = await (revisions.length === 1
    ? logChanges(context, ['--no-walk', '-m', ...revisions], pathspecs)
    : diffChanges(context, revisions, pathspecs));
  scope.withheld ||= pathsOf(changes).filter((path) => !scope.admits(path)).length > 0;
  const args = [...invocation.argv(), ...builtInDiff(context), ...revisions];
  if (scope.hidden.size === 0) return context.print([...args, '--', ...pathspecs]);
  const deep = [...args, '-r', '--', ...withoutHidden(context, pathspecs, pathsOf(changes))];
  if (invocation.has(...recursing)) return context.print(deep);

  // Without -r git names a folder even for an excluded change, so it is given one readable path in each.
  const admitted = pathsOf(changes).filter((path) => !scope.refusal(path));
  const samples = [...new Map(admitted.map((path) => [path.split('/')[0], path])).values()];
  const isSwapped = samples.some((path) => [...scope.hidden].some((hidden) => hidden.startsWith(`${path}/`)));
  if (!invocation.has('-m') && !isSwapped && samples.length <= mostListed)
    return context.print([...args, '--', ...narrowedTo(context, samples, pathspecs)]);
  context.notes.push('Files are listed in the place of their folders, as with -r.');
  return context.print(deep);
}

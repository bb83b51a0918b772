import { notSupported } from '../../../base/errors.ts';
import { fastPath } from '../../../base/fast-path.ts';
import { limits } from '../../../base/limits.ts';
import { plural } from '../../../base/text.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import { holdsForeignObjects } from '../../../repo/trust.ts';
import type { Context, GitReply } from '../context.ts';
import { logListing, readRaw } from '../listings.ts';
import { narrowedTo } from '../pathspecs.ts';
import { lookUp, requireCommits, resolveAtPath, splitAtPath, splitOperands } from '../revisions.ts';
import { builtInDiff } from './diff.ts';
import { printCommits } from './history.ts';

export async function show(context: Context): Promise<GitReply> {
  const { operands } = context.invocation;
  if (!operands.some(splitAtPath))
    return (await fastPath('show-at-once', () => showAtOnce(context))) ?? showCommits(context);
  if (!operands.every(splitAtPath)) throw notSupported('Show commits in one call, and REV:path in another.');
  const outputs: GitOutput[] = [];
  for (const operand of operands) outputs.push(await showPath(context, operand));
  return {
    ...outputs.at(-1)!,
    stdout: outputs.map((output) => output.stdout).join(''),
    truncated: outputs.some((output) => output.truncated),
  };
}

async function showPath(context: Context, typed: string): Promise<GitOutput> {
  const { scope, git } = context;
  const { id, type, relative } = await resolveAtPath(context, splitAtPath(typed)!);
  if (type !== 'tree') return context.print(['cat-file', 'blob', id]);
  const names = (await git.records(['ls-tree', '-z', id])).flatMap((record) => {
    const name = record.slice(record.indexOf('\t') + 1);
    const path = relative === '' ? name : `${relative}/${name}`;
    const isFolder = record.startsWith('040000');
    if (isFolder ? scope.admitsFolder(path) : scope.admits(path)) return isFolder ? `${name}/\n` : `${name}\n`;
    scope.withheld = true;
    return [];
  });
  return { stdout: `tree ${typed}\n\n${names.join('')}`, stderr: '', code: 0 };
}

/**
 * The usual call, in one round of processes: the listing names the commit that it judges, and the output must start
 * with that one. Gives nothing where the full check is needed.
 */
async function showAtOnce(context: Context): Promise<GitOutput | undefined> {
  const { invocation, git, scope } = context;
  const [name = 'HEAD', ...others] = invocation.operands;
  const isUsual =
    /^(HEAD|[\da-f]{7,})([~^]\d*)*$/.test(name) &&
    others.length === 0 &&
    !invocation.paths &&
    !invocation.has('--format', '--pretty', '--oneline', '--abbrev-commit', '--no-patch', '--max-count') &&
    git.config.get('format.pretty') === undefined &&
    !holdsForeignObjects(git);
  if (!isUsual) return undefined;
  const [output, listing] = await Promise.all([
    context.print([...invocation.argv(), ...builtInDiff(context), name, '--'], { maxBytes: limits.plainShowBytes }),
    git.run(['log', '--no-walk', '-m', '--format=%H', ...logListing, `${name}^{commit}`, '--'], {
      maxBytes: limits.plainShowBytes,
    }),
  ]);
  const id = /^[\da-f]+/.exec(listing.stdout)?.[0];
  const isJudged =
    [output, listing].every(({ code, truncated }) => code === 0 && !truncated) &&
    output.stdout.startsWith(`commit ${id}`) &&
    readRaw(listing.stdout.split('\0')).every(({ path }) => !scope.refusal(path));
  return isJudged ? output : undefined;
}

async function showCommits(context: Context): Promise<GitReply> {
  const { invocation, caller } = context;
  const { typed, revisions, pathspecs } = await splitOperands(context);
  if (revisions.length === 0) revisions.push(...(await requireCommits(context, ['HEAD'])));
  // An annotated tag is shown with its own message, so it is named by its own id.
  const tags = await lookUp(context, typed.every((name) => /^(HEAD|@|[\da-f]{40})([~^]\d*)*$/.test(name)) ? [] : typed);
  const named = revisions.map((revision, index) => (tags[index]?.type === 'tag' ? tags[index].id : revision));

  const args = [...invocation.argv(), ...builtInDiff(context), ...named];
  if (
    invocation.flags.every(({ name }) => /^--(no-patch|format|pretty|oneline|date)$/.test(name)) &&
    invocation.has('--no-patch') &&
    pathspecs.length === 0
  )
    return context.print([...args, '--']);
  const tips = { revisions: ['--no-walk=unsorted', ...revisions] };
  const { output, paths } = await printCommits(context, { args, tips, pathspecs });
  if (caller.uncut || output.stdout.length <= limits.plainShowBytes) return output;

  const first = paths.slice(0, limits.summaryFiles);
  const stat = ['show', '--stat', '--no-renames', ...builtInDiff(context), ...named, '--'];
  const more = paths.length > first.length ? ` and ${plural(paths.length - first.length, 'more file')}\n` : '';
  return {
    ...output,
    summary: (await context.print([...stat, ...narrowedTo(context, first, pathspecs)])).stdout + more,
  };
}

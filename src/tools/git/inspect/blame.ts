import { invalidRequest } from '../../../base/errors.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context } from '../context.ts';
import { Invocation } from '../invocation.ts';
import { logChanges, pathsOf } from '../listings.ts';
import { hidesMailmap, isReadable } from '../mailmap.ts';
import { repositoryPath } from '../pathspecs.ts';
import { unquote } from '../quoting.ts';
import { findCommits, pinRanges, requireCommits, splitOperands } from '../revisions.ts';
import { builtInDiff } from './diff.ts';

/** If any line had another name, every line has a column for it, between the commit and the bracket. */
const withoutNames = /^\^?[\da-f]+ \([^()\n]* \d\d:\d\d:\d\d [+-]\d{4} +\d+\) /;

export async function blame(context: Context): Promise<GitOutput> {
  const { scope, git, caller } = context;
  const invocation = await withSafeCopies(context);
  await requireCommits(context, invocation.values('--ignore-rev'));
  const { revisions, pathspecs } = invocation.paths
    ? await splitOperands(context)
    : {
        revisions: await pinRanges(context, invocation.operands.slice(0, -1)),
        pathspecs: invocation.operands.slice(-1),
      };
  if (pathspecs.length !== 1 || revisions.some((revision) => revision === undefined))
    throw invalidRequest('Write: git blame [REV] -- FILE, with a revision that exists.');
  const file = repositoryPath(context, pathspecs[0]!);
  scope.requireFile(file);
  if (revisions.length === 0) caller.guard.entry('read', scope.absolute(file));

  // Git quotes a bad line of this file in its error.
  const ignoresSafely = git.config.all('blame.ignorerevsfile').every((name) => isReadable(context, name));
  const tail = [
    ...builtInDiff(context),
    ...(ignoresSafely ? [] : ['--no-ignore-revs-file']),
    ...(revisions as string[]),
    '--',
    pathspecs[0]!,
  ];
  // Git is then given an empty work tree.
  if (revisions.length === 0 && hidesMailmap(context)) tail.unshift(`--contents=${scope.absolute(file)}`);
  const output = await context.print([...invocation.argv(), ...tail]);
  if (output.code !== 0 || withoutNames.test(output.stdout)) return output;

  const listing = [...invocation.argv('--porcelain', '--line-porcelain'), '--incremental', ...tail];
  const origins = await git.text(listing, { cwd: context.cwd });
  const names = [...origins.matchAll(/^(?:filename|previous [\da-f]+) (.*)$/gm)].map((match) => unquote(match[1]!));
  if (names.every((name) => scope.admits(name))) return output;
  context.notes.push('Renames were not followed, since the file once had a name that this client may not read.');
  return context.print([...invocation.argv('-C'), '--no-follow', ...tail]);
}

/** `-C` compares lines with those of other files, so it would confirm a guess at what a hidden one holds. */
async function withSafeCopies(context: Context): Promise<Invocation> {
  const { invocation, scope, notes } = context;
  if (!invocation.has('-C')) return invocation;
  const named = await pinRanges(context, invocation.paths ? invocation.operands : invocation.operands.slice(0, -1));
  const tips = named.flatMap((range) => range?.match(/[\da-f]{40,}/g) ?? []);
  const [head] = await findCommits(context, ['HEAD']);
  const paths =
    head || tips.length > 0 ? pathsOf(await logChanges(context, ['-m', ...(head ? [head] : []), ...tips])) : [];
  if (!paths.some((each) => scope.refusal(each))) return invocation;
  notes.push('-C was left out, since the history holds files that this client may not read.');
  const flags = invocation.flags.filter(({ name }) => name !== '-C');
  return new Invocation(invocation.name, flags, invocation.operands, invocation.paths);
}

import path from 'node:path';
import { invalidRequest } from '../../../base/errors.ts';
import { startsAtHome } from '../../../base/paths.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context } from '../context.ts';
import { repositoryPath } from '../pathspecs.ts';
import { unquote } from '../quoting.ts';
import { pinRanges, splitOperands } from '../revisions.ts';
import { builtInDiff } from './diff.ts';

/** If any line had another name, every line has a column for it, between the commit and the bracket. */
const withoutNames = /^\^?[\da-f]+ \([^()\n]* \d\d:\d\d:\d\d [+-]\d{4} +\d+\) /;

export async function blame(context: Context): Promise<GitOutput> {
  const { invocation, scope, git, caller } = context;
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
  const output = await context.print([...invocation.argv(), ...tail]);
  if (output.code !== 0 || withoutNames.test(output.stdout)) return output;

  const listing = [...invocation.argv('--porcelain', '--line-porcelain'), '--incremental', ...tail];
  const origins = await git.text(listing, { cwd: context.cwd });
  const names = [...origins.matchAll(/^(?:filename|previous [\da-f]+) (.*)$/gm)].map((match) => unquote(match[1]!));
  if (names.every((name) => scope.admits(name))) return output;
  context.notes.push('Renames were not followed, since the file once had a name that this client may not read.');
  return context.print([...invocation.argv(), '--no-follow', ...tail]);
}

function isReadable({ caller, scope }: Context, configured: string): boolean {
  const typed = startsAtHome(configured) ? configured : path.resolve(scope.top, configured);
  return caller.guard.probe((guard) => guard.readable(typed)) !== undefined;
}

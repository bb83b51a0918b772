import type { GitOutput } from '../../repo/start-git.ts';
import type { Context } from '../context.ts';
import { pathsOf, statusEntries } from '../listings.ts';
import { checkPathspecs, narrowedTo } from '../pathspecs.ts';

export async function status(context: Context): Promise<GitOutput> {
  const { invocation, scope } = context;
  const pathspecs = invocation.allOperands;
  checkPathspecs(context, pathspecs);
  const flags = invocation.only('--untracked-files', '--ignored', '--ignore-submodules');
  const paths = pathsOf(await statusEntries(context, flags, pathspecs));
  const admitted = paths.filter((path) => scope.admitsEntry(path));
  scope.withheld ||= admitted.length < paths.length;
  return context.print([...invocation.argv(), '--', ...narrowedTo(context, admitted, pathspecs)]);
}

import type { Context } from '../context.ts';
import { checkPathspecs, excludingByGlob, literalOf } from '../pathspecs.ts';
import { fatal } from '../revisions.ts';
import { headOrEmpty } from '../revisions.ts';

export interface Matching {
  /** More flags for `ls-files`, where the command looks beyond the index. */
  among?: readonly string[];
  /** Whether git fails at a pathspec that matches nothing. */
  mustMatch?: boolean;
}

/**
 * Checks the pathspecs of a changing command, and gives them so that no pattern matches a hidden path. Otherwise
 * git's answer, or a refusal, would tell whether one does.
 */
export async function scopedPathspecs(
  context: Context,
  pathspecs: readonly string[],
  { among = [], mustMatch = true }: Matching = {},
): Promise<string[]> {
  const { git, scope, cwd } = context;
  checkPathspecs(context, pathspecs);
  const isExclusion = (typed: string): boolean => /^:(\/*[!^]|\([^)]*exclude)/.test(typed);
  const hidden = new Set<string>();
  for (const pattern of pathspecs.filter((typed) => literalOf(context, typed) === undefined && !isExclusion(typed))) {
    // A branch may have no commit yet.
    const sources = among.includes('--with-tree=HEAD')
      ? [...among, `--with-tree=${await headOrEmpty(context)}`]
      : among;
    const matches = await git.records(['ls-files', '-z', '--full-name', '--cached', ...sources, '--', pattern], {
      cwd,
    });
    const closed = matches.map((name) => name.replace(/\/$/, '')).filter((name) => scope.refusal(name));
    if (mustMatch && closed.length === matches.length) throw fatal(`pathspec '${pattern}' did not match any files`);
    for (const name of closed) hidden.add(name);
  }
  return [...pathspecs, ...[...hidden].flatMap(excludingByGlob)];
}

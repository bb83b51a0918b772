import path from 'node:path';
import { startsAtHome } from '../../base/paths.ts';
import type { RunOptions } from '../../repo/git.ts';
import { withEmptyWorkTree } from '../../repo/scratch.ts';
import type { Context } from './context.ts';

const mapsNames = /^(log|show|shortlog|blame|rev-list|reflog|format-patch|range-diff|for-each-ref|branch|tag|stash)$/;

/** Whether the client may read a file that the config names. */
export function isReadable({ caller, scope }: Pick<Context, 'caller' | 'scope'>, configured: string): boolean {
  const typed = startsAtHome(configured) ? configured : path.resolve(scope.top, configured);
  return caller.guard.probe((guard) => guard.readable(typed)) !== undefined;
}

export function hidesMailmap(context: Pick<Context, 'caller' | 'scope'>): boolean {
  const { scope } = context;
  return scope.stat('.mailmap') !== undefined && (!!scope.refusal('.mailmap') || !isReadable(context, '.mailmap'));
}

/** Git has no switch that stops it from reading `.mailmap`, so it is given a work tree with none. */
export function withoutHiddenMailmap<Result>(
  context: Pick<Context, 'caller' | 'scope' | 'git' | 'cwd'>,
  command: string,
  run: (options: RunOptions) => Promise<Result>,
): Promise<Result> {
  const { git, scope, cwd } = context;
  if (!mapsNames.test(command)) return run({});
  const [file, blob] = ['file', 'blob'].map((name) =>
    git.config.settings.findLast(({ key }) => key === `mailmap.${name}`),
  );
  const config = {
    ...(file && !git.provenance.isUsers(file) && !isReadable(context, file.value) && { 'mailmap.file': '' }),
    ...(blob && scope.refusal(/:(.*)/s.exec(blob.value)?.[1] ?? '.git') && { 'mailmap.blob': '' }),
  };
  if (!hidesMailmap(context)) return run({ config });
  return withEmptyWorkTree(git, scope.relative(cwd), (options) => run({ ...options, config }));
}

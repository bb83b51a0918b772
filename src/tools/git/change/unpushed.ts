import { ScopeError } from '../../../base/errors.ts';
import { isOff } from '../../../repo/config.ts';
import { Git } from '../../../repo/git.ts';
import { repositoryAt } from '../../../repo/repository.ts';
import type { Context } from '../context.ts';
import { logChanges } from '../listings.ts';

/** The check of `push.recurseSubmodules`. Git's own would run in each submodule, under that one's config. */
export async function requirePushedSubmodules(context: Context, remote: string, tips: string[]): Promise<void> {
  const { git, scope, caller } = context;
  const setting = git.config.settings.findLast(({ key }) => /^(push\.recursesubmodules|submodule\.recurse)$/.test(key));
  if (!setting || isOff(git.config.get(setting.key) ?? 'false') || tips.length === 0 || git.isBare) return;
  if ((await git.submodulePaths()).length === 0) return;
  const changes = await logChanges(context, ['-m', '--ignore-missing', ...tips, '--not', `--remotes=${remote}`]);
  const links = changes.filter(({ newMode }) => newMode === '160000');
  for (const path of new Set(links.map((link) => link.path))) {
    const repository = scope.isPlainFolder(path) ? repositoryAt(scope.absolute(path)) : undefined;
    if (!repository) continue;
    const inner = await Git.open(repository, caller.host);
    const first = async (...args: string[]): Promise<string> => (await inner.run(['rev-list', '-n1', ...args])).stdout;
    const ids = links.filter((link) => link.path === path).map((link) => link.newId);
    if (!(await first('--remotes')) || !(await first('--ignore-missing', ...new Set(ids), '--not', '--remotes')))
      continue;
    const step = scope.admitsFolder(path)
      ? `First run push with cwd ${scope.show(path)}.`
      : 'This client may not read it, so ask the user to push.';
    throw new ScopeError(
      'conflict',
      `Nothing was pushed: a submodule has a commit that is on none of its remotes, and ${setting.key} forbids that. ${step}`,
    );
  }
}

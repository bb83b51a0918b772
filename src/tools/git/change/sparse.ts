import { invalidRequest, notSupported } from '../../../base/errors.ts';
import { parentOf } from '../../../base/relative-paths.ts';
import { entriesOf, pathOfEntry } from '../../../repo/snapshot.ts';
import type { Context } from '../context.ts';
import { repositoryPath } from '../pathspecs.ts';
import { coneFolders, keptBy } from './cone.ts';
import type { Plan, Target } from './plan.ts';

/** Only the cone mode, in which the patterns are folders. */
export async function sparseCheckout(context: Context): Promise<Plan> {
  const { invocation, git, scope } = context;
  const action = invocation.name.slice('sparse-checkout '.length);
  const isSparse = git.config.isOn('core.sparsecheckout');
  if (isSparse && action !== 'disable' && !git.config.isOn('core.sparsecheckoutcone'))
    throw notSupported('This sparse checkout is by patterns, not by folders. Run sparse-checkout disable first.');
  if (!isSparse && action === 'set' && git.version < 35)
    throw notSupported('This git cannot start a sparse checkout with set. Run sparse-checkout init --cone first.');
  const named = invocation.operands.map((typed) => repositoryPath(context, typed));
  if (named.some((folder) => folder === '' || /[*?[\\\n]|^[!-]/.test(folder)))
    throw invalidRequest('Name plain folders, not patterns.');
  for (const folder of named) scope.requireNamed(folder);
  const cone = [...named, ...(isSparse && action !== 'set' ? await coneFolders(git) : [])];
  const isKept = action === 'disable' ? (): boolean => true : keptBy(cone);

  const checkout: Target[] = [];
  const emptied = new Set<string>();
  for (const entry of entriesOf(await context.before!.snapshot)) {
    const path = pathOfEntry(entry);
    if (isKept(parentOf(path)) === /^[Ss]/.test(entry)) checkout.push({ path, newMode: entry.slice(2, 8) });
    for (let up = parentOf(path); !emptied.has(up) && !isKept(up); up = parentOf(up)) emptied.add(up);
  }
  const mode = action === 'init' || (action === 'set' && git.version >= 35) ? ['--cone'] : [];
  return {
    args: [...invocation.argv('--cone'), ...mode, ...named],
    // Git removes a folder that leaves the cone with the ignored files in it.
    checkout: [...checkout, ...[...emptied].filter((path) => scope.stat(path)).map((path) => ({ path }))],
    sparesChanges: true,
    movesBranch: true,
    options: { cwd: scope.top },
  };
}

import { invalidRequest } from '../../../base/errors.ts';
import { join } from '../../../base/relative-paths.ts';
import { holdsLfsObjects } from '../../../repo/lfs.ts';
import type { Context } from '../context.ts';
import type { Plan } from './plan.ts';
import { defaultRemote, over, reachRemotes } from './remotes.ts';

/** LFS uploads from a hook that it installs in passing, which it cannot do while hooks are off. */
export async function installLfsHooks({ git, caller, cwd }: Context): Promise<void> {
  const usesLfs = git.config.get('filter.lfs.clean') !== undefined && holdsLfsObjects(git.repository);
  if (!usesLfs || git.config.get('core.hookspath') !== undefined) return;
  await git.change(caller.guard.silent.executable(cwd), ['lfs', 'update'], { stockHooks: true });
}

/** The user's own config is out of scope, so it is always for this repository. */
export function lfsInstall({ git }: Context): Plan {
  const hooks = git.config.get('core.hookspath') === undefined ? [] : ['--skip-repo'];
  return { args: ['lfs', 'install', '--local', ...hooks], movesBranch: true, options: { stockHooks: true } };
}

/** `track` and `untrack`. */
export function lfsTrack({ invocation, scope, cwd, caller }: Context): Plan {
  if (invocation.operands.some((pattern) => /[\n\r]/.test(pattern))) throw invalidRequest('A pattern is one line.');
  const attributes = join(scope.relative(cwd), '.gitattributes');
  // LFS would write through a link.
  caller.guard.writable(scope.absolute(attributes));
  return { args: [...invocation.argv(), ...invocation.operands], removes: [attributes] };
}

export async function lfsPull(context: Context): Promise<Plan> {
  const { invocation, git, scope } = context;
  const [name = await defaultRemote(context)] = invocation.operands;
  const remotes = await reachRemotes(context, [name]);
  const files = (await git.text(['lfs', 'ls-files'])).matchAll(/^\w+ - (.*)$/gm);
  return {
    args: ['lfs', 'pull', name],
    checkout: Array.from(files, ([, path]) => ({ path: path! })),
    sparesChanges: true,
    options: { ...over(remotes), cwd: scope.top },
  };
}

import { holdsLfsObjects } from '../../../repo/lfs.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context } from '../context.ts';
import type { Plan } from './plan.ts';
import { currentBranch, defaultRemote, mayReach, over, reachRemotes, remoteNames } from './remotes.ts';

/** LFS uploads from a hook that it installs in passing, which it cannot do while hooks are off. */
export async function installLfsHooks({ git, caller, cwd }: Context): Promise<void> {
  const usesLfs = git.config.get('filter.lfs.clean') !== undefined && holdsLfsObjects(git.repository);
  if (!usesLfs || git.config.get('core.hookspath') !== undefined) return;
  await git.change(caller.guard.silent.executable(cwd), ['lfs', 'update'], { stockHooks: true });
}

/** Whether LFS may download for a checkout. A request names any object that the client likes, so it needs leave as a fetch does. */
export async function mayDownloadLfs(context: Context): Promise<boolean> {
  const { config } = context.git;
  const names = remoteNames(config);
  if (names.length === 0 || !config.settings.some(({ key }) => key.startsWith('filter.lfs.'))) return false;
  const usual = config.get('remote.lfsdefault') ?? (names.length === 1 ? names[0]! : 'origin');
  // LFS asks the remote of the branch that HEAD is on at that moment, or else the usual one, unless it is to try all.
  const triesAll = config.isOn('lfs.remote.searchall') || config.isOn('lfs.remote.autodetect');
  const leavesBranch = /^(switch|checkout|rebase|worktree add|stash branch|bisect .*)$/.test(context.invocation.name);
  const current = `branch.${await currentBranch(context)}.remote`;
  const ofBranches = config.settings
    .filter(({ key }) => (leavesBranch ? /^branch\..*\.remote$/s.test(key) : key === current))
    .map(({ value }) => value);
  const used = [...(triesAll ? names : []), usual, ...ofBranches].filter(
    (name) => names.includes(name) || /[:/]/.test(name),
  );
  for (const name of new Set(used)) if (!(await mayReach(context, name))) return false;
  return used.length > 0;
}

const missingObject =
  /^(?:Downloading .*\n)?Error downloading object: .*\n(?:\n?Errors logged to .*\nUse `git lfs logs last`.*\n)?/gm;

/** Puts a note in the place of what LFS says of each file that it was not let download. */
export function withoutLfsErrors({ notes }: Context, output: GitOutput): GitOutput {
  const stderr = output.stderr.replace(missingObject, '');
  if (stderr !== output.stderr)
    notes.push(
      'Some LFS files hold only their pointers, since this client has no leave to reach the remote. Run lfs pull to get them.',
    );
  return { ...output, stderr };
}

/** The user's own config is out of scope, so it is always for this repository. */
export function lfsInstall({ git }: Context): Plan {
  const hooks = git.config.get('core.hookspath') === undefined ? [] : ['--skip-repo'];
  return { args: ['lfs', 'install', '--local', ...hooks], movesBranch: true, options: { stockHooks: true } };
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

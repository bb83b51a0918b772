import { ScopeError } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import { abridge } from '../../base/text.ts';
import type { Git, RunOptions } from '../../repo/git.ts';
import { withHookGate } from '../../repo/hook-gate.ts';
import { hasHook, hookFingerprint, isManagersFile, programPaths, wouldRun, type Trigger } from '../../repo/hooks.ts';
import { isTrusted, rememberTrust } from '../../repo/trust.ts';
import { mayFollowFolder } from './change/displaced.ts';
import type { Plan } from './change/plan.ts';
import { isInClosedFile } from './closed-settings.ts';
import type { Caller, Context } from './context.ts';
import { maskCredentials } from './quoting.ts';

export function shellWord(word: string): string {
  return /^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Whether a command runs hooks or programs of the repository's own. If it does, the user has allowed them. */
export async function requireTrust(caller: Caller, git: Git, trigger: Trigger): Promise<boolean> {
  const running = await wouldRun(git, [trigger]);
  if (running.length === 0) return false;
  if (caller.guard.policy.has('git-hooks')) return true;
  const { identity } = caller.author;
  const fingerprint = await hookFingerprint(git);
  if (isTrusted(identity, git, fingerprint)) return true;

  const folder = git.repository.top;
  // A helper's command line may hold a password.
  const named = running.map((each) =>
    abridge(maskCredentials(each.replace(/^(credential\.\S*|core\.askpass) = .*/s, '$1')), 120),
  );
  try {
    caller.confirm(
      `Let git run the hooks and programs of the repository at ${folder}? This command runs ${named.join(', ')}. ` +
        'They have your full rights, and may run files that the assistant can edit. ' +
        `A yes holds until their content changes (now ${fingerprint.slice(0, 12)}).`,
      `The user can run \`scopefs trust ${shellWord(folder)} ${caller.launchFlags}\`, or allow git-hooks.`,
    );
  } catch (error) {
    if (error instanceof ScopeError)
      error.message = error.message.replace(named.join(', '), () => forClient(caller, git, running));
    throw error;
  }
  rememberTrust(identity, git, fingerprint);
  return true;
}

/** The user is shown each command line. The client gets what `config` would show it: the keys in the files that it may read. */
function forClient({ guard }: Caller, git: Git, running: readonly string[]): string {
  const place = { git, scope: { policy: guard.policy, top: git.repository.top } };
  const open = [...git.config.settings, ...git.config.dormant].filter((setting) => !isInClosedFile(place, setting));
  const told = running.map((each) =>
    each.includes(' = ') ? (open.find(({ key }) => each.startsWith(`${key} = `))?.key ?? 'a configured program') : each,
  );
  return maskCredentials([...new Set(told)].join(', '));
}

export function requireForce({ caller, scope }: Context, action: string): void {
  if (!scope.policy.has('git-force'))
    caller.confirm(`Let git ${action}, in ${scope.top}? This cannot be taken back.`, 'The user can allow git-force.');
}

interface Leave {
  /** Whether the repository's own hooks and programs are to run. */
  trusted: boolean;
  /** What the hooks must still be when each runs, where the command writes files. */
  watch?: Watch;
}

interface Watch {
  fingerprint: string;
  /** Whether git may write a file that the plan does not name. */
  mayStray(): Promise<boolean>;
}

function triggerOf({ args }: Plan): Trigger {
  const style = args.findLast((word) => /^--(ff|no-ff|ff-only)$/.test(word));
  return args[0] === 'merge' && style === '--ff-only' ? 'fast-forward' : (args[0] as Trigger);
}

export function runsHooks({ git }: Context, plan: Plan, trusted: boolean): boolean {
  return plan.args.length > 0 && (trusted || git.hooks().isUsers) && hasHook(git, triggerOf(plan));
}

export async function allowHooks(context: Context, plan: Plan): Promise<Leave> {
  const { caller, scope, git } = context;
  const trigger = triggerOf(plan);
  if (plan.args.includes('--no-verify') && (await wouldRun(git, [trigger])).length + Number(git.hooks().isUsers) > 0)
    requireForce(context, `${plan.args[0]} without the checks of its hooks`);
  const trusted = await requireTrust(caller, git, trigger);
  const written = [...(plan.checkout ?? []).map(({ path }) => path), ...(plan.removes ?? [])];
  if (!(plan.checkout ?? plan.removes) || scope.policy.has('git-hooks')) return { trusted };

  // Trust is in the hooks as they are now, and git would run the ones that it has just checked out.
  const sources = (await programPaths(git, trusted)).filter(
    (source) => !isWithin(source, git.repository.commonDirectory),
  );
  const replacesHooks = written
    .map((path) => scope.absolute(path))
    .some(
      (file) =>
        (trusted && isManagersFile(file)) || sources.some((source) => isWithin(file, source) || isWithin(source, file)),
    );
  if (replacesHooks) confirmNewHooks(context);
  if (replacesHooks || !trusted) return { trusted: replacesHooks };
  const mayStray = async (): Promise<boolean> => {
    const targets = [...(plan.checkout ?? []), ...(plan.removes ?? []).map((path) => ({ path }))];
    return !!plan.merges && !!context.before && mayFollowFolder(targets, await context.before.snapshot).length > 0;
  };
  return { trusted, watch: { fingerprint: await hookFingerprint(git), mayStray } };
}

/** Git may write a file that no plan foresaw, as when it follows a renamed folder. So each hook is checked as it runs. */
export function watchingHooks<Result>(
  context: Context,
  watch: Watch | undefined,
  onRefusal: (error: unknown) => void,
  run: (options: RunOptions) => Promise<Result>,
): Promise<Result> {
  if (!watch) return run({});
  const mayRun = async (): Promise<boolean> => {
    try {
      if ((await hookFingerprint(context.git)) !== watch.fingerprint) confirmNewHooks(context);
      return true;
    } catch (error) {
      onRefusal(error);
      return false;
    }
  };
  return withHookGate(context.git, mayRun, async (gate) => {
    if (!gate && (await watch.mayStray()))
      context.caller.confirm(
        `\`${context.invocation.toString()}\` may move files after a renamed folder, and on this system the hooks of ${context.scope.top} cannot be checked again before they run with your full rights. Let it?`,
        'The user can run the command themselves, or allow git-hooks.',
      );
    return run(gate ?? {});
  });
}

function confirmNewHooks({ caller, scope, invocation }: Context): void {
  caller.confirm(
    `\`${invocation.toString()}\` changes the hooks or the git config of ${scope.top}, and may then run the new ones with your full rights. Let it?`,
    'The user can run the command themselves, or allow git-hooks.',
  );
}

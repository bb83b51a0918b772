import { abridge } from '../../base/text.ts';
import type { Git } from '../../repo/git.ts';
import { hookFingerprint, wouldRun, type Trigger } from '../../repo/hooks.ts';
import { isTrusted, rememberTrust } from '../../repo/trust.ts';
import type { Caller } from './context.ts';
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
  caller.confirm(
    `Let git run the hooks and programs of the repository at ${folder}? This command runs ${named.join(', ')}. ` +
      'They have your full rights, and may run files that the assistant can edit. ' +
      `A yes holds until their content changes (now ${fingerprint.slice(0, 12)}).`,
    `The user can run \`scopefs trust ${shellWord(folder)} ${caller.launchFlags}\`, or allow git-hooks.`,
  );
  rememberTrust(identity, git, fingerprint);
  return true;
}

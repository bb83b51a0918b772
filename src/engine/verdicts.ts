import { toScopeError } from '../base/errors.ts';
import type { Guard } from '../guard/guard.ts';
import type { Right } from '../policy/rule.ts';
import { isProgram } from '../system/environment.ts';
import { lstatOrNone } from '../system/real-path.ts';
import type { Verdict } from './views.ts';

/** What a client may do at a path, and which rule decides. */
export function verdictsOf(guard: Guard, typed: string): Verdict[] {
  return (['read', 'write', 'execute'] as const).map((right) => ({ right, ...verdict(guard, right, typed) }));
}

/** Asks the guard itself, so that the answer is the one a tool would get. */
function verdict(guard: Guard, right: Right, typed: string): Omit<Verdict, 'right'> {
  const absolute = guard.absolute(typed);
  const stats = lstatOrNone(absolute);
  // No grant would help where a deny rule applies, so that is the reason to give.
  if (right === 'execute' && stats && !stats.isDirectory() && guard.policy.refusal(right, absolute)?.kind !== 'deny') {
    if (guard.policy.parts.namedExactly.includes(absolute) && isProgram(absolute))
      return { answer: 'yes', reason: 'it is a granted program' };
    if (stats.isFile())
      return { answer: 'no', reason: 'a file runs only if it is executable and "execute" or --exec names it exactly.' };
  }
  try {
    const checks = {
      read: () => guard.readable(typed),
      write: () => (stats?.isDirectory() ? guard.entry('write', typed) : guard.writable(typed)),
      execute: () => guard.executable(typed),
    };
    return { answer: 'yes', reason: `granted by "${guard.policy.grantOf(right, checks[right]().real)?.text}"` };
  } catch (error) {
    const isAsked = right === 'write' && guard.probe((silent) => silent.writable(typed, { mayAsk: true }));
    const reason = toScopeError(error).message.replace(`No ${right} access to ${guard.show(absolute)}: `, '');
    return { answer: isAsked ? 'asks' : 'no', reason: toUser(reason) };
  }
}

/** A denial is worded for the client, and ends with what the user can do about it. This says that to the user. */
export function toUser(denial: string): string {
  return denial
    .replace(
      /Only the user can remove that rule\.$/,
      'You can remove it from "deny" in the permissions file, or from --deny.',
    )
    .replace(/Ask the user to change it\.$/, 'You can change it yourself.')
    .replace(/ (Use the git tools|Work elsewhere)\.$/, '')
    .replace('. The user can ', '. You can ');
}

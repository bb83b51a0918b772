import { ScopeError } from '../base/errors.ts';
import type { Invocation } from './invocation.ts';

/** The stash that a command means. Any merge commit would pass for one with git, so only the list's are taken. */
export function stashName(invocation: Invocation): string {
  invocation.expectOperands(0, 1, '[stash@{N}]');
  const number = /^(?:(\d+)|stash@\{(\d+)\}|stash)$/.exec(invocation.operands[0] ?? '0');
  if (!number) throw new ScopeError('invalid_request', 'Name a stash as stash@{N}. `stash list` shows them.');
  return `stash@{${number[1] ?? number[2] ?? 0}}`;
}

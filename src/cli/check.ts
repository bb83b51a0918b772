import path from 'node:path';
import { toScopeError } from '../base/errors.ts';
import type { Guard } from '../guard/guard.ts';
import type { Right } from '../policy/rule.ts';
import { isProgram } from '../system/environment.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { createEngine, withWorkspace } from './engine.ts';
import { usageError, type CommandLine } from './flags.ts';
import { print } from './print.ts';

export function run(line: CommandLine): Promise<number> {
  if (line.positionals.length === 0) throw usageError('check needs at least one PATH.');
  return withWorkspace(createEngine(), line.launch(), ({ guard }) => {
    // A person means the folder that the shell is in. Outside the roots that is no use, and the tools' rule applies.
    const cwd = process.cwd();
    for (const given of line.positionals) {
      const typed = guard.policy.rootOf(cwd) && !/^(~|file:)/.test(given) ? path.resolve(cwd, given) : given;
      const verdicts = (['read', 'write', 'execute'] as const).map(
        (right) => `  ${right.padEnd(8)} ${verdict(guard, right, typed)}`,
      );
      print([guard.absolute(typed), ...verdicts].join('\n'));
    }
    return Promise.resolve(0);
  });
}

/** Asks the guard itself, so that the answer is the one a tool would get. */
function verdict(guard: Guard, right: Right, typed: string): string {
  const absolute = guard.absolute(typed);
  const stats = lstatOrNone(absolute);
  if (right === 'execute' && stats && !stats.isDirectory()) {
    if (guard.policy.parts.namedExactly.includes(absolute) && isProgram(absolute))
      return 'yes  it is a granted program';
    if (stats.isFile()) return 'no   a file runs only if it is executable and "execute" or --exec names it exactly.';
  }
  try {
    const checks = {
      read: () => guard.readable(typed),
      write: () => (stats?.isDirectory() ? guard.entry('write', typed) : guard.writable(typed)),
      execute: () => guard.executable(typed),
    };
    return `yes  granted by "${guard.policy.grantOf(right, checks[right]().real)?.text}"`;
  } catch (error) {
    const isAsked = right === 'write' && guard.probe((silent) => silent.writable(typed, { mayAsk: true }));
    return `${isAsked ? 'asks' : 'no  '} ${toScopeError(error).message.replace(`No ${right} access to ${guard.show(absolute)}: `, '')}`;
  }
}

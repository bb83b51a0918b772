import path from 'node:path';
import { verdictsOf } from '../engine/verdicts.ts';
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
      const verdicts = verdictsOf(guard, typed).map(
        ({ right, answer, reason }) => `  ${right.padEnd(8)} ${answer.padEnd(4)} ${reason}`,
      );
      print([guard.absolute(typed), ...verdicts].join('\n'));
    }
    return Promise.resolve(0);
  });
}

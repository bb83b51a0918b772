import * as z from 'zod';
import { limits } from '../../base/limits.ts';
import { abridge } from '../../base/text.ts';
import { grantedPrograms } from '../../guard/programs.ts';
import {
  cwdArgument,
  nextPage,
  processOutput,
  progressOf,
  renderProcess,
  timeoutArgument,
  type Remainder,
} from '../process-output.ts';
import { cursorArgument, defineTool, type Call } from '../tool.ts';

const narrow = 'To narrow it, ask the program for less.';

export const executeTool = defineTool({
  name: 'execute',
  description:
    'Run a program that the user has granted (`list` with no arguments names them). There is no shell and no stdin.',
  effect: 'program',
  paged: true,
  offeredTo: (policy) => grantedPrograms(policy).length > 0,
  input: z.object({
    command: z.string().describe('Its name or path'),
    args: z.array(z.string()).optional(),
    cwd: cwdArgument,
    timeout_ms: timeoutArgument,
    cursor: cursorArgument,
  }),
  output: processOutput,
  commandOf: ({ command }) => abridge(command, 200),
  async run({ command, args = [], cwd, timeout_ms = limits.processMs }, call: Call<Remainder>) {
    if (call.position) return nextPage(call, call.position, { narrow });
    const { runProgram } = await import('./run-program.ts');
    const { stdout, stderr, code, notes } = await runProgram(call.guard, {
      program: command,
      environment: call.environment,
      umask: call.umask,
      args,
      cwd,
      timeoutMs: timeout_ms,
      signal: call.signal,
      onOutput: progressOf(call, { quote: true }),
    });
    return nextPage(call, { stdout, stderr, exit_code: code }, { narrow, notes, withEnd: true });
  },
  render: renderProcess,
});

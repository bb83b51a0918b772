import * as z from 'zod';
import { abridge } from '../../base/text.ts';
import { grantedPrograms } from '../../guard/programs.ts';
import { cwdArgument, nextPage, renderProcess, timeoutArgument, type Remainder } from '../process-output.ts';
import { cursorArgument, defineTool, type Call } from '../tool.ts';
import { describeChanges, narrow } from './reply.ts';

export const executeTool = defineTool({
  name: 'execute',
  description:
    'Run a granted program (`list` names them), with no shell, in a sandbox of your scope. Changes to files that git does not ignore can be undone.',
  effect: 'program',
  paged: true,
  offeredTo: (policy) => grantedPrograms(policy).length > 0,
  input: z.object({
    command: z.string().describe('Its name or path'),
    args: z.array(z.string()).optional(),
    cwd: cwdArgument,
    env: z.array(z.string()).optional().describe('NAME=value'),
    stdin: z.string().optional(),
    background: z.boolean().optional().describe('Leave it running; see process. No undo'),
    timeout_ms: timeoutArgument,
    cursor: cursorArgument,
  }),
  output: () =>
    z.object({
      stdout: z.string(),
      stderr: z.string(),
      exit_code: z.int().optional(),
      changed: z.array(z.object({ path: z.string(), action: z.enum(['created', 'modified', 'deleted']) })).optional(),
      undo_id: z.string().optional(),
      process_id: z.string().optional(),
    }),
  // Models often give variables as an object.
  reshape: ({ env, ...args }) => ({
    ...args,
    env: env?.constructor === Object ? Object.entries(env).map(([name, value]) => `${name}=${value}`) : env,
  }),
  commandOf: ({ command }) => abridge(command, 200),
  async run(request, call: Call<Remainder>) {
    if (call.position) return nextPage(call, call.position, { narrow });
    if (!request.background) return (await import('./foreground.ts')).runInForeground(request, call);
    const process_id = await (await import('./background.ts')).startInBackground(request, call);
    return { stdout: '', stderr: '', process_id };
  },
  render(result, guard) {
    if (result.process_id !== undefined)
      return `Started. Read its output with process. process_id: ${result.process_id}`;
    return [describeChanges(result, guard), renderProcess(result)].filter(Boolean).join('\n');
  },
});

import * as z from 'zod';
import { invalidRequest } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { grantedPrograms } from '../../guard/programs.ts';
import { nextPage, renderProcess, type Remainder } from '../process-output.ts';
import { cursorArgument, defineTool, type Call } from '../tool.ts';
import { narrow } from './reply.ts';

function stateOf({ running, exit_code }: { running?: boolean; exit_code?: number }): string {
  return running ? 'running' : exit_code === undefined ? 'stopped' : `exit code ${exit_code}`;
}

export const processTool = defineTool({
  name: 'process',
  description: "Get a background process's new output, send it input or stop it. With no id, list yours.",
  effect: 'process',
  paged: true,
  offeredTo: (policy) => grantedPrograms(policy).length > 0,
  input: z.object({
    process_id: z.string().optional(),
    input: z.string().optional(),
    wait_for: z.string().optional().describe('Text to wait for'),
    wait_ms: z.int().min(0).max(limits.longestProcessMs).optional(),
    stop: z.boolean().optional(),
    cursor: cursorArgument,
  }),
  output() {
    const state = { running: z.boolean().optional(), exit_code: z.int().optional() };
    return z.object({
      stdout: z.string().optional(),
      stderr: z.string().optional(),
      ...state,
      processes: z.array(z.object({ process_id: z.string(), command: z.string(), ...state })).optional(),
    });
  },
  async run({ process_id, ...talk }, call: Call<Remainder>) {
    if (call.position) return { ...nextPage(call, call.position, { narrow }), exit_code: undefined };
    const { listProcesses, talkTo } = await import('./background.ts');
    if (process_id !== undefined) return talkTo(process_id, talk, call);
    if (Object.values(talk).some(Boolean))
      throw invalidRequest('`process_id` is required for that. Call process with no arguments to list the ids.');
    return { processes: listProcesses(call) };
  },
  render({ processes, stdout = '', stderr = '', ...state }) {
    if (processes)
      return (
        processes.map((each) => `${each.process_id}  ${stateOf(each)}  ${each.command}`).join('\n') || 'No processes.'
      );
    const output = renderProcess({ stdout, stderr });
    return state.running === undefined ? output : `${output.replace(/\n$/, '')}\n[${stateOf(state)}]`;
  },
});

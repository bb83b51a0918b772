import * as z from 'zod';
import { defineTool, type Tool } from '../tool.ts';
import { treeSuffix, undoIdField, undoSuffix } from './shared.ts';

function transferTool(name: 'copy' | 'move', verb: string, description: string): Tool {
  return defineTool({
    name,
    description,
    effect: 'change',
    input: z.object({
      source: z.string(),
      destination: z.string().describe('The new path, or folder/ to put it in'),
      overwrite: z.boolean().optional(),
    }),
    output: () => z.object({ source: z.string(), destination: z.string(), entries: z.int(), undo_id: undoIdField }),
    run: async (args, call) => (await import('./transfer.ts'))[name](call, args),
    render: ({ source, destination, entries, undo_id }, guard) =>
      `${verb} ${guard.show(source)} to ${guard.show(destination)}${treeSuffix(entries)}. ${undoSuffix(undo_id)}`,
  });
}

export const moveTool = transferTool('move', 'Moved', 'Move or rename a file or folder. Undoable.');
export const copyTool = transferTool(
  'copy',
  'Copied',
  'Copy a file or folder. Links inside a folder stay links. Undoable.',
);

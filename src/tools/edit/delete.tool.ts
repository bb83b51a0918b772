import * as z from 'zod';
import { defineTool } from '../tool.ts';
import { treeSuffix, undoIdField, undoSuffix } from './shared.ts';

export const deleteTool = defineTool({
  name: 'delete',
  description: 'Delete a file, link or folder. Undoable.',
  effect: 'change',
  input: z.object({
    path: z.string(),
    recursive: z.boolean().optional().describe('Needed for a folder that is not empty'),
  }),
  output: () => z.object({ path: z.string(), entries: z.int(), undo_id: undoIdField }),

  async run({ path, recursive = false }, call) {
    const target = call.guard.entry('write', path, { mayAsk: true });
    const { deleteEntry } = await import('./delete.ts');
    return { path: target.path, ...(await deleteEntry(call, target, recursive)) };
  },

  render: ({ path, entries, undo_id }, guard) =>
    `Deleted ${guard.show(path)}${treeSuffix(entries)}. ${undoSuffix(undo_id)}`,
});

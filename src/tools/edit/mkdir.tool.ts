import * as z from 'zod';
import { defineTool } from '../tool.ts';
import { undoIdField, undoSuffix } from './shared.ts';

export const mkdirTool = defineTool({
  name: 'mkdir',
  description: 'Create a folder and its parents.',
  effect: 'add',
  input: z.object({ path: z.string() }),
  output: () => z.object({ path: z.string(), created: z.boolean(), undo_id: undoIdField }),

  async run({ path }, call) {
    const target = call.guard.creatable(path);
    const { makeFolder } = await import('./mkdir.ts');
    const { entries, undo_id } = await makeFolder(call, target);
    return { path: target.path, created: entries > 0, undo_id };
  },

  render: ({ path, created, undo_id }, guard) =>
    created ? `Created ${guard.show(path)}. ${undoSuffix(undo_id)}` : `${guard.show(path)} is there already.`,
});

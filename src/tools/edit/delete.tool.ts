import * as z from 'zod';
import { plural } from '../../base/text.ts';
import { defineTool } from '../tool.ts';
import { batchOf, batchSuffix, treeSuffix, undoIdField, undoSuffix } from './shared.ts';

export const deleteTool = defineTool({
  name: 'delete',
  description: 'Delete files, links or folders. Undoable.',
  effect: 'change',
  input: z.object({
    path: z.string().optional(),
    paths: z.array(z.string()).optional(),
    recursive: z.boolean().optional().describe('Needed for a folder that is not empty'),
  }),
  output: () =>
    z.object({
      path: z.string().describe('The first'),
      paths: z.int().optional(),
      entries: z.int(),
      undo_id: undoIdField,
    }),

  async run({ path, paths, recursive = false }, call) {
    const all = batchOf(path, paths, '`path`', 'paths');
    const result = await (await import('./delete.ts')).deleteEntries(call, all, recursive);
    return { ...result, ...(all.length > 1 && { paths: all.length }) };
  },

  render({ path, paths, entries, undo_id }, guard) {
    const what = paths ? plural(paths, 'path') + batchSuffix(paths, entries) : guard.show(path) + treeSuffix(entries);
    return `Deleted ${what}. ${undoSuffix(undo_id)}`;
  },
});

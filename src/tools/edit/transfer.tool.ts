import * as z from 'zod';
import { invalidRequest } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { defineTool, type Tool } from '../tool.ts';
import { batchOf, batchSuffix, treeSuffix, undoIdField, undoSuffix } from './shared.ts';

function transferTool(name: 'copy' | 'move', verb: string, description: string): Tool {
  const pair = z.object({ source: z.string(), destination: z.string() });
  return defineTool({
    name,
    description,
    effect: 'change',
    input: z.object({
      source: z.string().optional(),
      destination: z.string().optional().describe('The new path, or folder/ to put it in'),
      pairs: z.array(pair).optional(),
      overwrite: z.boolean().optional(),
    }),
    output: () =>
      z.object({
        source: z.string().describe('Of the first pair'),
        destination: z.string(),
        pairs: z.int().optional(),
        entries: z.int(),
        undo_id: undoIdField,
      }),

    async run({ source, destination, pairs, overwrite = false }, call) {
      if ((source === undefined) !== (destination === undefined))
        throw invalidRequest(`\`${source === undefined ? 'source' : 'destination'}\` is required. Give both, or \`pairs\`.`);
      const one = source === undefined ? undefined : { source, destination: destination! };
      const all = batchOf(one, pairs, '`source` with `destination`', 'pairs');
      const result = await (await import('./transfer.ts'))[name](call, all, overwrite);
      return { ...result, ...(all.length > 1 && { pairs: all.length }) };
    },

    render({ source, destination, pairs, entries, undo_id }, guard) {
      const first = `${guard.show(source)} to ${guard.show(destination)}`;
      const what = pairs
        ? `${plural(pairs, 'path')}${batchSuffix(pairs, entries)}, the first from ${first}`
        : first + treeSuffix(entries);
      return `${verb} ${what}. ${undoSuffix(undo_id)}`;
    },
  });
}

export const moveTool = transferTool(
  'move',
  'Moved',
  'Move or rename a file or folder, or many pairs at once (swaps too). Undoable.',
);
export const copyTool = transferTool(
  'copy',
  'Copied',
  'Copy a file or folder, or many pairs. Links inside a folder stay links. Undoable.',
);

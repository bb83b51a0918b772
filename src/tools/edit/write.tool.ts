import * as z from 'zod';
import { invalidRequest } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { defineTool } from '../tool.ts';
import { undoIdField, undoSuffix } from './shared.ts';

export const writeTool = defineTool({
  name: 'write',
  description: 'Create a file and its folders, replace it or append to it. Undoable.',
  effect: 'change',
  input: z.object({
    path: z.string(),
    content: z.string(),
    overwrite: z.boolean().optional().describe('Needed to replace a file'),
    append: z.boolean().optional(),
    expected_version: z.string().optional().describe('From read; replaces the file only if unchanged since'),
    encoding: z.string().optional().describe('Such as utf-16le or shift_jis; base64 for bytes'),
  }),
  output: () =>
    z.object({
      path: z.string(),
      bytes_written: z.int(),
      created: z.boolean(),
      version: z.string(),
      undo_id: undoIdField,
    }),

  async run({ path, ...request }, call) {
    if (request.overwrite && request.append)
      throw invalidRequest('`overwrite` and `append` cannot go together. Keep one.');
    const target = call.guard.writable(path, { mayAsk: true });
    if (path.endsWith('/'))
      throw invalidRequest('The path ends in /, so it names a folder. Name a file, or use mkdir.');
    const { writeFile } = await import('./write.ts');
    return { path: target.path, ...(await writeFile(call, target, request)) };
  },

  render({ path, bytes_written, created, version, undo_id }, guard, { append }) {
    const verb = created ? 'Created' : append ? 'Appended to' : 'Replaced';
    return `${verb} ${guard.show(path)} (${plural(bytes_written, 'byte')}; version ${version}). ${undoSuffix(undo_id)}`;
  },
});

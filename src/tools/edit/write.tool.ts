import * as z from 'zod';
import { invalidRequest } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { defineTool } from '../tool.ts';
import { undoIdField, undoSuffix } from './shared.ts';

/** An empty optional argument counts as none, so empty content goes by this, which no text can be. */
const emptyContent = '\ud800';

export const writeTool = defineTool({
  name: 'write',
  description: 'Create a file and its folders, replace it or append to it. Undoable.',
  effect: 'change',
  input: z.object({
    path: z.string(),
    content: z.string().optional(),
    overwrite: z.boolean().optional().describe('Needed to replace a file'),
    append: z.boolean().optional(),
    expected_version: z.string().optional().describe('From read; replaces the file only if unchanged since'),
    encoding: z.string().optional().describe('Such as utf-16le or shift_jis; base64 for bytes'),
    executable: z.boolean().optional().describe('With no content, changes only this'),
  }),
  output: () =>
    z.object({
      path: z.string(),
      bytes_written: z.int(),
      created: z.boolean(),
      version: z.string(),
      undo_id: undoIdField,
    }),

  reshape: (args) => (args.content === '' ? { ...args, content: emptyContent } : args),

  async run({ path, content: given, ...request }, call) {
    const content = given === emptyContent ? '' : given;
    if (request.overwrite && request.append)
      throw invalidRequest('`overwrite` and `append` cannot go together. Keep one.');
    const target = call.guard.writable(path, { mayAsk: true });
    if (path.endsWith('/'))
      throw invalidRequest('The path ends in /, so it names a folder. Name a file, or use mkdir.');
    const { setExecutable, writeFile } = await import('./write.ts');
    if (content !== undefined) return { path: target.path, ...(await writeFile(call, target, { ...request, content })) };
    const { executable, expected_version } = request;
    if (executable === undefined) throw invalidRequest('`content` is required, unless `executable` is all that changes.');
    return { path: target.path, ...(await setExecutable(call, target, executable, expected_version)) };
  },

  render({ path, bytes_written, created, version, undo_id }, guard, { append, content, executable }) {
    const state = executable ? 'executable' : 'not executable';
    if (content === undefined)
      return `${guard.show(path)} is ${undo_id ? `now ${state}. ${undoSuffix(undo_id)}` : `${state} already.`}`;
    const verb = created ? 'Created' : append ? 'Appended to' : 'Replaced';
    return `${verb} ${guard.show(path)} (${plural(bytes_written, 'byte')}; version ${version}). ${undoSuffix(undo_id)}`;
  },
});

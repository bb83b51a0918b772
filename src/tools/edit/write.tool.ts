import * as z from 'zod';
import { ScopeError } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { defineTool } from '../tool.ts';
import { undoIdField, undoSuffix } from './shared.ts';

export const writeTool = defineTool({
  name: 'write',
  description: 'Create a file and its folders, replace it or append to it. Atomic and undoable.',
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

  async run({ path, content, overwrite = false, append = false, expected_version, encoding }, call) {
    if (overwrite && append)
      throw new ScopeError('invalid_request', '`overwrite` and `append` cannot go together. Keep one.');
    const target = call.guard.writable(path);
    if (path.endsWith('/'))
      throw new ScopeError('invalid_request', 'The path ends in /, so it names a folder. Name a file, or use mkdir.');
    const { writeFile } = await import('./write.ts');
    const written = await writeFile(call, target, {
      content,
      overwrite,
      append,
      encoding,
      expectedVersion: expected_version,
    });
    const { bytes, created, version, undoId, notes } = written;
    return { path: target.path, bytes_written: bytes, created, version, undo_id: undoId, notes };
  },

  render({ path, bytes_written, created, version, undo_id }, guard, { append }) {
    const verb = created ? 'Created' : append ? 'Appended to' : 'Replaced';
    return `${verb} ${guard.show(path)} (${plural(bytes_written, 'byte')}; version ${version}). ${undoSuffix(undo_id)}`;
  },
});

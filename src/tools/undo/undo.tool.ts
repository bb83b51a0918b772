import * as z from 'zod';
import { Budget } from '../../base/budget.ts';
import { invalidRequest } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { undoIdField } from '../edit/shared.ts';
import { cursorArgument, defineTool, type Call } from '../tool.ts';
import { changeLine, listedChange } from './listed-change.ts';

/** An undo names this many of its files, unless it is a dry run or `limit` says otherwise. */
const filesListed = 20;

export const undoTool = defineTool({
  name: 'undo',
  description: 'Take back a change, unless its files have changed since. With no undo_id or since, lists your changes.',
  effect: 'change',
  paged: true,
  input: z.object({
    undo_id: z.string().optional(),
    since: z.string().optional().describe('An undo_id: it and all your later changes'),
    dry_run: z.boolean().optional(),
    limit: z.int().min(1).optional(),
    cursor: cursorArgument,
  }),
  output: () =>
    z.object({
      files: z.array(z.object({ path: z.string(), action: z.enum(['restored', 'removed']) })),
      undone: z.int().optional().describe('How many changes, with since'),
      undo_id: undoIdField,
      changes: z.array(listedChange).optional(),
    }),

  async run({ undo_id, since, dry_run = false, limit }, call: Call<string>) {
    const { guard, journal, author } = call;
    if (undo_id !== undefined && since !== undefined)
      throw invalidRequest('`undo_id` and `since` cannot go together. Keep one.');
    const id = undo_id ?? since;
    if (id === undefined) return { files: [], ...(await import('./list-changes.ts')).listOwnChanges(call, limit) };
    const [{ findChange }, { changesSince }, { undoChanges }] = await Promise.all([
      import('../../journal/history.ts'),
      import('../../journal/since.ts'),
      import('./undo.ts'),
    ]);
    const first = findChange(journal, id, author.identity);
    const notes: string[] = [];
    const changes = since
      ? changesSince(journal, { start: id, picks: (each) => each.identity === author.identity, notes })
      : [first];
    const undone = await undoChanges(call, changes, dry_run);
    const readable = undone.files.filter((file) => guard.policy.allows('read', file.path));
    const budget = new Budget(call.budget - 100, limit, dry_run ? Infinity : filesListed);
    const files = readable.filter((file) => budget.admit(Buffer.byteLength(guard.show(file.path)) + 20));
    const rest = readable.length - files.length;
    const cut = rest > 0 ? `${plural(rest, 'more path')} ${dry_run ? 'would be' : 'were'} treated alike.` : undefined;
    return {
      files,
      undone: since ? changes.length : undefined,
      undo_id: undone.undoId,
      notes: [...undone.notes, ...notes],
      cut,
    };
  },

  render({ files, undone, undo_id, changes }, guard, { dry_run }) {
    if (changes)
      return changes.map((change) => changeLine(change, guard)).join('\n') || 'This client has no changes to undo.';
    if (undone === 0) return 'All of those changes are undone already.';
    const count = undone === undefined ? '' : plural(undone, 'change');
    const redo = undo_id === undefined ? '' : ` To redo, undo this one. undo_id: ${undo_id}`;
    const heading = dry_run
      ? `Dry run: nothing was written.${count && ` It would take back ${count}.`}`
      : `${count ? `Took back ${count}` : 'Undone'}.${redo}`;
    return [
      heading,
      ...files.map(({ path, action }) => `${dry_run ? 'would be ' : ''}${action} ${guard.show(path)}`),
    ].join('\n');
  },
});

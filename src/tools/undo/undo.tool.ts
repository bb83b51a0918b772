import * as z from 'zod';
import { Budget } from '../../base/budget.ts';
import { andMore } from '../../base/text.ts';
import type { Guard } from '../../guard/guard.ts';
import { undoIdField } from '../edit/shared.ts';
import { defineTool, type Call, type Outcome } from '../tool.ts';

const changesListed = 20;
const pathsListed = 3;

const listedChange = z.object({
  undo_id: z.string(),
  time: z.string(),
  tool: z.string(),
  paths: z.array(z.string()),
  more_paths: z.int(),
});
type ListedChange = z.output<typeof listedChange>;

export const undoTool = defineTool({
  name: 'undo',
  description:
    'Take back a change, unless its files have changed since. With no undo_id, only lists your recent changes.',
  effect: 'change',
  input: z.object({ undo_id: z.string().optional(), dry_run: z.boolean().optional() }),
  output: () =>
    z.object({
      files: z.array(z.object({ path: z.string(), action: z.enum(['restored', 'removed']) })),
      undo_id: undoIdField,
      changes: z.array(listedChange).optional(),
    }),

  async run({ undo_id, dry_run = false }, call) {
    if (undo_id === undefined) return { files: [], ...(await listRecent(call)) };
    const [{ findChange }, { undoChange }] = await Promise.all([
      import('../../journal/history.ts'),
      import('./undo.ts'),
    ]);
    const { guard } = call;
    const undone = await undoChange(call, findChange(call.journal, undo_id, call.author.identity), dry_run);
    const readable = undone.files.filter((file) => guard.policy.allows('read', file.path));
    const budget = new Budget(call.budget - 100);
    const files = readable.filter((file) => budget.admit(Buffer.byteLength(guard.show(file.path)) + 20));
    const cut =
      files.length < readable.length
        ? `${readable.length - files.length} more files are not listed, and are treated alike.`
        : undefined;
    return { files, undo_id: undone.undoId, notes: undone.notes, cut };
  },

  render({ files, undo_id, changes }, guard, { dry_run }) {
    if (changes)
      return changes.map((change) => renderChange(change, guard)).join('\n') || 'This client has no changes to undo.';
    const heading = dry_run
      ? 'Dry run: nothing was written.'
      : `Undone.${undo_id === undefined ? '' : ` To redo, undo this one. undo_id: ${undo_id}`}`;
    return [
      heading,
      ...files.map(({ path, action }) => `${dry_run ? 'would be ' : ''}${action} ${guard.show(path)}`),
    ].join('\n');
  },
});

async function listRecent({ guard, journal, author }: Call): Promise<{ changes: ListedChange[] } & Outcome> {
  const { listChanges, pathsOf } = await import('../../journal/history.ts');
  const changes: ListedChange[] = [];
  for (const change of listChanges(journal)) {
    if (change.identity !== author.identity || !change.undoable) continue;
    const paths = pathsOf(change).filter((path) => guard.policy.visibilityOf(path) === 'open');
    if (paths.length === 0 && change.steps.length > 0) continue;
    if (changes.length === changesListed)
      return {
        changes,
        cut: `only the last ${changesListed} changes are listed. The user can see all with \`scopefs history\`.`,
      };
    changes.push({
      undo_id: change.id,
      time: change.time,
      tool: change.tool,
      paths: paths.slice(0, pathsListed),
      more_paths: Math.max(0, paths.length - pathsListed),
    });
  }
  return { changes };
}

function renderChange({ undo_id, time, tool, paths, more_paths }: ListedChange, guard: Guard): string {
  return `${undo_id} ${time} ${tool} ${paths.map((path) => guard.show(path)).join(', ')}${andMore(more_paths)}`;
}

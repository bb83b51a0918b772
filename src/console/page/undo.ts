import type { UndoChoice, UndoView } from '../../engine/views.ts';
import { ask, Disconnected } from './api.ts';
import { questionText } from './diff.ts';
import { h, type Child } from './dom.ts';
import { count, pathText, shortened, timeText, whoText } from './format.ts';
import { confirmDialog, foldedList, notify } from './widgets.ts';

/** Shows what an undo would do, and does it if the user agrees. */
export async function previewAndUndo(choice: UndoChoice): Promise<void> {
  try {
    const preview = (await ask('undo', { choice, agreed: [], dryRun: true })) as UndoView;
    if (preview.changes.length === 0) return notify('All of that has been undone already.');
    const changes = count(preview.changes.length, 'change');
    if (!(await confirmDialog(`Undo ${changes}?`, describe(preview), `Undo ${changes}`))) return;
    for (const agreed: string[] = []; ;) {
      const outcome = await ask('undo', { choice, agreed, previewed: preview.digest });
      if (!('question' in outcome)) return notify([`Took back ${changes}.`, ...outcome.notes].join(' '));
      if (!(await confirmDialog('One more question', questionText(outcome.question), 'Go ahead', 'danger'))) return;
      agreed.push(outcome.question);
    }
  } catch (error) {
    if (error instanceof Disconnected) throw error;
    await confirmDialog('This cannot be undone now', h('p', shortened((error as Error).message)));
  }
}

function describe({ changes, files, notes }: UndoView): Child {
  const listOf = (action: string, verb: string): Child => {
    const some = files.filter((file) => file.action === action);
    return foldedList(`${count(some.length, 'path')} to ${verb}`, some, ({ path }) => pathText(path));
  };
  return [
    h('p', 'Nothing has been changed yet. It is all or nothing, and an undo can itself be undone.'),
    foldedList(`${count(changes.length, 'change')} to take back`, changes, ({ who, timeMs, summary }) => [
      shortened(summary),
      h('span.muted', ' · ', whoText(who), ' · ', timeText(timeMs)),
    ]),
    listOf('restored', 'restore'),
    listOf('removed', 'remove'),
    notes.map((note) => h('p.note', note)),
  ];
}

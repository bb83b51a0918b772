import type { UndoChoice, UndoView } from '../../engine/views.ts';
import { ask, Disconnected } from './api.ts';
import { questionText } from './diff.ts';
import { h, type Child } from './dom.ts';
import { count, pathText, shortened, timeText, whoText } from './format.ts';
import { confirmDialog, notify } from './widgets.ts';

const listed = 200;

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
  const paths = (action: string): Child[] =>
    files.filter((file) => file.action === action).map(({ path }) => pathText(path));
  const lines = changes.map(({ who, timeMs, summary }) => [
    shortened(summary),
    h('span.muted', ' · ', whoText(who), ' · ', timeText(timeMs)),
  ]);
  return [
    h('p', 'Nothing has been changed yet. It is all or nothing, and an undo can itself be undone.'),
    group(`${count(changes.length, 'change')} to take back`, lines),
    group(`${count(paths('restored').length, 'path')} to restore`, paths('restored')),
    group(`${count(paths('removed').length, 'path')} to remove`, paths('removed')),
    notes.map((note) => h('p.note', note)),
  ];
}

function group(title: string, items: readonly Child[]): Child {
  const rest = items.length > listed && h('li.muted', `and ${items.length - listed} more`);
  const list = h(
    'ul',
    items.slice(0, listed).map((item) => h('li', item)),
    rest,
  );
  return items.length > 0 && h('details.group', { open: items.length <= 8 }, h('summary', title), list);
}

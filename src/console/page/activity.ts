import type { ActivityPage, ActivityQuery } from '../../engine/views.ts';
import { changeRow, refusalRow, type RowActions } from './activity-row.ts';
import { ask, latestOnly } from './api.ts';
import { h, syncList, syncOne, takeFocus } from './dom.ts';
import { previewAndUndo } from './undo.ts';
import type { View } from './view.ts';
import { attempt, button, confirmDialog, emptyState, field, heading, notify, syncOptions } from './widgets.ts';

const hourMs = 3_600_000;
const periods: Record<string, () => number | undefined> = {
  'Any time': () => undefined,
  'The last hour': () => Date.now() - hourMs,
  Today: () => new Date().setHours(0, 0, 0, 0),
  'The last 7 days': () => Date.now() - 7 * 24 * hourMs,
};

export function activityView(explain: RowActions['explain']): View {
  const [text, client, kind, period] = [
    h('input', { type: 'search', placeholder: 'A file or folder' }),
    h('select'),
    h('select'),
    h('select'),
  ];
  syncOptions(kind, [
    ['', 'All'],
    ['change', 'Changes'],
    ['refusal', 'Refusals'],
  ]);
  syncOptions(
    period,
    Object.keys(periods).map((name) => [name, name]),
  );
  const [list, empty, pager] = [h('ul.rows', { 'aria-label': 'Activity' }), h('div'), h('div')];
  /** Where each page after the first starts, up to the one that shows. */
  const starts: string[] = [];

  const query = (): ActivityQuery => ({
    text: text.value.trim() || undefined,
    client: client.value || undefined,
    kind: (kind.value || undefined) as ActivityQuery['kind'],
    sinceMs: periods[period.value]!(),
    before: starts.at(-1),
  });
  const refresh = latestOnly(() => ask('activity', query()), show);

  const actions: RowActions = {
    undo: ({ id }) => previewAndUndo({ id }).then(refresh),
    undoSince: ({ id }) => previewAndUndo({ since: id, client: client.value || undefined, ofAll: true }).then(refresh),
    forget: ({ id }) => forget(id).then(refresh),
    explain,
  };

  function show({ items, next, clients }: ActivityPage): void {
    syncOptions(client, [['', 'Everyone'], ...clients.map((name) => [name, name] as const)]);
    syncList(
      list,
      items,
      ({ id }) => id,
      (item) => (item.kind === 'change' ? changeRow(item, actions) : refusalRow(item, actions)),
    );
    const isFiltered = Object.values(query()).some((value) => value !== undefined);
    syncOne(empty, items.length === 0 ? isFiltered : undefined, nothingToShow);
    syncOne(pager, { next, page: starts.length }, () =>
      h('div.pager', starts.length > 0 && button('Newer', () => turn()), next && button('Older', () => turn(next))),
    );
  }

  async function turn(next?: string): Promise<void> {
    if (next) starts.push(next);
    else starts.pop();
    await refresh();
    takeFocus(list);
    scrollTo(0, 0);
  }

  const oninput = (): unknown => attempt(() => (starts.splice(0), refresh()));
  const filters = h(
    'div.filters',
    { role: 'search', oninput },
    field('Find', text),
    field('Who', client),
    field('What', kind),
    field('When', period),
  );
  const title = heading('Activity', 'What your assistants changed, and what they were refused.');
  return { element: h('div', title, filters, list, empty, pager), refresh };
}

function nothingToShow(isFiltered: boolean): HTMLElement {
  return isFiltered
    ? emptyState('activity', 'Nothing matches', 'Try fewer filters, or a shorter part of the name.')
    : emptyState(
        'activity',
        'Nothing has happened yet',
        'Ask your assistant to change a file. It shows here at once, and you can take it back.',
      );
}

async function forget(id: string): Promise<void> {
  const body = h(
    'p',
    'Your files stay as they are. The saved copies go, so this change can no longer be seen or undone.',
  );
  if (!(await confirmDialog('Forget this change?', body, 'Forget it', 'danger'))) return;
  await ask('forget', { id });
  notify('The change is forgotten.');
}

import { formatBytes } from '../../base/text.ts';
import type { ServerView, StorageView } from '../../engine/views.ts';
import { ask, latestOnly } from './api.ts';
import { h, syncList, syncOne, type Child } from './dom.ts';
import { count, pathText, timeText, whoText } from './format.ts';
import type { View } from './view.ts';
import { button, confirmDialog, heading, notify } from './widgets.ts';

type Client = ServerView['clients'][number];

/** A card with a list, or with what to say in its place. */
function listCard<Item>(
  title: string,
  none: string,
  draw: (item: Item) => Child,
): { element: HTMLElement; show(items: Item[], isComplete: boolean): void } {
  const [list, empty] = [h('ul.facts', { 'aria-label': title }), h('p.muted')];
  return {
    element: h('section.card', h('h2', title), list, empty),
    show(items, isComplete) {
      const numbered = items.map((item, index) => ({ item, id: String(index) }));
      syncList(
        list,
        numbered,
        ({ id }) => id,
        ({ item }) => h('li', draw(item)),
      );
      empty.textContent = isComplete ? none : 'Looking…';
      empty.hidden = items.length > 0;
    },
  };
}

const fact = (title: Child, ...meta: Child[]): HTMLElement =>
  h('span.what', h('span.title', title), h('span.meta', meta));

export function statusView(): View {
  const clients = listCard<Client & { pid: number }>(
    'Connected now',
    'No assistant is connected. Start an app that uses scopefs, and it shows here.',
    ({ who, roots, openedMs, pid }) =>
      fact(
        whoText(who),
        roots.map((root) => [pathText(root), ' · ']),
        'since ',
        timeText(openedMs),
        ` · process ${pid}`,
      ),
  );
  const programs = listCard<Client['programs'][number] & { who: string }>(
    'Running programs',
    'None. A program that an assistant starts shows here, with a button to stop it.',
    ({ id, title, who, startedMs }) => [
      fact(h('code', title), whoText(who), ' · since ', timeText(startedMs)),
      button('Stop', () => ask('stop', { id }).then(() => notify('The program is being stopped.')), 'danger'),
    ],
  );
  const index = listCard<ServerView['roots'][number]>(
    'Search index',
    'Nothing is in memory. A folder is indexed when an assistant searches it.',
    ({ path, entries, indexed_files, index_bytes = 0 }) =>
      fact(
        pathText(path),
        entries !== undefined && `${entries.toLocaleString()} files and folders · `,
        indexed_files
          ? `${count(indexed_files, 'file')} indexed, in ${formatBytes(index_bytes)}`
          : 'searched without an index',
      ),
  );
  const journal = h('div');
  const measure = latestOnly(
    () => ask('storage', {}),
    (stored) => syncOne(journal, stored, () => journalFacts(stored, () => purge(stored).then(measure))),
  );
  const cards = h(
    'div.cards',
    clients.element,
    programs.element,
    index.element,
    h('section.card', h('h2', 'Undo history'), journal),
  );
  return {
    element: h('div', heading('Status', 'What is running, and what scopefs keeps on this computer.'), cards),
    refresh({ servers, hasHeardAll }) {
      const all = servers.flatMap(({ pid, clients: own }) => own.map((client) => ({ ...client, pid })));
      clients.show(all, hasHeardAll);
      programs.show(
        all.flatMap(({ who, programs: own }) => own.map((program) => ({ ...program, who }))),
        hasHeardAll,
      );
      index.show(
        servers.flatMap(({ roots }) => roots),
        hasHeardAll,
      );
      return measure();
    },
  };
}

function journalFacts({ changes, journalBytes, cacheBytes }: StorageView, onPurge: () => unknown): HTMLElement {
  if (journalBytes + cacheBytes === 0)
    return h('p.muted', 'Empty. Each change keeps a copy here, so that it can be undone.');
  const kept = fact(
    `${count(changes, 'change')}, in ${formatBytes(journalBytes)}`,
    `and ${formatBytes(cacheBytes)} of caches`,
  );
  return h('ul.facts', h('li', kept, button('Purge…', onPurge, 'danger')));
}

async function purge({ changes }: StorageView): Promise<void> {
  const body = h(
    'p',
    `Your files stay as they are. The saved copies go, so ${count(changes, 'change')} can no longer be seen or undone. The caches are emptied too.`,
  );
  if (!(await confirmDialog('Purge the undo history?', body, 'Purge', 'danger'))) return;
  notify(`Forgot ${count((await ask('purge', {})).changes, 'change')}.`);
}

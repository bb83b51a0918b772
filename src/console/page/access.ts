import type { ClientAccess, ClientView, PathAccess, RefusalView } from '../../engine/views.ts';
import { AccessTree, type TreeRow } from './access-tree.ts';
import { ask, latestOnly } from './api.ts';
import { h, syncOne } from './dom.ts';
import { localTime, pathText, shortened, timeText } from './format.ts';
import { explanation } from './verdicts.ts';
import type { View } from './view.ts';
import { attempt, emptyState, field, heading, syncOptions } from './widgets.ts';

export interface AccessView extends View {
  /** Shows the client and the path of a refusal at the next refresh. */
  choose(refusal: RefusalView): void;
}

/** A failure is shown in the place of the answer, since it is often the answer: a broken file denies everything. */
const orMessage = <Value>(answer: Promise<Value>): Promise<Value | string> =>
  answer.catch((error: Error) => error.message);

export function accessView(): AccessView {
  const client = h('select');
  const typed = h('input', { type: 'search', placeholder: 'Type a path, or pick one below', spellcheck: 'false' });
  const [summary, empty] = [h('div'), h('div')];
  const detail = h('section.card.explanation', { 'aria-label': 'The deciding rule', 'aria-live': 'polite' });
  /** A path that was picked may hold what a text field cannot. */
  let path = '';
  let wantedKey: string | undefined;
  let refusal: RefusalView | undefined;

  const explain = latestOnly<PathAccess | string>(
    async () =>
      path === ''
        ? 'Pick a file or folder, and the rule that decides shows here.'
        : orMessage(ask('explain', { key: client.value, path })),
    (answer) => {
      const past = refusal?.clientKey === client.value && refusal.paths[0] === path ? refusal : undefined;
      syncOne(detail, { answer, past }, () =>
        h('div', past && pastRefusal(past), typeof answer === 'string' ? h('p.muted', answer) : explanation(answer)),
      );
    },
  );
  const pick = (picked: string): void => {
    path = picked;
    typed.value = shortened(picked);
  };
  const tree = new AccessTree({ select: (picked) => (pick(picked), explain()), reload: () => loadTree() });
  const loadTree = latestOnly<{ access: ClientAccess | string; rows: TreeRow[] }>(
    async () => {
      const key = client.value;
      const access = await orMessage(ask('roots', { key }));
      return { access, rows: typeof access === 'string' ? [] : await tree.load(key, access.roots) };
    },
    ({ access, rows }) => {
      syncOne(summary, access, describe);
      tree.show(rows);
    },
  );
  typed.addEventListener('input', () => void attempt(() => ((path = typed.value.trim()), explain())));
  client.addEventListener('input', () => {
    wantedKey = undefined;
    void attempt(() => Promise.all([loadTree(), explain()]));
  });

  const body = h(
    'div',
    h('div.filters.wide', field('Client', client), field('Path', typed)),
    summary,
    h('div.split', tree.element, detail),
  );
  body.hidden = true;
  return {
    element: h('div', heading('Access', 'What each assistant may do, and why.'), body, empty),
    choose(chosen) {
      [refusal, wantedKey] = [chosen, chosen.clientKey];
      pick(chosen.paths[0]!);
      tree.reveal(path);
    },
    async refresh({ servers }) {
      const clients = await ask('clients', {});
      const connected = new Set(servers.flatMap((server) => server.clients.map(({ key }) => key)));
      const options = clients.map((each) => [each.key, labelOf(each, connected.has(each.key))] as const);
      const key = wantedKey ?? client.value;
      // Another client's rights must not pass for those of one that has been forgotten.
      const lost = wantedKey && !clients.some((each) => each.key === key) ? [[key, 'An unknown client'] as const] : [];
      syncOptions(client, [...options, ...lost]);
      if (wantedKey) client.value = wantedKey;
      if (lost.length === 0) wantedKey = undefined;
      body.hidden = client.length === 0;
      syncOne(empty, body.hidden || undefined, noClients);
      if (!body.hidden) await Promise.all([loadTree(), explain()]);
    },
  };
}

function pastRefusal({ timeMs, reason }: RefusalView): HTMLElement {
  return h(
    'div.past',
    h('p', h('strong', 'Refused at ', timeText(timeMs), '. '), reason && shortened(reason)),
    h('p.muted', 'Below are the rules as they are now, which may have changed since.'),
  );
}

/** The same host may have been started with other flags before. */
function labelOf({ who, source, startedMs }: ClientView, isConnected: boolean): string {
  const when = isConnected ? ['connected'] : startedMs === undefined ? [] : [`started ${localTime(startedMs)}`];
  return [who, source.map(shortened).join(', '), ...when].join(' · ');
}

function describe(access: ClientAccess | string): HTMLElement {
  if (typeof access === 'string') return h('p.problem', access);
  const { file, capabilities } = access;
  const source = file
    ? ['The rules come from ', pathText(file), '. ']
    : 'The rules come from the folders and flags that its app starts scopefs with. ';
  const execute = 'To execute in a folder is to commit there, or to run a granted program.';
  return h(
    'p.muted.source',
    source,
    execute,
    capabilities.length > 0 && [' It is also allowed: ', h('code', capabilities.join(', ')), '.'],
  );
}

function noClients(): HTMLElement {
  const advice = [
    'Start an app that uses scopefs, and it is listed here. To look at a permissions file first, run ',
    h('code', 'scopefs ui --permissions FILE'),
    '.',
  ];
  return emptyState('lock', 'No assistant has connected yet', advice);
}

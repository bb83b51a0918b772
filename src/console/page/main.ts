import type { RefusalView } from '../../engine/views.ts';
import { accessView } from './access.ts';
import { activityView } from './activity.ts';
import { ask, Disconnected, latestOnly, takeSecret } from './api.ts';
import { h, syncOne } from './dom.ts';
import { machine } from './format.ts';
import { icon, type IconName } from './icons.ts';
import { questionsView } from './questions.ts';
import { statusView } from './status.ts';
import type { View } from './view.ts';
import { emptyState, notices } from './widgets.ts';

const everyMs = 1000;

const access = accessView();
const tabs = [
  tab('Activity', 'activity', activityView(explain)),
  tab('Questions', 'question', questionsView(refresh)),
  tab('Access', 'lock', access),
  tab('Status', 'status', statusView()),
];
const waiting = h('span.count');
const problem = h('div', { role: 'alert' });
let shown: Promise<void> | void;

function tab(name: string, picture: IconName, view: View): { hash: string; link: HTMLElement; view: View } {
  const hash = `#${name.toLowerCase()}`;
  return { hash, view, link: h('a', { href: hash }, icon(picture), name) };
}

function currentTab(): (typeof tabs)[number] {
  return tabs.find(({ hash }) => hash === location.hash) ?? tabs[0]!;
}

function explain(refusal: RefusalView): void {
  access.choose(refusal);
  location.hash = '#access';
  tabs[2]!.link.focus();
}

const loadOverview = latestOnly(
  () => ask('overview', { hasFocus: document.hasFocus() && !document.hidden }),
  (overview) => {
    Object.assign(machine, { home: overview.home, separator: overview.separator });
    const open = overview.questions.filter(({ state }) => state === 'open').length;
    waiting.textContent = open > 0 ? String(open) : '';
    document.title = open > 0 ? `(${open}) scopefs` : 'scopefs';
    if (!document.hidden) shown = currentTab().view.refresh(overview);
  },
);

async function refresh(): Promise<void> {
  let failure: Error | undefined;
  try {
    await loadOverview();
    await shown;
  } catch (error) {
    failure = error as Error;
  }
  const isCutOff = failure instanceof Disconnected;
  for (const each of tabs) each.view.element.hidden = isCutOff || each !== currentTab();
  syncOne(problem, failure?.message, (message) =>
    isCutOff
      ? emptyState('lock', message, 'To open it again, run ', h('code', 'scopefs ui'), ' in a terminal.')
      : h('p.problem', message),
  );
}

function navigate(): void {
  takeSecret();
  for (const each of tabs) {
    each.link.setAttribute('aria-current', each === currentTab() ? 'page' : 'false');
    each.view.element.hidden = each !== currentTab();
  }
  void refresh();
}

tabs[1]!.link.append(waiting);
document.body.append(
  h(
    'header',
    h(
      'div.bar',
      h('span.brand', h('img', { src: '/icon.svg', alt: '' }), 'scopefs'),
      h(
        'nav',
        tabs.map(({ link }) => link),
      ),
    ),
  ),
  h(
    'main',
    problem,
    tabs.map(({ view }) => view.element),
  ),
  notices,
);
addEventListener('hashchange', navigate);
document.addEventListener('visibilitychange', () => void refresh());
navigate();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, everyMs));
  await refresh();
}

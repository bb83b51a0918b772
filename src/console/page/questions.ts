import type { QuestionView } from '../../engine/views.ts';
import { ask } from './api.ts';
import { questionText } from './diff.ts';
import { h, syncList, syncOne } from './dom.ts';
import { timeText, whoText } from './format.ts';
import { icon } from './icons.ts';
import type { View } from './view.ts';
import { button, emptyState, heading, pause } from './widgets.ts';

/** A click that was meant for something else must not land on a button that has just come or moved. */
const settleMs = 700;

export function questionsView(refreshAll: () => Promise<void>): View {
  const [list, empty] = [h('ul.cards', { 'aria-label': 'Questions' }), h('div')];
  /** In the order in which they came to this page, so that an answer moves none. */
  let order: string[] = [];
  let layout = '';

  async function answer(id: string, state: 'approved' | 'denied'): Promise<void> {
    await ask('answer', { id, state });
    await refreshAll();
  }

  function card({ id, state, who, tool, question, expiresMs }: QuestionView): HTMLElement {
    const deny = button(state === 'open' ? 'Deny' : 'Deny instead', () => answer(id, 'denied'));
    const approve = button(
      state === 'open' ? 'Approve' : 'Approve instead',
      () => answer(id, 'approved'),
      state === 'open' ? 'primary' : 'plain',
    );
    approve.classList.add('approve');
    const outcomes = {
      open: h('p.muted', 'Nothing happens until you approve. You can answer until ', timeText(expiresMs), '.'),
      approved: h('p.outcome.yes', icon('yes'), 'Approved, for one time. Now tell your assistant to try again.'),
      denied: h('p.outcome.no', icon('no'), 'Denied. Your assistant is told if it tries again.'),
    };
    return h(
      `li.card.question.${state}`,
      h('h2', whoText(who), ' wants to use ', h('code', tool)),
      questionText(question),
      h(
        'div.card-foot',
        outcomes[state],
        h('div.actions', state !== 'denied' && deny, state !== 'approved' && approve),
      ),
    );
  }

  const title = heading('Questions', 'Some changes need your approval. Each shows exactly what would happen.');
  return {
    element: h('div', title, list, empty),
    refresh({ questions }) {
      const byId = new Map(questions.map((each) => [each.id, each]));
      order = [...new Set([...order, ...byId.keys()])].filter((id) => byId.has(id));
      syncList(
        list,
        order.map((id) => byId.get(id)!),
        ({ id }) => id,
        card,
      );
      syncOne(empty, order.length === 0 || undefined, nothingWaits);
      const now = order.map((id) => id + byId.get(id)!.state).join();
      const settled = new Promise((resolve) => setTimeout(resolve, settleMs));
      if (now !== layout) for (const each of list.querySelectorAll<HTMLElement>('.approve')) void pause(each, settled);
      layout = now;
    },
  };
}

function nothingWaits(): HTMLElement {
  const advice =
    'When an assistant wants to change a protected file, and its app cannot ask you, the question comes here.';
  return emptyState('question', 'No question is waiting', advice);
}

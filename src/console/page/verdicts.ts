import type { PathAccess, Verdict } from '../../engine/views.ts';
import { h } from './dom.ts';
import { pathText, sentence } from './format.ts';
import { icon } from './icons.ts';

const rights = { read: 'Read', write: 'Write', execute: 'Execute' };
const answers = { yes: 'Yes', no: 'No', asks: 'Asks you first' };

/** The colour is never alone: each answer has a shape, and words for a screen reader. */
export function rightChip({ right, answer }: Verdict): HTMLElement {
  const label = `${rights[right]}: ${answers[answer]}`;
  const picture = icon(answer === 'asks' ? 'question' : answer);
  return h(
    `span.chip.${answer}`,
    { role: 'img', 'aria-label': label, title: label },
    picture,
    h('span', rights[right]),
  );
}

/** The most that the client may do there. */
export function levelOf({ verdicts: [read, write], leadsInside }: PathAccess): string {
  if (read!.answer === 'no') return leadsInside ? 'partly' : 'closed';
  return write!.answer === 'yes' ? 'writable' : 'readable';
}

export function explanation(access: PathAccess): HTMLElement {
  const { path, type, verdicts, leadsInside } = access;
  const [read] = verdicts;
  const reasonOf = (verdict: Verdict): string =>
    verdict !== read && verdict.answer === 'no' && verdict.reason === read!.reason
      ? 'For the same reason.'
      : sentence(verdict.reason);
  return h(
    'div',
    h('h2', pathText(path)),
    type === 'missing' && h('p.note', 'Nothing is there now. This would hold for it.'),
    leadsInside && h('p.note', 'The folder itself is not granted, but something in it may be.'),
    h(
      'dl',
      verdicts.map((verdict) => [
        h('dt', rightChip(verdict), h('strong', answers[verdict.answer])),
        h('dd', reasonOf(verdict)),
      ]),
    ),
  );
}

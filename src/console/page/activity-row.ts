import type { ChangeView, RefusalView } from '../../engine/views.ts';
import { appendDiff } from './diff.ts';
import { h, type Child } from './dom.ts';
import { count, pathText, shortened, timeText, whoText } from './format.ts';
import { icon, type IconName } from './icons.ts';
import { button } from './widgets.ts';

export interface RowActions {
  undo(change: ChangeView): unknown;
  undoSince(change: ChangeView): unknown;
  forget(change: ChangeView): unknown;
  explain(refusal: RefusalView): unknown;
}

/** By tool. Any other is shown by its summary. */
const verbs: Partial<Record<string, [verb: string, icon: IconName]>> = {
  edit: ['Edited', 'edit'],
  write: ['Wrote', 'edit'],
  mkdir: ['Made the folder', 'add'],
  copy: ['Copied to', 'add'],
  delete: ['Deleted', 'delete'],
};
const otherIcons: Partial<Record<string, IconName>> = {
  move: 'move',
  execute_git: 'git',
  execute: 'run',
  undo: 'undo',
};

function firstPath({ paths: [first], pathCount }: ChangeView | RefusalView): Child {
  return first && [pathText(first), pathCount > 1 && ` and ${(pathCount - 1).toLocaleString()} more`];
}

function titleOf(change: ChangeView): Child {
  const [verb] = verbs[change.tool] ?? [];
  if (change.undoes > 0)
    return [`Undid ${count(change.undoes, 'change')}`, change.pathCount > 0 && [': ', firstPath(change)]];
  if (verb && change.pathCount > 0) return [`${verb} `, firstPath(change)];
  return [h('code', shortened(change.summary)), change.repositories.map((each) => [' in ', pathText(each)])];
}

function headline(picture: IconName, title: Child, { who, timeMs }: ChangeView | RefusalView, tag?: Child): Child {
  return [
    h('span.badge', icon(picture)),
    h('span.what', h('span.title', title), h('span.meta', whoText(who), ' · ', timeText(timeMs), tag)),
  ];
}

export function changeRow(change: ChangeView, actions: RowActions): HTMLElement {
  const { id, tool, undoable, isUndone, isApproved } = change;
  const tag = [
    isApproved && h('span.tag.asks', 'Approved by you'),
    isUndone ? h('span.tag', 'Undone') : !undoable && h('span.tag.asks', 'Too large to undo'),
  ];
  const [body, files] = [h('div.row-body', { hidden: true }), h('div.files')];
  const picture = verbs[tool]?.[1] ?? otherIcons[tool] ?? 'edit';
  const toggle = button([headline(picture, titleOf(change), change, tag), icon('chevron')], async () => {
    if (body.childElementCount === 0) {
      const hint = h('span.muted', 'Removes it from this list, so that it can no longer be undone.');
      body.append(
        files,
        h(
          'div.forget',
          button('Forget', () => actions.forget(change)),
          hint,
        ),
      );
      await appendDiff(files, id).catch((error: Error) => files.append(h('p.note', error.message)));
    }
    toggle.setAttribute('aria-expanded', String(body.hidden));
    body.hidden = !body.hidden;
  });
  toggle.className = 'headline';
  toggle.setAttribute('aria-expanded', 'false');
  const undo = button(change.undoes > 0 ? 'Redo' : 'Undo', () => actions.undo(change));
  const since = button('Undo this and all later', () => actions.undoSince(change));
  since.className = 'since';
  const head = h('div.row-head', toggle, undoable && !isUndone && [since, undo]);
  return h(isUndone ? 'li.row.undone' : 'li.row', head, body);
}

export function refusalRow(refusal: RefusalView, actions: RowActions): HTMLElement {
  const { tool, command, error, clientKey } = refusal;
  const causes: Partial<Record<string, string>> = {
    rate_limit_exceeded: 'Too many calls',
    authentication_failed: 'No valid key',
  };
  const title = ['Refused: ', h('code', command ? `${tool} ${command}` : tool), ' ', firstPath(refusal)];
  const cause = causes[error ?? ''];
  const why = clientKey && button('Why?', () => actions.explain(refusal));
  const head = h('div.headline', headline('refused', title, refusal, cause && h('span.tag', cause)));
  return h('li.row.refusal', h('div.row-head', head, why));
}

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
  explain(clientKey: string, path: string): unknown;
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
  return verb && change.pathCount > 0 ? [`${verb} `, firstPath(change)] : h('code', shortened(change.summary));
}

function headline(picture: IconName, title: Child, { who, timeMs }: ChangeView | RefusalView, tag?: Child): Child {
  return [
    h('span.badge', icon(picture)),
    h('span.what', h('span.title', title), h('span.meta', whoText(who), ' · ', timeText(timeMs), tag)),
  ];
}

export function changeRow(change: ChangeView, actions: RowActions): HTMLElement {
  const { id, tool, undoable, isUndone } = change;
  const tag = isUndone ? h('span.tag', 'Undone') : !undoable && h('span.tag.asks', 'Too large to undo');
  const [body, files] = [h('div.row-body', { hidden: true }), h('div.files')];
  const picture = verbs[tool]?.[1] ?? otherIcons[tool] ?? 'edit';
  const toggle = button([headline(picture, titleOf(change), change, tag), icon('chevron')], async () => {
    if (body.childElementCount === 0) {
      const since = button('Undo this and all later', () => actions.undoSince(change));
      body.append(
        h(
          'div.actions',
          since,
          button('Forget', () => actions.forget(change)),
        ),
        files,
      );
      await appendDiff(files, id).catch((error: Error) => files.append(h('p.note', error.message)));
    }
    toggle.setAttribute('aria-expanded', String(body.hidden));
    body.hidden = !body.hidden;
  });
  toggle.className = 'headline';
  toggle.setAttribute('aria-expanded', 'false');
  const undo = undoable && !isUndone && button(change.undoes > 0 ? 'Redo' : 'Undo', () => actions.undo(change));
  return h(isUndone ? 'li.row.undone' : 'li.row', h('div.row-head', toggle, undo), body);
}

export function refusalRow(refusal: RefusalView, actions: RowActions): HTMLElement {
  const { tool, command, error, clientKey, paths } = refusal;
  const causes: Partial<Record<string, string>> = {
    rate_limit_exceeded: 'Too many calls',
    authentication_failed: 'No valid key',
  };
  const title = ['Refused: ', h('code', command ? `${tool} ${command}` : tool), ' ', firstPath(refusal)];
  const cause = causes[error ?? ''];
  const why = clientKey && button('Why?', () => actions.explain(clientKey, paths[0]!));
  const head = h('div.headline', headline('refused', title, refusal, cause && h('span.tag', cause)));
  return h('li.row.refusal', h('div.row-head', head, why));
}

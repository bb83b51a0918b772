import { nameOfCharacter, unseen } from '../../base/unseen.ts';
import { fill, h, syncList, type Child } from './dom.ts';
import { icon, type IconName } from './icons.ts';

const noticeMs = 8000;
const mostListed = 200;

/** What has just happened. A screen reader says it too. */
export const notices = h('div.notices', { role: 'status' });

export function notify(message: string, kind: 'done' | 'failed' = 'done'): void {
  const notice = h(`p.notice.${kind}`, icon(kind === 'done' ? 'yes' : 'no'), h('span', message));
  fill(notices, notice);
  setTimeout(() => notice.remove(), kind === 'done' ? noticeMs : 3 * noticeMs);
}

/** Does something that nobody waits for, and tells of its failure. */
export function attempt(action: () => unknown): Promise<unknown> {
  return Promise.resolve()
    .then(action)
    .catch((error: Error) => notify(error.message, 'failed'));
}

/** It ignores presses until its action has ended. */
export function button(
  label: Child,
  action: () => unknown,
  look: 'plain' | 'primary' | 'danger' = 'plain',
): HTMLButtonElement {
  const element = h(`button.${look}`, { type: 'button' }, label);
  element.addEventListener('click', () => {
    if (element.getAttribute('aria-disabled') === 'true') return;
    void pause(element, attempt(action));
  });
  return element;
}

/** Unlike `disabled`, this lets a button keep the focus. */
export async function pause(element: HTMLElement, until: Promise<unknown>): Promise<void> {
  element.setAttribute('aria-disabled', 'true');
  await until;
  element.removeAttribute('aria-disabled');
}

export function field(label: string, control: HTMLElement): HTMLElement {
  control.setAttribute('aria-label', label);
  return h('label.field', h('span', label), control);
}

export function syncOptions(
  select: HTMLSelectElement,
  options: readonly (readonly [value: string, label: string])[],
): void {
  const chosen = select.value;
  const draw = ([value, label]: (typeof options)[number]): HTMLElement =>
    new Option(label.replace(unseen, nameOfCharacter), value);
  syncList(select, options, ([value]) => value, draw);
  if (options.some(([value]) => value === chosen)) select.value = chosen;
}

export function heading(title: string, lead: string): HTMLElement {
  return h('div.heading', h('h1', title), h('p.muted', lead));
}

/** A long list starts closed, and an empty one is left out. */
export function foldedList<Item>(title: string, items: readonly Item[], draw: (item: Item) => Child): Child {
  const rest = items.length > mostListed && h('li.muted', `and ${items.length - mostListed} more`);
  const shown = items.slice(0, mostListed).map((item) => h('li', draw(item)));
  return items.length > 0 && h('details.group', { open: items.length <= 8 }, h('summary', title), h('ul', shown, rest));
}

export function emptyState(picture: IconName, title: string, ...advice: Child[]): HTMLElement {
  return h('div.empty', icon(picture), h('h2', title), h('p.muted', advice));
}

/** Gives whether the user agreed. With no `action`, there is nothing to agree to. The focus starts on the way out. */
export function confirmDialog(
  title: string,
  body: Child,
  action?: string,
  look: 'primary' | 'danger' = 'primary',
): Promise<boolean> {
  const dialog = h('dialog', { 'aria-labelledby': 'dialog-title' });
  const cancel = button(action ? 'Cancel' : 'Close', () => dialog.close());
  cancel.autofocus = true;
  fill(
    dialog,
    h('h2', { id: 'dialog-title' }, title),
    h('div.dialog-body', body),
    h('div.actions', cancel, action && button(action, () => dialog.close('yes'), look)),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    }),
  );
}

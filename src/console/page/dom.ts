import { unseen } from '../../base/unseen.ts';

export type Child = Node | string | false | undefined | readonly Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: never) => unknown)>;

const marked = new RegExp(`(${unseen.source}|\\n)`, 'u');

/**
 * Makes an element, as in `h('p.note', 'text')`. A string is always text and never markup, and what would be invisible
 * in it, a line break too, is drawn as its code. An attribute whose name starts with `on` is a listener.
 */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  selector: Tag | `${Tag}.${string}`,
  ...parts: (Attributes | Child)[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag as Tag);
  if (classes.length > 0) element.className = classes.join(' ');
  for (const part of parts) {
    if (typeof part !== 'object' || part instanceof Node || Array.isArray(part))
      element.append(...nodesOf(part as Child));
    else for (const [name, value] of Object.entries(part as Attributes)) setAttribute(element, name, value);
  }
  return element;
}

function setAttribute(element: Element, name: string, value: Attributes[string]): void {
  if (typeof value === 'function') element.addEventListener(name.slice(2), value as EventListener);
  else if (name.startsWith('aria-') && value !== undefined) element.setAttribute(name, String(value));
  else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? '' : String(value));
}

function nodesOf(child: Child): (Node | string)[] {
  if (!child) return [];
  if (child instanceof Node) return [child];
  if (typeof child !== 'string') return child.flatMap(nodesOf);
  return child.split(marked).map((piece, index) => (index % 2 === 0 ? piece : mark(piece)));
}

function mark(character: string): HTMLElement {
  const code = character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0');
  return h('span.unseen', { title: 'A character that would be invisible' }, `U+${code}`);
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...nodesOf(children));
}

const drawn = new WeakMap<Element, { id: string; json: string }>();

/** Makes an element's children show a list. An item that is as it was keeps its element, and so its state and the focus. */
export function syncList<Item>(
  parent: HTMLElement,
  items: readonly Item[],
  idOf: (item: Item) => string,
  draw: (item: Item) => HTMLElement,
): void {
  const old = new Map([...parent.children].map((element) => [drawn.get(element)?.id, element as HTMLElement]));
  const focused = [...old].find(([, element]) => element.contains(document.activeElement));
  const elements = new Map(
    items.map((item) => {
      const [id, json] = [idOf(item), JSON.stringify(item)];
      const kept = old.get(id);
      const element = kept && drawn.get(kept)!.json === json ? kept : draw(item);
      drawn.set(element, { id, json });
      return [id, element];
    }),
  );
  const wanted = [...elements.values()];
  for (const [id, element] of old) if (elements.get(id!) !== element) element.remove();
  for (const [index, element] of wanted.entries())
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index] ?? null);
  if (focused && !focused[1].isConnected) takeFocus(elements.get(focused[0]!) ?? parent);
}

/** Redraws an element's one child only when what it shows has changed. */
export function syncOne<Value>(
  parent: HTMLElement,
  value: Value | undefined,
  draw: (value: Value) => HTMLElement,
): void {
  syncList(parent, value === undefined ? [] : [value], () => '', draw);
}

export function takeFocus(element: HTMLElement): void {
  if (!element.hasAttribute('tabindex')) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

import type { PathAccess } from '../../engine/views.ts';
import { ask } from './api.ts';
import { h, syncList } from './dom.ts';
import { machine, shortened } from './format.ts';
import { icon } from './icons.ts';
import { levelOf, rightChip } from './verdicts.ts';
import { attempt } from './widgets.ts';

/** An entry, or a line in its folder's place: for more entries, or to say why there are none. */
export type TreeRow = { id: string; level: number } & (
  | { entry: PathAccess; isOpen: boolean }
  | { entry?: undefined; text: string; moreOf?: string }
);

/** How far a large folder is opened to reveal a path, which may not be there. */
const pagesSought = 10;

/** The roots as a tree, worked by mouse or by arrow keys. */
export class AccessTree {
  readonly element = h('ul.tree', {
    role: 'tree',
    'aria-label': 'Files and folders',
    onkeydown: (event: KeyboardEvent) => this.#onKey(event),
  });
  /** How many pages of each folder show, by its row's id. A root starts with one. */
  readonly #pages = new Map<string, number>();
  #rows: TreeRow[] = [];
  #current: string | undefined;
  /** A path to open the tree to, until it has been shown. */
  #wanted: string | undefined;

  constructor(private readonly events: { select(path: string): unknown; reload(): unknown }) {}

  /** The next load opens the folders above a path, and selects it or the nearest that exists. */
  reveal(path: string): void {
    this.#wanted = path;
  }

  /** The rows of some entries, and of all that is open below them. */
  async load(key: string, entries: readonly PathAccess[], level = 1, parent = ''): Promise<TreeRow[]> {
    const parts = entries.map(async (entry): Promise<TreeRow[]> => {
      const id = `${parent}\0${entry.name}`;
      if (entry.path !== this.#wanted && this.#leadsToWanted(entry.path)) this.#pages.set(id, this.#pages.get(id) || 1);
      const pages = entry.type === 'folder' ? (this.#pages.get(id) ?? Number(level === 1)) : 0;
      const below = pages > 0 ? await this.#loadFolder(key, entry.path, id, level + 1, pages) : [];
      return [{ id, level, entry, isOpen: pages > 0 }, ...below];
    });
    return (await Promise.all(parts)).flat();
  }

  show(rows: TreeRow[]): void {
    this.#rows = rows;
    syncList(
      this.element,
      rows,
      ({ id }) => id,
      (row) => this.#draw(row),
    );
    const revealed = rows.findLastIndex(({ entry }) => entry && this.#leadsToWanted(entry.path));
    if (this.#wanted !== undefined) this.#current = rows[revealed]?.id;
    this.#wanted = undefined;
    this.#markCurrent();
    this.element.children[revealed]?.scrollIntoView({ block: 'nearest' });
  }

  #leadsToWanted(path: string): boolean {
    const folder = path.endsWith(machine.separator) ? path : path + machine.separator;
    return this.#wanted !== undefined && (this.#wanted + machine.separator).startsWith(folder);
  }

  async #loadFolder(key: string, path: string, id: string, level: number, pages: number): Promise<TreeRow[]> {
    const entries: PathAccess[] = [];
    const line = (text: string, moreOf?: string): TreeRow => ({ id: `${id}\0`, level, text, moreOf });
    let more = 1;
    try {
      const isSought = path !== this.#wanted && this.#leadsToWanted(path);
      const lacksWanted = (): boolean => isSought && !entries.some((each) => this.#leadsToWanted(each.path));
      for (let page = 0; more > 0 && (page < pages || (page < pagesSought && lacksWanted())); page++) {
        if (page >= pages) this.#pages.set(id, page + 1);
        const next = await ask('folder', { key, path, start: entries.length });
        entries.push(...next.entries);
        more = next.more;
      }
    } catch (error) {
      return [line((error as Error).message)];
    }
    const last =
      more > 0 ? [line(`Show more (${more.toLocaleString()} left)`, id)] : entries.length > 0 ? [] : [line('Empty')];
    return [...(await this.load(key, entries, level, id)), ...last];
  }

  #draw(row: TreeRow): HTMLElement {
    const item = h('li', { role: 'treeitem', 'aria-level': row.level, onclick: () => this.#activate(row) });
    item.style.setProperty('--level', String(row.level - 1));
    if (!row.entry) item.append(h(row.moreOf ? 'span.label.more' : 'span.label.muted', row.text));
    else {
      const { type, name, verdicts } = row.entry;
      if (type === 'folder') item.setAttribute('aria-expanded', String(row.isOpen));
      item.className = levelOf(row.entry);
      const label = h(
        'span.label',
        icon('chevron'),
        icon(type === 'missing' ? 'no' : type),
        h('bdi', row.level === 1 ? shortened(name) : name),
      );
      item.append(label, h('span.chips', verdicts.map(rightChip)));
    }
    return item;
  }

  /** The tree is one stop of the Tab key. */
  #markCurrent(): void {
    const at = this.#rows.findIndex(({ id }) => id === this.#current);
    for (const [index, item] of [...this.element.children].entries()) {
      item.setAttribute('tabindex', index === Math.max(at, 0) ? '0' : '-1');
      item.setAttribute('aria-selected', String(index === at));
    }
  }

  #moveTo(row: TreeRow | undefined): void {
    if (!row) return;
    this.#current = row.id;
    this.#markCurrent();
    (this.element.children[this.#rows.findIndex(({ id }) => id === row.id)] as HTMLElement).focus();
    if (row.entry) void attempt(() => this.events.select(row.entry.path));
  }

  #activate(row: TreeRow): void {
    this.#moveTo(row);
    if (row.entry && row.entry.type === 'folder') this.#pages.set(row.id, row.isOpen ? 0 : 1);
    else if (!row.entry && row.moreOf) this.#pages.set(row.moreOf, (this.#pages.get(row.moreOf) ?? 1) + 1);
    else return;
    void attempt(this.events.reload);
  }

  #onKey(event: KeyboardEvent): void {
    const rows = this.#rows;
    const at = [...this.element.children].indexOf(event.target as Element);
    const row = rows[at];
    if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
    const isOpen = row.entry && row.isOpen;
    const keys: Partial<Record<string, () => void>> = {
      ArrowDown: () => this.#moveTo(rows[at + 1]),
      ArrowUp: () => this.#moveTo(rows[at - 1]),
      ArrowRight: () => (isOpen ? this.#moveTo(rows[at + 1]) : this.#activate(row)),
      ArrowLeft: () =>
        isOpen ? this.#activate(row) : this.#moveTo(rows.slice(0, at).findLast(({ level }) => level < row.level)),
      Home: () => this.#moveTo(rows[0]),
      End: () => this.#moveTo(rows.at(-1)),
      Enter: () => this.#activate(row),
      ' ': () => this.#activate(row),
    };
    if (keys[event.key]) event.preventDefault();
    keys[event.key]?.();
  }
}

import { filesAmong, firstIndex, includesEntry, keyOf, type Entry } from '../base/entries.ts';
import type { EntryNode, FolderNode } from './nodes.ts';
import type { Snapshot } from './snapshot.ts';

/** A searchable file that has come or gone. */
interface Edit {
  node: FolderNode;
  entry: EntryNode;
  hasCome: boolean;
}

/** What a snapshot is made of. */
interface Lists extends Omit<Snapshot, 'files' | 'siblings' | 'holds'> {
  /** Those whose entries are in the lists, in order. */
  folders: ReadonlySet<FolderNode>;
}

/** Each costs a copy of the lists. */
const mostEdits = 8;

/** Takes the snapshots of a tree. When only a few files have come or gone, it edits the last one's lists. */
export class Snapshots {
  #last: { snapshot: Snapshot; lists: Lists } | undefined;
  readonly #edits: Edit[] = [];
  /** Made on need, and shared by the snapshots that have the same searchable set. */
  #files: { list?: readonly string[] } | undefined;

  constructor(private readonly top: FolderNode) {}

  /** Anything but the searchable set may have changed. */
  touch(): void {
    this.#last = undefined;
  }

  /** An entry has come or gone. One that begins or ceases to be ignored is noted while it is not. */
  note(node: FolderNode, entry: EntryNode, hasCome: boolean): void {
    const isSearchable = entry.type === 'file' && !entry.ignored;
    if (isSearchable && this.#edits.length <= mostEdits) this.#edits.push({ node, entry, hasCome });
    if (!isSearchable || this.#edits.length > mostEdits) this.touch();
  }

  take(): Snapshot {
    const edits = this.#edits.splice(0);
    if (this.#last && edits.length === 0) return this.#last.snapshot;
    const before = this.#last?.lists;
    const mayEdit = ({ node, entry }: Edit): boolean =>
      before!.folders.has(node) && !entry.ignored && !includesEntry(before!.ignored, entry);
    const isEdited = before !== undefined && edits.every(mayEdit);
    const lists = isEdited
      ? { ...before, entries: edited(before.entries, edits, keyOf, (entry) => entry) }
      : listsOf(this.top);
    if (edits.length > 0) {
      const list = isEdited ? this.#files?.list : undefined;
      this.#files = { list: list && edited(list, edits, String, ({ path }) => path) };
    }
    this.#last = { snapshot: snapshotOf(this.top, lists, (this.#files ??= {})), lists };
    return this.#last.snapshot;
  }
}

function edited<Item>(
  sorted: readonly Item[],
  edits: readonly Edit[],
  keyOfItem: (item: Item) => string,
  itemOf: (entry: EntryNode) => Item,
): readonly Item[] {
  return edits.reduce((items, { entry, hasCome }) => {
    const at = firstIndex(items, (item) => keyOfItem(item) >= entry.path);
    return hasCome ? items.toSpliced(at, 0, itemOf(entry)) : items.toSpliced(at, 1);
  }, sorted);
}

function listsOf(top: FolderNode): Lists {
  const [entries, ignored, links]: [Entry[], Entry[], Entry[]] = [[], [], []];
  const [beyondLimit, unreadable]: [string[], string[]] = [[], []];
  const folders = new Set<FolderNode>();
  const collect = (node: FolderNode): void => {
    if (node.state === 'beyond-limit') beyondLimit.push(node.path);
    if (node.state === 'unreadable') unreadable.push(node.path);
    for (const path of node.misnamed) unreadable.push(path);
    folders.add(node);
    for (const entry of node.children) {
      if (entry.node?.state === 'git-directory') continue;
      (entry.ignored ? ignored : entries).push(entry);
      if (entry.ignored) continue;
      if (entry.node) collect(entry.node);
      else if (entry.type === 'symlink') links.push(entry);
    }
  };
  collect(top);
  return { entries, ignored, links, beyondLimit, unreadable, folders };
}

function snapshotOf(top: FolderNode, { folders, ...lists }: Lists, files: { list?: readonly string[] }): Snapshot {
  return {
    ...lists,
    get files() {
      return (files.list ??= filesAmong(lists.entries));
    },
    siblings: Array.from(folders, ({ children }) => children),
    holds(folder) {
      const node = top.nearest(folder);
      return node.path === folder && !node.entry.ignored && node.state !== 'beyond-limit';
    },
  };
}

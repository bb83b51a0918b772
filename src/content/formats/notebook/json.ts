// Changes the cells in a notebook's JSON, and keeps each byte that need not change.
import type { Node } from 'jsonc-parser';
import { sha256 } from '../../../base/digest.ts';
import type { Notebook } from './read.ts';

export interface WantedCell {
  /** The index of the cell that it was, unless it is new. */
  origin?: number;
  type: string;
  source: string;
  /** Set if it gains some. */
  attachments?: object;
}

/** The fields that only one side of the divide between code and text may have. */
const codeFields = ['execution_count', 'outputs'];
const textFields = ['attachments'];

export async function withCells(notebook: Notebook, wanted: readonly WantedCell[]): Promise<string> {
  const { parseTree } = await import('jsonc-parser');
  // A space keeps the offsets.
  const root = parseTree(notebook.json.replace(/^\ufeff/, ' '))!;
  const list = valueOf(root, 'cells');
  const writer = new CellWriter(notebook, root);
  const cells = wanted.map((cell, index) =>
    cell.origin === undefined ? writer.added(cell, index) : writer.changed(list.children![cell.origin]!, cell),
  );
  const { json } = notebook;
  return json.slice(0, list.offset) + writer.container(list, cells, 1) + json.slice(endOf(list));
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}

function keyOf(property: Node): string {
  return property.children![0]!.value as string;
}

/** Of two equal keys, JSON.parse takes the last. */
function valueOf(object: Node, key: string): Node {
  return object.children!.findLast((property) => keyOf(property) === key)!.children![1]!;
}

/** Writes JSON in the style of the file around it. */
class CellWriter {
  readonly #json: string;
  /** Nothing, in a file of one line. */
  readonly #newline: string;
  readonly #indent: string;
  readonly #colon: string;
  /** Whether the file spells what is beyond ASCII with `\u`. */
  readonly #isEscaped: boolean;

  constructor(
    private readonly notebook: Notebook,
    root: Node,
  ) {
    const json = (this.#json = notebook.json);
    const [key, value] = root.children![0]!.children as [Node, Node];
    const [, newline = '', indent = ''] = /(\r?\n)([ \t]*)$/.exec(json.slice(root.offset, key.offset)) ?? [];
    [this.#newline, this.#indent, this.#colon] = [newline, indent, json.slice(endOf(key), value.offset)];
    this.#isEscaped = /\\u(?!00[0-7])/.test(json) && !/[^\p{ASCII}\ufeff]/u.test(json);
  }

  added({ type, source, attachments }: WantedCell, index: number): string {
    const fields = {
      attachments: attachments && this.#fields(attachments, 3),
      cell_type: this.#string(type),
      execution_count: type === 'code' && 'null',
      id: this.notebook.hasIds && this.#string(this.#newId(index)),
      metadata: '{}',
      outputs: type === 'code' && '[]',
      source: this.#fresh('[]', this.#lines(source), 3),
    };
    const properties = Object.entries(fields).flatMap(([key, value]) => (value ? this.#property(key, value) : []));
    return this.#fresh('{}', properties, 2);
  }

  changed(node: Node, { origin, type, source, attachments }: WantedCell): string {
    const old = this.notebook.cells[origin!]!;
    if (old.type === type && old.source === source) return this.#raw(node);
    const values = new Map<string, string>();
    if (old.type !== type) values.set('cell_type', this.#string(type));
    if (old.source !== source) values.set('source', this.#source(valueOf(node, 'source'), source));
    const dropped = old.type === type ? [] : type === 'code' ? [...codeFields, ...textFields] : [...codeFields];
    if (attachments) dropped.push('attachments');
    const properties = node
      .children!.filter((property) => !dropped.includes(keyOf(property)))
      .map((property) => {
        const [key, value] = [keyOf(property), property.children![1]!];
        return { key, text: this.#json.slice(property.offset, value.offset) + (values.get(key) ?? this.#raw(value)) };
      });
    if (attachments)
      properties.unshift({ key: 'attachments', text: this.#property('attachments', this.#fields(attachments, 3)) });
    for (const key of old.type !== type && type === 'code' ? codeFields : []) {
      // Jupyter sorts the keys.
      const at = properties.findLastIndex((property) => property.key < key) + 1;
      properties.splice(at, 0, { key, text: this.#property(key, key === 'outputs' ? '[]' : 'null') });
    }
    return this.container(
      node,
      properties.map(({ text }) => text),
      2,
    );
  }

  /** A list or an object with other items, and the white space that it had. */
  container(node: Node, items: readonly string[], depth: number): string {
    const old = node.children!;
    if (old.length === 0 && items.length === 0) return this.#raw(node);
    if (old.length === 0 || items.length === 0) return this.#fresh(node.type === 'array' ? '[]' : '{}', items, depth);
    const opening = this.#json.slice(node.offset, old[0]!.offset);
    const gaps = old.slice(1).map((item, index) => this.#json.slice(endOf(old[index]!), item.offset));
    const gap = (index: number): string => gaps[index] ?? gaps.at(-1) ?? `,${opening.slice(1)}`;
    const body = items.map((item, index) => (index === 0 ? item : gap(index - 1) + item)).join('');
    return opening + body + this.#json.slice(endOf(old.at(-1)!), endOf(node));
  }

  /** A line that stays keeps its escapes. */
  #source(node: Node, source: string): string {
    const strings = node.type === 'array' ? node.children! : [node];
    const lines = strings.flatMap((each) =>
      this.#raw(each)
        .slice(1, -1)
        .match(/[^\\]*(?:\\[^n][^\\]*)*(?:\\n|$)/g)!,
    );
    const spellings = new Map(lines.map((line) => [JSON.parse(`"${line}"`) as string, `"${line}"`]));
    const written = this.#lines(source, spellings);
    if (node.type === 'array') return this.container(node, written, 3);
    return `"${written.map((line) => line.slice(1, -1)).join('')}"`;
  }

  #lines(source: string, spellings?: ReadonlyMap<string, string>): string[] {
    return (source.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => spellings?.get(line) ?? this.#string(line));
  }

  #fields(object: object, depth: number): string {
    const properties = Object.entries(object).map(([key, value]: [string, unknown]) => {
      const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
      return this.#string(key) + this.#colon + (isObject ? this.#fields(value, depth + 1) : JSON.stringify(value));
    });
    return this.#fresh('{}', properties, depth);
  }

  #fresh([open, close]: string, items: readonly string[], depth: number): string {
    const lineAt = (level: number): string => this.#newline + this.#indent.repeat(level);
    const body = items.map((item) => lineAt(depth + 1) + item).join(',');
    return `${open}${body && body + lineAt(depth)}${close}`;
  }

  #property(key: string, value: string): string {
    return `"${key}"${this.#colon}${value}`;
  }

  #string(text: string): string {
    const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
    return this.#isEscaped ? JSON.stringify(text).replace(/[\x80-\uffff]/g, escape) : JSON.stringify(text);
  }

  #raw(node: Node): string {
    return this.#json.slice(node.offset, endOf(node));
  }

  /** The same for the same edit, so that an approval of it holds when the call is made again. */
  #newId(index: number): string {
    return sha256(JSON.stringify([index, this.notebook.cells.map(({ id, source }) => id ?? source)])).slice(0, 8);
  }
}

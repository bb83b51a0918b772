import type { DomHandler as Handler } from 'htmlparser2';
import { numeral } from './numerals.ts';
import * as prose from './prose.ts';
import { append, aside, derived, type Marks, type Note, type Span, textOf } from './prose.ts';
import { requireShallow } from './refusals.ts';

type ChildNode = Handler['dom'][number];
type Element = Extract<ChildNode, { attribs: unknown }>;

const blocks =
  /^(p|div|h[1-6]|li|ul|ol|dl|dt|dd|pre|blockquote|section|article|aside|header|footer|nav|main|figure|figcaption|table|caption|hr|address|center|details|summary|td|th)$/;

const isElement = (node: ChildNode): node is Element => 'attribs' in node;
const nests = (element: Element, name: string): boolean =>
  element.children.some((child) => isElement(child) && (child.name === name || nests(child, name)));

/** The text of a page of HTML or, with `isXml`, of XHTML. Nothing that it refers to is fetched. */
export async function htmlText(html: string, note: Note, isXml = false): Promise<string> {
  const { DomHandler, Parser } = await import('htmlparser2');
  let depth = 0;
  const handler = new (class extends DomHandler {
    override onopentag(name: string, attributes: Record<string, string>): void {
      requireShallow(++depth);
      super.onopentag(name, attributes);
    }
    override onclosetag(): void {
      depth--;
      super.onclosetag();
    }
  })();
  new Parser(handler, { recognizeSelfClosing: isXml, recognizeCDATA: isXml }).end(html);
  return textOf(new Writer(note).lines(handler.root.children, {}));
}

type Style = Marks & { isPreformatted?: boolean; listDepth?: number };

class Writer {
  readonly #lines: Span[] = [];
  readonly #counts = new Map<Element, number>();
  /** For each column of a table, how many more rows a cell above covers. */
  readonly #covered = new Map<unknown, number[]>();
  #line: Span[] = [];
  #prefix = '';

  constructor(readonly note: Note) {}

  lines(nodes: ChildNode[], style: Style): Span[] {
    for (const node of nodes) this.#node(node, style);
    this.#endLine();
    return this.#lines;
  }

  #endLine(): void {
    const line = this.#line.filter(({ text }) => text);
    this.#line = [];
    if (!textOf(line).trim()) return;
    line.at(-1)!.text = line.at(-1)!.text.trimEnd();
    append(this.#lines, [...prose.paragraph(this.#prefix, line, this.note), derived('\n')]);
    this.#prefix = '';
  }

  #node(node: ChildNode, outer: Style): void {
    if (!isElement(node)) {
      if ('children' in node) for (const child of node.children) this.#node(child, outer);
      if (node.nodeType !== 3) return;
      let text = outer.isPreformatted ? node.data.replace(/\r\n?/g, '\n') : node.data.replace(/[ \t\r\n]+/g, ' ');
      if (!outer.isPreformatted && /\s$/.test(this.#line.at(-1)?.text ?? ' ')) text = text.replace(/^ /, '');
      if (text) this.#line.push({ ...outer, text: text.replaceAll('\xad', '') });
      return;
    }
    const { name, attribs, children } = node;
    if (/^(script|style|title|template|rp|annotation|annotation-xml)$/.test(name)) return;
    const style: Style = { ...outer };
    if (name === 'sup' || name === 'sub') style.script = name === 'sup' ? 'super' : 'sub';
    if (/^(s|strike|del)$/.test(name) || /line-through/.test(attribs.style ?? '')) style.struck = true;
    if ('hidden' in attribs || /display\s*:\s*none|visibility\s*:\s*hidden/i.test(attribs.style ?? ''))
      style.hidden = true;
    if (name === 'pre') style.isPreformatted = true;
    if (name === 'ul' || name === 'ol') style.listDepth = (outer.listDepth ?? -1) + 1;

    if (name === 'br') this.#line.push({ text: '\n' });
    else if (name === 'img' || name === 'image') this.#line.push(prose.picture(attribs.alt, this.note));
    else if (name === 'input' && /checkbox|radio/.test(attribs.type ?? ''))
      this.#line.push(derived('checked' in attribs ? '☒' : '☐'));
    else if (name === 'rt')
      this.#line.push(aside(` [ruby: ${textOf(new Writer(this.note).lines(children, {})).trim()}]`));
    else if (name === 'math') this.#line.push(derived(`[equation: ${attribs.alttext ?? mathOf(node)}]`));
    // A table that holds another only lays out the page, as in most mail.
    else if (name === 'tr' && !nests(node, 'table')) this.#row(node, style);
    else {
      const isBlock = blocks.test(name);
      if (isBlock) this.#endLine();
      if (/^h\d$/.test(name)) this.#prefix = prose.headingPrefix(Number(name[1]));
      if (name === 'li') this.#prefix = `${'  '.repeat(style.listDepth ?? 0)}${this.#label(node)} `;
      const start = this.#line.length;
      for (const child of children) this.#node(child, style);
      if (name === 'a' && /^[a-z]+:/i.test(attribs.href ?? ''))
        this.#line.push(...prose.linkTarget(attribs.href, textOf(this.#line.slice(start))));
      if (isBlock) this.#endLine();
      if (/^(h\d|li)$/.test(name)) this.#prefix = '';
    }
  }

  #label({ parent, attribs }: Element): string {
    if (!parent || !isElement(parent) || parent.name !== 'ol') return '-';
    const step = 'reversed' in parent.attribs ? -1 : 1;
    const first = parent.attribs.start ?? (step < 0 ? parent.children.filter(isElement).length : 1);
    const count = Number(attribs.value ?? this.#counts.get(parent) ?? first);
    this.#counts.set(parent, count + step);
    return `${numeral(count, parent.attribs.type ?? '1', this.note)}.`;
  }

  #row({ parent, children }: Element, style: Style): void {
    this.#endLine();
    const covered = this.#covered.get(parent) ?? [];
    this.#covered.set(parent, covered);
    const cells: Span[][] = [];
    const skipCovered = (): void => {
      for (; covered[cells.length]; cells.push(prose.covered('above', this.note))) covered[cells.length]!--;
    };
    for (const cell of children.filter(isElement)) {
      skipCovered();
      for (let at = 0; at < prose.columnCount(cell.attribs.colspan); at++) {
        covered[cells.length] = prose.columnCount(cell.attribs.rowspan) - 1;
        cells.push(at ? prose.covered('left', this.note) : new Writer(this.note).lines([cell], style));
      }
    }
    skipCovered();
    if (cells.length === 1) append(this.#lines, cells[0]!);
    else if (cells.some((cell) => cell.length > 0)) append(this.#lines, prose.tableRow(cells));
  }
}

/** MathML on one line. */
function mathOf(node: ChildNode): string {
  if (!isElement(node)) return node.nodeType === 3 ? node.data.trim() : '';
  if (node.name.startsWith('annotation')) return '';
  const parts = node.children.map(mathOf).filter(Boolean);
  const signs = new Map(
    Object.entries({ mfrac: '/', msup: '^', mover: '^', msub: '_', munder: '_', msubsup: '_^', munderover: '_^' }),
  ).get(node.name);
  if (signs) return parts.map((part, at) => (signs[at - 1] ?? '') + (part.length > 1 ? `(${part})` : part)).join('');
  if (/^m(sqrt|root|fenced|table)$/.test(node.name))
    return `${node.name.slice(1)}(${parts.join(node.name === 'msqrt' ? ' ' : ', ')})`;
  return parts.join(' ');
}

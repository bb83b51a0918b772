// Text as OpenDocument has it, in documents, slides and cells alike.
import { numeral } from '../shared/numerals.ts';
import { Package } from '../shared/package.ts';
import * as prose from '../shared/prose.ts';
import { append, aside, derived, type Marks, type Note, oneLine, type Span, textOf } from '../shared/prose.ts';
import { hasPassword, requireRoom } from '../shared/refusals.ts';
import { isTrue, type XmlElement } from '../shared/xml.ts';

export async function openDocument(bytes: Uint8Array): Promise<Package> {
  const container = await Package.open(bytes);
  const manifest = 'META-INF/manifest.xml';
  if (container.has(manifest) && (await container.text(manifest)).xml.includes('encryption-data')) throw hasPassword();
  return container;
}

interface List {
  style: XmlElement | undefined;
  counts: (number | undefined)[];
  depth: number;
}

const silent =
  /^(text:(tracked-changes|[\w-]+-(decls|source)|number)|office:(forms|event-listeners|binary-data)|svg:(title|desc)|presentation:notes|draw:enhanced-geometry)$/;

export class ContentReader {
  readonly #styles = new Map<string, XmlElement>();
  readonly #changes = new Map<string | undefined, XmlElement>();
  /** The counts of earlier lists, by their ids and by their styles. */
  readonly #lists = new Map<string | undefined, List['counts']>();
  readonly #outline: List = { style: undefined, counts: [], depth: 0 };
  /** The formulas of embedded equations, by their folders. */
  readonly #equations = new Map<string, string>();
  /** The lines that follow this paragraph or row. */
  readonly #after: Span[] = [];
  #commentCount = 0;
  #isInserted = false;

  constructor(readonly note: Note) {}

  /** Takes the styles and tracked changes that are defined in an element. */
  learn(root: XmlElement): void {
    for (const element of root.descendants()) {
      const { name, attributes } = element;
      if (name === 'style:style') this.#styles.set(`${attributes.family} ${attributes.name}`, element);
      else if (name === 'text:list-style') this.#styles.set(`list ${attributes.name}`, element);
      else if (name === 'text:outline-style') this.#outline.style = element;
      else if (name === 'text:changed-region') this.#changes.set(attributes.id, element);
    }
  }

  async learnEquations(container: Package, root: XmlElement): Promise<void> {
    for (const {
      attributes: { href = '' },
    } of root.descendants('draw:object')) {
      const name = `${href.replace(/^\.\/|\/$/g, '')}/content.xml`;
      const formula = container.has(name) ? (await container.root(name)).find('annotation')?.text : undefined;
      if (formula) this.#equations.set(href, formula.replace(/\s+/g, ' '));
    }
  }

  /** An attribute of a style or of its properties, which it may inherit. */
  property(family: string, name: string | undefined, attribute: string): string | undefined {
    for (let depth = 0, style = this.#styles.get(`${family} ${name}`); style && depth < 32; depth++) {
      const value = [style, ...style.children()].find(({ attributes }) => attribute in attributes)?.attributes[
        attribute
      ];
      if (value !== undefined) return value;
      style = this.#styles.get(`${family} ${style.attributes['parent-style-name']}`);
    }
    return undefined;
  }

  /** The lines of an element's content, each followed by its notes. */
  lines(parent: XmlElement | undefined, marks: Marks = {}): Span[] {
    return this.blocks(parent?.children() ?? [], marks);
  }

  blocks(elements: XmlElement[], marks: Marks = {}): Span[] {
    const outer = this.#after.splice(0);
    const spans = this.#blocks(elements, marks, true);
    append(this.#after, outer);
    return spans;
  }

  #blocks(elements: XmlElement[], marks: Marks, isTop: boolean, list?: List, spans: Span[] = []): Span[] {
    for (const element of elements) {
      const { name, attributes } = element;
      if (name === 'text:p' || name === 'text:h') append(spans, this.#paragraph(element, marks, list));
      else if (name === 'text:list') this.#blocks(element.children(), marks, isTop, this.#list(element, list), spans);
      else if (name === 'table:table-row') append(spans, this.#row(element, marks));
      else if (name.startsWith('draw:') || name.startsWith('text:change')) {
        const content = this.#inline(element, marks);
        if (content.length > 0) append(spans, [...prose.paragraph('', content, this.note), derived('\n')]);
      } else if (!silent.test(name)) {
        const inner = name === 'text:section' && attributes.display === 'none' ? { ...marks, hidden: true } : marks;
        this.#blocks(element.children(), inner, isTop, list, spans);
      }
      if (isTop) append(spans, this.#after.splice(0));
    }
    return spans;
  }

  #list(element: XmlElement, outer: List | undefined): List {
    if (outer) return { ...outer, depth: outer.depth + 1 };
    const { id, 'continue-list': continued, 'continue-numbering': continues } = element.attributes;
    const name =
      element.attributes['style-name'] ??
      this.property('paragraph', element.find('text:p')?.attributes['style-name'], 'list-style-name');
    const counts = this.#lists.get(continued ?? (isTrue(continues) ? `style ${name}` : '')) ?? [];
    this.#lists.set(id, counts).set(`style ${name}`, counts);
    return { style: this.#styles.get(`list ${name}`), counts, depth: 0 };
  }

  #label({ style, counts, depth }: List, start: string | undefined): string {
    const levelAt = (at: number): XmlElement | undefined =>
      style?.children().find(({ attributes }) => Number(attributes.level) === at + 1);
    const level = levelAt(depth);
    const startOf = (at: number): number => Number(levelAt(at)?.attributes['start-value'] ?? 1);
    for (let at = 0; at < depth; at++) counts[at] ??= startOf(at);
    counts[depth] = start ? Number(start) : (counts[depth] ?? startOf(depth) - 1) + 1;
    counts.length = depth + 1;
    if (!level || /-(bullet|image)$/.test(level.name)) return '-';
    const { 'display-levels': shown = '1', 'num-prefix': prefix = '', 'num-suffix': suffix = '' } = level.attributes;
    const numbers = counts.map((count, at) => {
      const format = levelAt(at)?.attributes['num-format'] ?? '';
      return numeral(count!, format || 'none', this.note);
    });
    return (prefix + numbers.slice(-Number(shown)).filter(Boolean).join('.') + suffix).trim();
  }

  #paragraph(element: XmlElement, marks: Marks, list: List | undefined): Span[] {
    const { name, attributes, parent } = element;
    const level = name === 'text:h' ? Math.min(10, prose.columnCount(attributes['outline-level'])) : 0;
    let label = '';
    if (list && parent!.name === 'text:list-item' && parent!.children()[0] === element)
      label = this.#label(list, parent!.attributes['start-value']);
    else if (level && !list && this.#outline.style && !isTrue(attributes['is-list-header'])) {
      const isUnnumbered = this.property('paragraph', attributes['style-name'], 'list-style-name') === '';
      const start = isTrue(attributes['restart-numbering']) ? (attributes['start-value'] ?? '1') : undefined;
      if (!isUnnumbered) label = this.#label({ ...this.#outline, depth: level - 1 }, start).replace(/^-$/, '');
    }
    // The program that saved the file may have left the number that it showed.
    label = element.child('text:number')?.text ?? label;
    const content = this.#content(element, this.#marks('paragraph', element, marks));
    const heading = content.length > 0 ? prose.headingPrefix(level) : '';
    const prefix = label ? `${heading || '  '.repeat(list?.depth ?? 0)}${label} ` : heading;
    return [...prose.paragraph(prefix, content, this.note), derived('\n')];
  }

  #row(row: XmlElement, marks: Marks): Span[] {
    const cells: Span[][] = [];
    let spanned = 0;
    for (const cell of row.children()) {
      const isCovered = cell.name === 'table:covered-table-cell';
      const content = isCovered ? [] : this.#blocks(cell.children(), marks, false);
      for (let count = prose.columnCount(cell.attributes['number-columns-repeated']); count > 0; count--)
        cells.push(isCovered ? prose.covered(spanned-- > 0 ? 'left' : 'above', this.note) : content);
      if (!isCovered) spanned = prose.columnCount(cell.attributes['number-columns-spanned']) - 1;
    }
    const line = prose.tableRow(cells);
    const count = prose.columnCount(row.attributes['number-rows-repeated']);
    requireRoom(count * line.length * 4);
    return Array.from({ length: count }, () => line).flat();
  }

  #marks(family: string, { attributes }: XmlElement, outer: Marks): Marks {
    const property = (name: string): string | undefined => this.property(family, attributes['style-name'], name);
    const [position, line, display] = ['text-position', 'text-line-through-style', 'display'].map(property);
    const shift =
      position === undefined
        ? 0
        : position.startsWith('su')
          ? position.startsWith('super')
            ? 1
            : -1
          : parseInt(position);
    return {
      ...outer,
      script: position === undefined ? outer.script : shift > 0 ? 'super' : shift < 0 ? 'sub' : undefined,
      struck: line === undefined ? outer.struck : line !== 'none',
      hidden: outer.hidden || display === 'none',
    };
  }

  #content(parent: XmlElement | undefined, marks: Marks): Span[] {
    return (parent?.nodes ?? []).flatMap((node) =>
      typeof node === 'string' ? this.#text(node.replace(/[ \t\r\n]+/g, ' '), marks) : this.#inline(node, marks),
    );
  }

  #text(text: string, marks: Marks): Span[] {
    return [{ ...marks, text, change: marks.change ?? (this.#isInserted ? 'inserted' : undefined) }];
  }

  #inline(element: XmlElement, marks: Marks): Span[] {
    const { name, attributes } = element;
    switch (name) {
      case 'text:s':
        return this.#text(' '.repeat(prose.columnCount(attributes.c)), marks);
      case 'text:tab':
        return this.#text('\t', marks);
      case 'text:line-break':
        return this.#text('\n', marks);
      case 'text:span':
        return this.#content(element, this.#marks('text', element, marks));
      case 'text:page-number':
        return [derived('[page number]')];
      case 'text:a': {
        const content = this.#content(element, marks);
        return [...content, ...prose.linkTarget(attributes.href?.replace(/^#_.*/, ''), textOf(content))];
      }
      case 'text:ruby': {
        const base = this.#content(element.child('text:ruby-base'), marks);
        return [...base, aside(` [ruby ${textOf(base)}: ${element.child('text:ruby-text')?.text ?? ''}]`)];
      }
      case 'text:note':
        return this.#annotation(
          `^${element.child('text:note-citation')?.text ?? ''}`,
          '',
          element.child('text:note-body'),
        );
      case 'office:annotation': {
        const author = element.child('creator')?.text;
        return this.#annotation(`comment ${++this.#commentCount}`, author ? ` by ${oneLine(author)}` : '', element);
      }
      case 'text:change-start':
      case 'text:change-end':
        if (this.#changes.get(attributes['change-id'])?.child('text:insertion'))
          this.#isInserted = name.endsWith('start');
        return [];
      case 'text:change': {
        const deletion = this.#changes.get(attributes['change-id'])?.child('text:deletion');
        this.#changes.delete(attributes['change-id']);
        const paragraphs = deletion?.descendants().filter((each) => /^text:[ph]$/.test(each.name)) ?? [];
        const inner: Marks = { ...marks, change: 'deleted' };
        return paragraphs.flatMap((each, at) => [
          ...(at ? this.#text(' ¶ ', inner) : []),
          ...this.#content(each, inner),
        ]);
      }
      case 'draw:control':
        return [prose.embeddedObject('form control', this.note)];
      default:
        if (name.startsWith('fieldmark') && attributes.type?.endsWith('FORMCHECKBOX')) {
          const isChecked = element
            .children()
            .some((each) => each.attributes.name === 'Checkbox_Checked' && isTrue(each.attributes.value));
          return [derived(isChecked ? '☒' : '☐')];
        }
        if (name.startsWith('draw:')) return this.#drawing(element, marks);
        return silent.test(name) ? [] : this.#content(element, marks);
    }
  }

  #annotation(label: string, details: string, body: XmlElement | undefined): Span[] {
    const content = prose.joined(this.lines(body));
    append(this.#after, [derived(`[${label}${details}]: `), ...content, derived('\n')]);
    return [aside(`[${label}]`)];
  }

  #drawing(shape: XmlElement, marks: Marks): Span[] {
    if (shape.name === 'draw:g' || shape.name === 'draw:a')
      return shape.children().flatMap((each) => this.#inline(each, marks));
    const object = shape.child('draw:object') ?? shape.child('draw:object-ole');
    const formula = this.#equations.get(object?.attributes.href ?? '');
    if (formula) return [derived(`[equation: ${formula}]`)];
    if (object) return [prose.embeddedObject(undefined, this.note)];
    if (shape.child('draw:image') && !shape.child('table:table'))
      return [prose.picture((shape.child('svg:desc') ?? shape.child('svg:title'))?.text, this.note)];
    const lines = this.lines(shape.child('draw:text-box') ?? shape.child('table:table') ?? shape, {
      hidden: marks.hidden,
    });
    const text = textOf(lines).trim();
    if (!text || shape.attributes.class === 'page-number') return [];
    if (shape.attributes.class === 'title') append(this.#after, [derived(`# ${text.replace(/\s+/g, ' ')}\n`)]);
    else if (shape.parent!.name.startsWith('text:'))
      append(this.#after, [derived('[text box]\n'), ...lines, derived('[end of text box]\n')]);
    else append(this.#after, lines);
    return [];
  }
}

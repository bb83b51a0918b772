// Changes to the XML of a DOCX, made in its text so that every other byte stays.
import { notSupported, type ScopeError } from '../../../base/errors.ts';
import type { Part } from '../shared/package.ts';
import type { XmlElement } from '../shared/xml.ts';

export function cannotEdit(cause: string, way = 'Ask the user to make this change in Word.'): ScopeError {
  return notSupported(`${cause}, so nothing was changed. ${way}`);
}

export function ancestor(element: XmlElement, name: string): XmlElement | undefined {
  let parent = element.parent;
  while (parent && parent.name !== name) parent = parent.parent;
  return parent;
}

/** Properties that belong to one paragraph or run, and not to a new one that looks like it. */
const personal = /^w:(sectPr|[pr]PrChange|ins|del|moveFrom|moveTo|framePr|vanish|specVanish|vertAlign|d?strike)$/;

export class Splices {
  readonly #splices: { start: number; end: number; xml: string }[] = [];
  readonly #preserved = new Set<XmlElement>();
  /** The file's own prefix for Word's namespace. */
  readonly #w: string;

  constructor(readonly part: Part) {
    this.#w = /^<([^\s:>]+:)?/.exec(this.source(part.root))![1] ?? '';
  }

  source({ start, end }: XmlElement): string {
    return this.part.xml.slice(start, end);
  }

  /** A copy of a `w:pPr` or `w:rPr`, for new content. */
  copy(properties: XmlElement | undefined): string {
    const kept = properties?.children().filter(({ name }) => !personal.test(name)) ?? [];
    const xml = kept.map((each) => (each.name === 'w:rPr' ? this.copy(each) : this.source(each))).join('');
    return xml && this.#tag(properties!.name.slice(2), xml);
  }

  styleProperties(id: string): string {
    return this.#tag('pPr', `<${this.#w}pStyle ${this.#w}val="${escape(id).replaceAll('"', '&quot;')}"/>`);
  }

  /** The content of a run. */
  text(text: string): string {
    return `<${this.#w}t xml:space="preserve">${this.#escaped(text)}</${this.#w}t>`;
  }

  run(properties: string, text: string): string {
    return text && this.#tag('r', properties + this.text(text));
  }

  paragraph(properties: string, content: string): string {
    return this.#tag('p', properties + content);
  }

  /** Replaces a range in or beside `element`. */
  replace(element: XmlElement, start: number, end: number, xml: string): void {
    this.#splices.push({ start, end, xml });
    const alternatives = ancestor(element, 'mc:AlternateContent');
    if (!alternatives) return;
    // Word saves a text box twice, for old programs and for new ones.
    const box = element.name === 'w:txbxContent' ? element : ancestor(element, 'w:txbxContent');
    const own = alternatives.children().find((form) => form.start < start && end < form.end);
    for (const form of alternatives.children().filter((each) => each !== own && each.find('w:t'))) {
      const twin = box && form.descendants(box.name)[own!.descendants(box.name).indexOf(box)];
      if (!twin || this.source(twin) !== this.source(box))
        throw cannotEdit('The text is in a drawing that the file holds in two differing forms');
      this.#splices.push({ start: start + twin.start - box.start, end: end + twin.start - box.start, xml });
    }
  }

  remove(element: XmlElement, leaving = ''): void {
    this.replace(element, element.start, element.end, leaving);
  }

  /** Where the content of a paragraph starts and ends. */
  bounds(paragraph: XmlElement): [start: number, end: number] {
    const { contentStart, end } = paragraph;
    if (contentStart === end) this.#open(paragraph);
    const last = contentStart === end ? end - 1 : this.part.xml.lastIndexOf('<', end - 1);
    return [paragraph.child('w:pPr')?.end ?? Math.min(contentStart, last), last];
  }

  /** Replaces characters of a `w:t`. A line feed in `text` splits the paragraph. */
  replaceText(element: XmlElement, from: number, to: number, text: string): void {
    const raw = this.source(element).slice(element.contentStart - element.start, this.source(element).lastIndexOf('<'));
    if (raw.includes('<')) throw cannotEdit('The text is stored in a form that Word does not write');
    const offsets = [...raw.matchAll(/&[^;]*;|\r\n|[^]/g)].flatMap(({ 0: unit, index }) =>
      Number(unit.replace(/^&#(.*);$|.*/s, '0$1')) > 0xffff ? [index, index] : index,
    );
    const at = (offset: number): number => element.contentStart + (offsets[offset] ?? raw.length);
    const isAtEdge = from === 0 || to === offsets.length || /[\t\n]/.test(text);
    if (isAtEdge && element.attributes.space === undefined && !this.#preserved.has(element)) {
      const result = element.text.slice(0, from) + text + element.text.slice(to);
      if (/^\s|\s$|[\t\n]/.test(result)) {
        this.#preserved.add(element);
        this.replace(element, element.contentStart - 1, element.contentStart - 1, ' xml:space="preserve"');
      }
    }
    const lines = text.split('\n').map((line) => this.#escaped(line));
    this.replace(element, at(from), at(to), lines.join(lines.length > 1 ? this.#paragraphBreak(element.parent!) : ''));
  }

  /** The part's new bytes. */
  apply(): Buffer {
    const { xml, codec } = this.part;
    let [result, position] = ['', 0];
    for (const splice of this.#splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
      if (splice.start < position) throw cannotEdit('Two of the changes overlap', 'Make them one at a time.');
      result += xml.slice(position, splice.start) + splice.xml;
      position = splice.end;
    }
    return Buffer.concat([codec.bom, codec.encode(result + xml.slice(position))]);
  }

  #paragraphBreak(run: XmlElement): string {
    const paragraph = run.parent!;
    if (paragraph.name !== 'w:p' || paragraph.child('w:pPr')?.child('w:sectPr'))
      throw cannotEdit(
        'A paragraph cannot be split in a link, a control or the end of a section',
        'Add a whole line after it.',
      );
    const w = this.#w;
    const format = run.child('w:rPr');
    const start = `<${w}p>${this.copy(paragraph.child('w:pPr'))}<${w}r>${format ? this.source(format) : ''}`;
    return `</${w}t></${w}r></${w}p>${start}<${w}t xml:space="preserve">`;
  }

  /** Turns `<w:p/>` into `<w:p></w:p>`, so that content can go in before its last character. */
  #open(paragraph: XmlElement): void {
    this.replace(paragraph, paragraph.end - 2, paragraph.end - 1, '>');
    this.replace(paragraph, paragraph.end - 1, paragraph.end, `</${this.#w}p>`);
  }

  #escaped(text: string): string {
    const w = this.#w;
    return escape(text).replace(
      /[\t\n]/g,
      (each) => `</${w}t><${w}${each === '\t' ? 'tab' : 'br'}/><${w}t xml:space="preserve">`,
    );
  }

  #tag(name: string, content: string): string {
    return `<${this.#w}${name}>${content}</${this.#w}${name}>`;
  }
}

function escape(text: string): string {
  const illegal = /[^\t\n -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u.exec(text)?.[0];
  if (illegal) throw cannotEdit(`A DOCX cannot hold the character ${JSON.stringify(illegal)}`, 'Leave it out.');
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

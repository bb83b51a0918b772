// Changes to the XML of a DOCX, made in its text so that every other byte stays.
import { notSupported, type ScopeError } from '../../../base/errors.ts';
import type { Part } from '../shared/package.ts';
import type { XmlElement } from '../shared/xml.ts';

export function cannotEdit(cause: string, way = 'Ask the user to make this change in Word.'): ScopeError {
  return notSupported(`${cause}. ${way}`);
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

  /** Replaces the range that `rangeOf` gives, in or beside an element. */
  replace(element: XmlElement, rangeOf: (element: XmlElement) => [start: number, end: number], xml: string): void {
    for (const each of this.#copiesOf(element)) {
      const [start, end] = rangeOf(each);
      this.#splices.push({ start, end, xml });
    }
  }

  insert(side: 'start' | 'end', element: XmlElement, xml: string): void {
    this.replace(element, (each) => [each[side], each[side]], xml);
  }

  remove(element: XmlElement, leaving = ''): void {
    this.replace(element, ({ start, end }) => [start, end], leaving);
  }

  /** Adds runs at the start or the end of a paragraph. */
  insertInto(side: 'start' | 'end', paragraph: XmlElement, xml: string): void {
    if (paragraph.contentStart === paragraph.end)
      this.replace(paragraph, ({ end }) => [end - 2, end], `>${xml}</${this.#w}p>`);
    else this.replace(paragraph, (each) => [this.#content(each)[side], this.#content(each)[side]], xml);
  }

  /** Joins a paragraph with the next, whose properties go. */
  joinWithNext(paragraph: XmlElement): void {
    const nextOf = (each: XmlElement): XmlElement => each.parent!.children().find(({ start }) => start >= each.end)!;
    this.replace(paragraph, (each) => [this.#content(each).end, this.#content(nextOf(each)).start], '');
  }

  /** Replaces characters of a `w:t`. A line feed in `text` splits the paragraph. */
  replaceText(element: XmlElement, from: number, to: number, text: string): void {
    for (const each of this.#copiesOf(element)) {
      const { start, contentStart } = each;
      const raw = this.source(each).slice(contentStart - start, this.source(each).lastIndexOf('<'));
      if (raw.includes('<')) throw cannotEdit('The text is stored in a form that Word does not write');
      // A reference to a character past U+FFFF stands for two code units.
      const offsets = [...raw.matchAll(/&#(\w+);|&\w+;|\r\n|[^]/g)].flatMap(({ 1: code, index }) =>
        Number(`0${code}`) > 0xffff ? [index, index] : index,
      );
      const at = (offset: number): number => contentStart + (offsets[offset] ?? raw.length);
      const changed = each.text.slice(0, from) + text + each.text.slice(to);
      // Space that was at an edge before is not shown by Word, and must not appear now.
      const gainsSpace = (edge: RegExp): boolean => edge.test(changed) && !edge.test(each.text);
      const mayLoseSpace = /^\s|\s$|[\t\n]/.test(text)
        ? /^\s|\s$|[\t\n]/.test(changed)
        : [/^\s/, /\s$/].some(gainsSpace);
      if (mayLoseSpace && each.attributes.space === undefined && !this.#preserved.has(each)) {
        this.#preserved.add(each);
        this.#splices.push({ start: contentStart - 1, end: contentStart - 1, xml: ' xml:space="preserve"' });
      }
      const lines = text.split('\n').map((line) => this.#escaped(line));
      const xml = lines.join(lines.length > 1 ? this.#paragraphBreak(each.parent!) : '');
      this.#splices.push({ start: at(from), end: at(to), xml });
    }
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

  #content(paragraph: XmlElement): { start: number; end: number } {
    return {
      start: paragraph.child('w:pPr')?.end ?? paragraph.contentStart,
      end: this.part.xml.lastIndexOf('<', paragraph.end - 1),
    };
  }

  /** Word saves a text box twice, for old programs and for new ones, and both must change. */
  #copiesOf(element: XmlElement): XmlElement[] {
    let alternatives = ancestor(element, 'mc:AlternateContent');
    if (!alternatives) return [element];
    while (ancestor(alternatives, alternatives.name)) alternatives = ancestor(alternatives, alternatives.name)!;
    const forms = alternatives.children().map((form) => form.descendants().filter(({ name }) => name === element.name));
    const own = forms.find((form) => form.includes(element))!;
    const wordsOf = (form: XmlElement[]): string =>
      JSON.stringify(
        form.map(
          (each) =>
            each
              .descendants('w:t')
              .map(({ text }) => text)
              .join('') || each.text.trim(),
        ),
      );
    const others = forms.filter((form) => form !== own && form.length > 0);
    if (alternatives.find(alternatives.name)?.find('w:t') || others.some((form) => wordsOf(form) !== wordsOf(own)))
      throw cannotEdit('The text is in a drawing that the file holds in two differing forms');
    return [element, ...others.map((form) => form[own.indexOf(element)]!)];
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

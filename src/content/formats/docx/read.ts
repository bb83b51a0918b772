import { abridge } from '../../../base/text.ts';
import type { Page, ReaderOptions } from '../format.ts';
import { equationOf } from '../shared/equations.ts';
import { type GraphicReader, graphicTypes, loadGraphicReader } from '../shared/graphics.ts';
import { numeral } from '../shared/numerals.ts';
import { Package, type Part, relatedParts } from '../shared/package.ts';
import * as prose from '../shared/prose.ts';
import { append, aside, derived, type Marks, type Note, oneLine, type Span, textOf } from '../shared/prose.ts';
import { damaged } from '../shared/refusals.ts';
import { loadSymbols, type SymbolDecoder } from '../shared/symbols.ts';
import { chosenForm, isOn, isTrue, type XmlElement } from '../shared/xml.ts';
import { Field, withAnchor } from './fields.ts';
import { Numbering } from './numbering.ts';
import { Styles } from './styles.ts';

/** The `source` of a span: where an edit of it goes. */
export type Source = { part: Part; element: XmlElement } & (
  | { kind: 'text' | 'character' }
  /** Spans with no text, around a paragraph's content. */
  | { kind: 'start' | 'end'; prefix: string }
  /** The line feed after a paragraph or a table's row. */
  | { kind: 'break' }
);

export interface Document {
  container: Package;
  main: Part;
  styles: Styles;
  spans: Span[];
}

const partTypes = ['styles', 'numbering', 'settings', 'header', 'footer', 'footnotes', 'endnotes', 'comments'];

export async function* pages(bytes: Uint8Array, { note }: ReaderOptions): AsyncGenerator<Page> {
  yield { text: textOf((await readDocument(bytes, note)).spans) };
}

export async function readDocument(bytes: Uint8Array, note: Note): Promise<Document> {
  const container = await Package.open(bytes);
  const main = await container.part(await container.mainName('word/document.xml'), [...partTypes, ...graphicTypes]);
  if (!main.root.child('w:body')) throw damaged('it holds no Word document');
  const styles = new Styles(relatedParts(main, 'styles')[0]?.root);
  const graphics = await loadGraphicReader(container, note);
  return { container, main, styles, spans: new Reader(main, styles, await loadSymbols(), graphics, note).read() };
}

/** Text that flows on its own: the body, a header, the notes. */
interface Story {
  part: Part;
  numbering: Numbering;
  /** Those that are open. One can span paragraphs. */
  fields: Field[];
  /** The comments whose text is being collected. */
  quoting: Set<string | undefined>;
}

interface Context {
  story: Story;
  /** What the elements around give to all text inside. */
  marks: Marks & Pick<Span, 'derived'>;
  /** The lines that follow this paragraph or row: its notes, comments and text boxes. */
  after: Span[];
  paragraphStyles: XmlElement[];
}

const characters: Record<string, string> = {
  'w:tab': '\t',
  'w:ptab': '\t',
  'w:br': '\n',
  'w:cr': '\n',
  'w:noBreakHyphen': '-',
};

/** An edit of an insertion would put words in its author's mouth. */
const changes: Record<string, Context['marks']> = {
  'w:ins': { change: 'inserted', derived: 'a tracked change' },
  'w:moveTo': { change: 'inserted', derived: 'a tracked change' },
  'w:del': { change: 'deleted', derived: 'a tracked change' },
  'w:moveFrom': { change: 'deleted', derived: 'a tracked change' },
};

class Reader {
  readonly #numberings = new Map<Part, Numbering>();
  /** The notes and comments that have not been shown yet, by kind and id. */
  readonly #waiting = new Map<string, { part: Part; element: XmlElement }>();
  readonly #counts = { footnote: 0, endnote: 0, comment: 0 };
  /** The start of the text that each comment is about. */
  readonly #quotes = new Map<string | undefined, string>();
  readonly #authors = new Set<string>();
  readonly #sections: XmlElement[];
  /** The section of the last note of each kind. */
  readonly #lastSections = new Map<string, XmlElement | undefined>();

  constructor(
    readonly main: Part,
    readonly styles: Styles,
    readonly decode: SymbolDecoder,
    readonly graphics: GraphicReader,
    readonly note: Note,
  ) {
    this.#sections = main.root.descendants('w:sectPr');
    for (const kind of Object.keys(this.#counts))
      for (const part of relatedParts(main, `${kind}s`))
        for (const element of part.root.children(`w:${kind}`))
          if ((element.attributes.type ?? 'normal') === 'normal')
            this.#waiting.set(`${kind} ${element.attributes.id}`, { part, element });
  }

  read(): Span[] {
    const spans = this.#margins('header');
    append(spans, this.#story(this.main, this.main.root));
    // A reply need not have a mark of its own in the text.
    for (const key of this.#waiting.keys())
      if (key.startsWith('comment ')) this.#annotation('comment', key.slice('comment '.length), spans);
    append(spans, this.#margins('footer'));
    if (this.#authors.size > 0) this.note(`The changes are by ${abridge([...this.#authors].join(', '), 200)}.`);
    return spans;
  }

  /** Each header or footer that a section shows, once. */
  #margins(kind: 'header' | 'footer'): Span[] {
    const hasEven = isOn(relatedParts(this.main, 'settings')[0]?.root.child('w:evenAndOddHeaders'));
    const hasFirst = this.#sections.some((section) => isOn(section.child('w:titlePg')));
    const references = this.#sections.flatMap((section) => section.children(`w:${kind}Reference`));
    const shown = new Set<Part>();
    return references.flatMap(({ attributes: { type, 'r:id': id = '' } }) => {
      const part = this.main.relationships.get(id)?.part;
      if (!part || shown.has(part)) return [];
      shown.add(part);
      const content = prose.joined(this.#story(part, part.root));
      if (!textOf(content).trim()) return [];
      const which = { first: hasFirst ? ', first page' : ', unused', even: hasEven ? ', even pages' : ', unused' };
      const label = `[${kind}${type === 'first' || type === 'even' ? which[type] : ''}]: `;
      return [derived(label), ...content, derived('\n')];
    });
  }

  #story(part: Part, element: XmlElement, marks: Context['marks'] = {}): Span[] {
    const definitions = relatedParts(this.main, 'numbering')[0]?.root;
    const numbering = this.#numberings.get(part) ?? new Numbering(definitions, this.styles, this.decode, this.note);
    this.#numberings.set(part, numbering);
    const story: Story = { part, numbering, fields: [], quoting: new Set() };
    return this.#blocks(element, { story, marks, after: [], paragraphStyles: [] }, true);
  }

  /** Inside a table, what follows a paragraph has to wait for the end of the row. */
  #blocks(parent: XmlElement, context: Context, isTop: boolean, spans: Span[] = []): Span[] {
    for (const element of parent.children()) {
      if (element.name === 'w:p') append(spans, this.#paragraph(element, context));
      else if (element.name === 'w:tr') append(spans, this.#row(element, context));
      else if (element.name === 'w:altChunk') {
        this.note('A part that was pasted in as a file of its own is left out. Saving in Word makes it readable.');
        spans.push(derived('[embedded document]\n'));
      } else if (/^(w:r|m:oMath|m:oMathPara)$/.test(element.name)) {
        append(spans, prose.paragraph('', this.#inline(element, context, []), this.note));
        spans.push(derived('\n'));
      } else {
        const [content, inner] = this.#enter(element, context);
        if (content) this.#blocks(content, inner, isTop, spans);
      }
      if (isTop) append(spans, context.after.splice(0));
    }
    return spans;
  }

  /** The content of an element that only wraps some, such as a content control or a tracked change. */
  #enter(element: XmlElement, context: Context): [content: XmlElement | undefined, context: Context] {
    const { name } = element;
    if (name === 'mc:AlternateContent') return [chosenForm(element), context];
    if (/Pr(Ex)?$|^w:tblGrid$/.test(name)) return [undefined, context];
    if (name === 'w:commentRangeStart') context.story.quoting.add(element.attributes.id);
    if (name === 'w:commentRangeEnd') context.story.quoting.delete(element.attributes.id);
    if (name !== 'w:sdt') return [element, this.#changed(element, context)];
    const settings = element.child('w:sdtPr')?.children() ?? [];
    const has = (pattern: RegExp): boolean => settings.some((setting) => pattern.test(setting.name));
    const lock = element.child('w:sdtPr')?.value('w:lock') ?? '';
    // Word would put back what the control stands for, or go on treating the new text as a prompt.
    const isFixed = has(/^(w:)?(dataBinding|checkbox|date|dropDownList|showingPlcHdr)$/) || /contentLocked/i.test(lock);
    const marks = isFixed ? { ...context.marks, derived: 'the value of a content control' } : context.marks;
    return [element.child('w:sdtContent'), { ...context, marks }];
  }

  #changed(change: XmlElement | undefined, context: Context): Context {
    if (!change || !Object.hasOwn(changes, change.name)) return context;
    if (change.attributes.author) this.#authors.add(oneLine(change.attributes.author));
    if (context.marks.change === 'deleted') return context;
    return { ...context, marks: { ...context.marks, ...changes[change.name] } };
  }

  #row(row: XmlElement, outer: Context): Span[] {
    const properties = row.child('w:trPr');
    const context = this.#changed(properties?.child('w:del') ?? properties?.child('w:ins'), outer);
    const cells: Span[][] = Array.from({ length: prose.columnCount(properties?.value('w:gridBefore'), 0) }, () => []);
    const addCells = (parent: XmlElement, around: Context): void => {
      for (const element of parent.children()) {
        if (element.name !== 'w:tc') {
          const [content, inner] = this.#enter(element, around);
          if (content) addCells(content, inner);
          continue;
        }
        const settings = element.child('w:tcPr');
        const continues = (name: string): boolean => !!settings?.child(name) && settings.value(name) !== 'restart';
        const content = this.#blocks(element, around, false);
        const by = continues('w:vMerge') ? 'above' : continues('w:hMerge') ? 'left' : undefined;
        cells.push(by && !textOf(content).trim() ? prose.covered(by, this.note) : content);
        for (let more = prose.columnCount(settings?.value('w:gridSpan')); more > 1; more--)
          cells.push(prose.covered(by ?? 'left', this.note));
      }
    };
    addCells(row, context);
    const spans = prose.tableRow(cells);
    spans.at(-1)!.source = { kind: 'break', part: context.story.part, element: row } satisfies Source;
    return spans;
  }

  #paragraph(element: XmlElement, outer: Context): Span[] {
    const context = { ...outer, paragraphStyles: this.styles.ofParagraph(element) };
    const content: Span[] = [];
    for (const child of element.children()) this.#inline(child, context, content);
    const properties = element.child('w:pPr');
    const endMark = properties?.child('w:rPr');
    const isEmpty = !textOf(content).trim();
    const isDeleted = endMark?.child('w:del') ?? endMark?.child('w:moveFrom');
    // Numbers are those of the text with its changes accepted. A bare section break takes none.
    const isGone =
      (isDeleted && content.every(({ change }) => change === 'deleted')) || outer.marks.change === 'deleted';
    const item =
      isGone || (isEmpty && properties?.child('w:sectPr')) ? undefined : context.story.numbering.next(element);
    const heading = isEmpty ? '' : prose.headingPrefix(this.styles.headingLevel(element));
    const prefix = item?.label ? `${heading || '  '.repeat(item.depth)}${item.label} ` : heading;
    const spans = prose.paragraph(prefix, content, this.note);
    const { part } = context.story;
    const edge = (kind: 'start' | 'end'): Span => ({
      text: '',
      derived: this.#lockOf(context),
      source: { kind, part, element, prefix } satisfies Source,
    });
    spans.splice(prefix ? 1 : 0, 0, edge('start'));
    spans.push(edge('end'), { text: '\n', source: { kind: 'break', part, element } satisfies Source });
    for (const id of context.story.quoting) this.#quotes.set(id, `${this.#quotes.get(id) ?? ''} `);
    return spans;
  }

  #lockOf({ marks, story }: Context): string | undefined {
    return marks.derived ?? (story.fields.every(({ isTyped }) => isTyped) ? undefined : 'the result of a field');
  }

  /** Text inside a field's instruction is part of that, and is not shown. */
  #add(span: Span, context: Context, spans: Span[]): void {
    const { fields } = context.story;
    const unfinished = fields.findLast(({ result }) => result === undefined);
    if (unfinished) return void (unfinished.instruction += span.text);
    if (fields.some(({ isPageNumber }) => isPageNumber)) return;
    for (const field of fields) field.result += span.text;
    for (const id of span.isAside ? [] : context.story.quoting) {
      const quote = (this.#quotes.get(id) ?? '') + span.text;
      this.#quotes.set(id, quote);
      if (quote.length > 60) context.story.quoting.delete(id);
    }
    const { script, ...marks } = context.marks;
    spans.push({
      ...marks,
      script: span.isAside ? undefined : script,
      ...span,
      derived: span.derived ?? this.#lockOf(context),
    });
  }

  #inline(element: XmlElement, context: Context, spans: Span[]): Span[] {
    const { story } = context;
    const add = (...added: Span[]): void => added.forEach((span) => this.#add(span, context, spans));
    const addChildren = (parent: XmlElement | undefined, inner = context, to = spans): Span[] => {
      for (const child of parent?.children() ?? []) this.#inline(child, inner, to);
      return to;
    };
    const { name, attributes } = element;
    switch (name) {
      case 'w:r':
        addChildren(element, { ...context, marks: { ...context.marks, ...this.#formatting(element, context) } });
        break;
      case 'w:t':
      case 'w:delText': {
        const text = element.text.replace(/[\r\n]/g, ' ');
        const shown = this.decode(
          text,
          this.#property(element.parent!, context, 'w:rFonts', 'ascii')?.attributes.ascii,
        );
        const source: Source = { kind: 'text', part: story.part, element };
        add(shown === text ? { text, source } : derived(shown, 'text in a symbol font'));
        break;
      }
      case 'w:sym': {
        const symbol = this.decode(String.fromCharCode(parseInt(attributes.char ?? '', 16) || 0xfffd), attributes.font);
        const text = /\p{Co}/u.test(symbol) ? `[symbol ${attributes.char} of ${attributes.font}]` : symbol;
        add({ text, source: { kind: 'character', part: story.part, element } satisfies Source });
        break;
      }
      case 'w:instrText':
      case 'w:delInstrText':
        if (story.fields.length > 0 && story.fields.at(-1)!.result === undefined)
          story.fields.at(-1)!.instruction += element.text;
        break;
      case 'w:fldChar':
        if (attributes.fldCharType === 'begin') story.fields.push(new Field(element.child('w:ffData')));
        else if (attributes.fldCharType === 'end') add(...(story.fields.pop()?.ending(this.decode) ?? []));
        else if (story.fields.length > 0) story.fields.at(-1)!.result ??= '';
        break;
      case 'w:fldSimple':
        story.fields.push(Object.assign(new Field(), { instruction: attributes.instr ?? '', result: '' }));
        addChildren(element);
        add(...(story.fields.pop()?.ending(this.decode) ?? []));
        break;
      case 'w:hyperlink': {
        const start = spans.length;
        addChildren(element);
        const target = withAnchor(story.part.relationships.get(attributes['r:id'] ?? '')?.target, attributes.anchor);
        const { change, hidden } = spans[start] ?? {};
        for (const span of prose.linkTarget(target, textOf(spans.slice(start)))) add({ change, hidden, ...span });
        break;
      }
      case 'w:ruby': {
        const start = spans.length;
        const base = textOf(addChildren(element.child('w:rubyBase')).slice(start));
        add(aside(` [ruby ${base}: ${textOf(addChildren(element.child('w:rt'), context, []))}]`));
        break;
      }
      case 'm:oMath':
      case 'm:oMathPara':
        add(derived(`[equation: ${equationOf(element)}]`, 'an equation'));
        break;
      case 'w:footnoteReference':
      case 'w:endnoteReference':
      case 'w:commentReference':
        add(
          ...this.#annotation(name.slice(2, -'Reference'.length) as 'comment', attributes.id, context.after, element),
        );
        break;
      case 'w:drawing':
      case 'w:pict':
      case 'w:object':
        add(...this.#drawing(element, context));
        break;
      case 'w:subDoc':
      case 'w:contentPart':
        add(prose.embeddedObject(name === 'w:subDoc' ? 'subdocument' : 'ink', this.note));
        break;
      default: {
        const source: Source = { kind: 'character', part: story.part, element };
        if (name === 'w:br' && /page|column/.test(attributes.type ?? '')) {
          if (spans.length > 0) add({ ...derived('\n', 'a page break'), script: undefined });
        } else if (Object.hasOwn(characters, name)) add({ text: characters[name]!, script: undefined, source });
        else addChildren(...this.#enter(element, context));
        if (name === 'w:p') add(derived(' '));
      }
    }
    return spans;
  }

  /** From the run itself, its style or the paragraph's. */
  #property(run: XmlElement, context: Context, name: string, attribute?: string): XmlElement | undefined {
    for (const owner of [
      run,
      ...this.styles.chain(run.child('w:rPr')?.value('w:rStyle')),
      ...context.paragraphStyles,
    ]) {
      const property = owner.child('w:rPr')?.child(name);
      if (property && (!attribute || property.attributes[attribute])) return property;
    }
    return undefined;
  }

  #formatting(run: XmlElement, context: Context): Marks {
    const property = (name: string): XmlElement | undefined => this.#property(run, context, name);
    const alignment = property('w:vertAlign')?.attributes.val;
    // Converters raise an exponent by hand, in half-points. A whole line that is raised is only layout.
    const raise = Number(run.child('w:rPr')?.value('w:position') ?? 0);
    const shift = Math.abs(raise) >= 4 && /^[-+−]?\d{1,2}$/.test(run.child('w:t')?.text ?? '') ? raise : 0;
    return {
      script: alignment === 'superscript' || shift > 0 ? 'super' : alignment === 'subscript' ? 'sub' : undefined,
      struck: isOn(property('w:strike')) || isOn(property('w:dstrike')),
      hidden: isOn(property('w:vanish')),
    };
  }

  /** Returns the mark of a note or comment, and adds its line to `lines`. */
  #annotation(
    kind: 'footnote' | 'endnote' | 'comment',
    id: string | undefined,
    lines: Span[],
    mark?: XmlElement,
  ): Span[] {
    const found = this.#waiting.get(`${kind} ${id}`);
    if (!found) return [];
    this.#waiting.delete(`${kind} ${id}`);
    const { part, element } = found;
    let [label, details] = ['', ''];
    if (kind === 'comment') {
      const quote = abridge(oneLine(this.#quotes.get(id) ?? ''), 60);
      const { author } = element.attributes;
      label = `comment ${++this.#counts.comment}`;
      details = `${author ? ` by ${oneLine(author)}` : ''}${quote && ` on "${quote}"`}`;
    } else label = isTrue(mark?.attributes.customMarkFollows) ? '^' : `^${this.#noteNumber(kind, mark!)}`;
    const content = prose.joined(this.#story(part, element));
    const gap = /^\s/.test(textOf(content)) ? '' : ' ';
    append(lines, [derived(`[${label}${details}]:${gap}`), ...content, derived('\n')]);
    return [aside(`[${label}]`, `the mark of a ${kind}`)];
  }

  #noteNumber(kind: 'footnote' | 'endnote', mark: XmlElement): string {
    // A section's properties stand at the start of its last paragraph.
    const section = this.#sections.find(
      ({ parent }) => (parent!.name === 'w:pPr' ? parent!.parent! : parent!).end > mark.start,
    );
    const setting = (name: string): string | undefined => section?.child(`w:${kind}Pr`)?.value(name);
    const restart = setting('w:numRestart');
    if (restart === 'eachPage') this.note('Footnotes are numbered throughout here, but from 1 on each page in Word.');
    if (restart === 'eachSect' && this.#lastSections.get(kind) !== section) this.#counts[kind] = 0;
    this.#lastSections.set(kind, section);
    const number = Number(setting('w:numStart') ?? 1) + this.#counts[kind]++;
    return numeral(number, setting('w:numFmt') ?? (kind === 'endnote' ? 'lowerRoman' : 'decimal'), this.note);
  }

  /** Returns what stands in the line, and puts text boxes, charts and diagrams after it. */
  #drawing(drawing: XmlElement, { story, marks, after }: Context): Span[] {
    const spans: Span[] = [];
    const describe = ({ attributes: { title, descr, alt } }: XmlElement): string =>
      [...new Set([title, descr, alt])].filter(Boolean).join(': ');
    const object = drawing.child('OLEObject') ?? drawing.child('w:control');
    if (object) return [prose.embeddedObject(object.attributes.ProgID ?? object.attributes.name, this.note)];
    let description = '';
    const visit = (element: XmlElement | undefined): void => {
      if (!element) return;
      const { name, attributes } = element;
      if (/^(docPr|cNvPr|shape)$/.test(name)) description = describe(element) || description;
      const graphic = name === 'a:graphicData' && this.graphics(element, story.part);
      if (graphic) append(after, graphic);
      else if (name === 'w:txbxContent') {
        const lines = this.#story(story.part, element, { ...marks, script: undefined, struck: false });
        if (textOf(lines).trim()) append(after, [derived('[text box]\n'), ...lines, derived('[end of text box]\n')]);
      } else if (name === 'pic' || (name === 'imagedata' && attributes['r:id'])) {
        const own = element.find('cNvPr');
        spans.push(prose.picture(description || (own && describe(own)), this.note));
        description = '';
      } else if (name === 'textpath' && attributes.string)
        spans.push(aside(`[WordArt: ${oneLine(attributes.string)}]`));
      else if (name === 'a:t') spans.push(aside(`[shape: ${oneLine(element.text)}]`));
      else if (name === 'mc:AlternateContent') visit(chosenForm(element));
      else element.children().forEach(visit);
    };
    visit(drawing);
    if (description) spans.push(aside(`[drawing: ${oneLine(description)}]`));
    return spans;
  }
}

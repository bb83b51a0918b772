import { abridge } from '../../../base/text.ts';
import { type Part, relatedParts } from '../shared/package.ts';
import { scriptCharacters, type Span, textOf } from '../shared/prose.ts';
import { isTrue, type XmlElement } from '../shared/xml.ts';
import { afterPrefix, changesBetween, type Change } from './changes.ts';
import { type Document, readDocument, type Source } from './read.ts';
import { ancestor, cannotEdit, Splices } from './splices.ts';

/** A span, and where it lies in the document's text. */
interface Placed extends Span {
  start: number;
  end: number;
  source?: Source;
}

type Edge = Placed & { source: { kind: 'start' | 'end' } };

/**
 * Only text that the file stores is changed. What the reader derives, such as numbers, has to follow by itself, so the
 * result is read again, and refused unless it is `text`.
 */
export async function rewrite(bytes: Uint8Array, text: string): Promise<Uint8Array> {
  const document = await readDocument(bytes, () => {});
  const { container, main } = document;
  if (container.archive.members.some(({ name }) => name.startsWith('_xmlsignatures/')))
    throw cannotEdit('The document has a digital signature, which an edit would break');
  if (isTrue(relatedParts(main, 'settings')[0]?.root.child('w:documentProtection')?.attributes.enforcement))
    throw cannotEdit('Editing is restricted in this document', 'Ask the user to stop the protection in Word.');

  const editor = new Editor(document);
  const changes = await changesBetween(editor.text, text, (start) => editor.edgeOfLine(start)?.source.prefix ?? '');
  refuseJoinedSections(editor, changes);
  for (const change of changes) {
    if (change.kind === 'replace') editor.replace(change.start, change.end, change.text);
    else if (change.kind === 'remove') editor.removeLines(change.start, change.end);
    else editor.addLines(change.start, change.lines);
  }
  const contents = [...editor.splices.values()].map((splices) => [splices.part.member, splices.apply()] as const);
  const result = await container.archive.replace(new Map(contents));

  const reread = new Editor(await readDocument(result, () => {}));
  const [got, wanted] = [reread.text.split('\n'), text.split('\n')];
  const isResized = got.length !== editor.text.split('\n').length;
  let position = 0;
  const line = [...got, undefined].findIndex((each, at) => {
    const start = position;
    position += (each?.length ?? 0) + 1;
    if (each === wanted[at]) return false;
    // A clause that comes or goes moves the numbers of those after it.
    const prefix = isResized && reread.edgeOfLine(start)?.source.prefix;
    return !prefix || afterPrefix(wanted[at] ?? '', prefix) !== each!.slice(prefix.length);
  });
  if (line === -1) return result;
  if (editor.obstacle)
    throw cannotEdit(
      `The edit changes ${editor.obstacle}, which is not plain text of the document`,
      'Edit only the words around it, or ask the user to change it in Word.',
    );
  const [would, should] = [got, wanted].map((lines) => JSON.stringify(abridge(lines[line] ?? '', 100)));
  throw cannotEdit(
    `Line ${line + 1} would read ${would} and not ${should}`,
    'Numbers, # and markers come from the formatting. Give them as they would read.',
  );
}

/** A join may look like a line that goes beside one that changes. Across a section break, its words would change sections. */
function refuseJoinedSections(editor: Editor, changes: readonly Change[]): void {
  const { text, document } = editor;
  const breaks = document.main.root.descendants('w:sectPr');
  const lineStart = (at: number): number => (at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1);
  const sectionOf = (at: number): number | undefined => {
    const source = editor.edgeOfLine(lineStart(at))?.source;
    return source?.part === document.main
      ? breaks.filter(({ start }) => start < source.element.start).length
      : undefined;
  };
  const gaining = new Set(
    changes.flatMap((each) => (each.kind === 'replace' && each.text ? lineStart(each.start) : [])),
  );
  for (const change of changes) {
    if (change.kind !== 'remove') continue;
    const { start, end } = change;
    for (const [gone, beside] of [
      [start, start - 1],
      [end - 1, end],
    ] as const) {
      const sections = beside >= 0 && gaining.has(lineStart(beside)) ? [gone, beside].map(sectionOf) : [];
      if (!sections.includes(undefined) && sections[0] !== sections[1])
        throw cannotEdit(
          'These two lines are in different sections, and cannot be joined',
          'Change one, and remove the other in a second call.',
        );
    }
  }
}

const isEdge = (span: Placed): span is Edge => span.source?.kind === 'start' || span.source?.kind === 'end';
const isStored = ({ source, derived }: Placed): boolean =>
  !derived && (source?.kind === 'text' || source?.kind === 'character');

/** All that a paragraph may hold if it is to be removed: nothing that the text does not show, or that another part needs. */
const removable = /^w:(r|t|tab|br|cr|sym|noBreakHyphen|softHyphen|proofErr|lastRenderedPageBreak|hyperlink|smartTag)$/;

class Editor {
  readonly text: string;
  readonly splices = new Map<Part, Splices>();
  /** The first thing that an edit touched and could not change. */
  obstacle: string | undefined;
  readonly #spans: Placed[];
  readonly #removed = new Set<XmlElement>();

  constructor(readonly document: Document) {
    this.text = textOf(document.spans);
    let end = 0;
    this.#spans = document.spans.map((span) => ({ ...span, start: end, end: (end += span.text.length) }) as Placed);
  }

  /** The start of the paragraph that begins with this line, if one does. */
  edgeOfLine(start: number): Edge | undefined {
    const spans = this.#touching(start, start).filter((span) => span.start === start);
    const after = start + (spans.find(({ text }) => text)?.text.length ?? 0);
    return this.#touching(start, after)
      .filter(isEdge)
      .find((span) => span.source.kind === 'start' && span.start - span.source.prefix.length === start);
  }

  replace(start: number, end: number, typed: string): void {
    if (start === end) return this.#insert(start, typed);
    const spans = this.#touching(start, end).filter((span) => span.end > start && span.start < end && span.text);
    // Of "⁷ cells" in place of "⁶", only the start belongs in the raised run.
    const raised =
      spans.length === 1 && isRaised(spans[0]!) ? Array.from(typed).findIndex((each) => !fits(spans[0]!, each)) : -1;
    if (raised > 0) {
      this.replace(start, end, typed.slice(0, raised));
      return this.#insert(end, typed.slice(raised));
    }
    const home = spans.find((span) => isStored(span) && span.source!.kind === 'text' && fits(span, typed));
    for (const span of spans) {
      const { source, offset = 0 } = span;
      if (source?.kind === 'break') this.#join(span);
      else if (!source || span.derived) this.obstacle ??= span.derived;
      else if (source.kind === 'character') this.#of(source).remove(source.element);
      else {
        const [from, to] = [Math.max(start, span.start), Math.min(end, span.end)].map((at) => at - span.start + offset);
        this.#of(source).replaceText(source.element, from!, to!, span === home ? stored(span, typed) : '');
      }
    }
    const first = spans.find(({ derived }) => !derived);
    if (!home && typed && first) this.#insert(Math.max(start, first.start), typed);
  }

  removeLines(start: number, end: number): void {
    for (const last of this.#touching(start, end)) {
      if (last.source?.kind !== 'break' || last.end <= start || last.end > end) continue;
      const { element } = last.source;
      if (element.name === 'w:tr')
        throw cannotEdit("A table's row cannot be removed", 'Empty its cells, or ask the user.');
      if (this.edgeOfLine(start)?.source.element === element) this.#removeParagraph(last.source);
      // The last lines of a paragraph go with the line break before them.
      else this.replace(Math.max(0, start - 1), last.start, '');
      start = last.end;
    }
    if (start < end) this.replace(start, end, '');
  }

  addLines(start: number, lines: string[]): void {
    const before = this.#touching(start, start).find((span) => span.end === start && span.text)?.source;
    if (before?.kind === 'character') {
      const splices = this.#of(before);
      return splices.insert('end', before.element, splices.text(`${lines.join('\n')}\n`));
    }
    if (
      before?.element.name === 'w:p' &&
      !this.edgeOfLine(start) &&
      /^\[(\^|comment \d|text box]|chart|diagram)/.test(this.text.slice(start, start + 12))
    )
      throw cannotEdit("A paragraph's notes, comments and drawings follow it at once", 'Add the new line after those.');
    const lineEnd = this.text.indexOf('\n', start);
    const after =
      this.edgeOfLine(start)?.source ??
      this.#touching(lineEnd, lineEnd).find(({ source }) => source?.kind === 'break')?.source;
    const [rowBefore, rowAfter] = [before, after].map(
      (each) => each?.element.name === 'w:tr' && ancestor(each.element, 'w:tbl'),
    );
    if (
      (rowBefore && rowBefore === rowAfter) ||
      ((rowBefore || rowAfter) && lines.some((line) => line.startsWith('|')))
    )
      throw cannotEdit(
        'A row cannot be added to a table',
        'Fill the cells of an empty row, or ask the user to add one.',
      );

    const { main } = this.document;
    const body = main.root.child('w:body')!;
    const neighbour = before ??
      after ?? { part: main, element: body.children().findLast(({ name }) => name !== 'w:sectPr') };
    const isAfter = neighbour !== after;
    let block = (isAfter ? rowBefore : rowAfter) || neighbour.element;
    if (!block) throw cannotEdit('The document has no paragraph that a new one could follow');
    // Beside a content control, and not inside it.
    while (block.parent!.name === 'w:sdtContent' && block.parent!.children().at(isAfter ? -1 : 0) === block)
      block = block.parent!.parent!;
    const splices = this.#of(neighbour);
    splices.insert(
      isAfter ? 'end' : 'start',
      block,
      lines.map((line) => this.#newParagraph(line, start, splices)).join(''),
    );
  }

  /** It is formatted as the nearest paragraph of its kind. */
  #newParagraph(line: string, position: number, splices: Splices): string {
    const models = this.#spans
      .filter(isEdge)
      .filter(({ source }) => source.kind === 'end' && source.part === splices.part && source.element.find('w:t'))
      .filter(({ source, derived }) => !derived && !ancestor(source.element, 'w:tc'))
      .sort((a, b) => Math.abs(a.start - position) - Math.abs(b.start - position));
    const [, marks = '', title = ''] = /^(#{1,6}) (.*)/s.exec(line) ?? [];
    const model =
      models
        .filter(({ source }) => source.prefix && afterPrefix(line, source.prefix) !== undefined)
        .sort((a, b) => b.source.prefix.split(' ').length - a.source.prefix.split(' ').length)[0] ??
      (marks ? undefined : models.find(({ source }) => !source.prefix));
    if (model) {
      const { element, prefix } = model.source;
      const run = splices.run(usualFormat(element, splices), unescaped(afterPrefix(line, prefix)!));
      return splices.paragraph(splices.copy(element.child('w:pPr')), run);
    }
    if (!marks) return splices.paragraph('', splices.run('', unescaped(line)));
    const style = this.document.styles.headingStyle(marks.length);
    if (!style)
      throw cannotEdit(`The document has no style for a heading of level ${marks.length}`, 'Add it as a plain line.');
    return splices.paragraph(splices.styleProperties(style), splices.run('', title));
  }

  #removeParagraph(source: Source): void {
    const { element } = source;
    const splices = this.#of(source);
    const bookmarks: XmlElement[] = [];
    const isRemovable = (parent: XmlElement): boolean =>
      parent.children().every((child) => {
        if (/^w:bookmark(Start|End)$/.test(child.name)) return bookmarks.push(child);
        if (child.name.endsWith('Pr'))
          return !child.descendants().some(({ name }) => /^w:(sectPr|ins|del)$/.test(name));
        return removable.test(child.name) && !/page|column/.test(child.attributes.type ?? '') && isRemovable(child);
      });
    if (!isRemovable(element))
      throw cannotEdit(
        'The paragraph holds more than text (a picture, note, field, tracked change or break) and cannot be removed',
        'Remove only its words, or ask the user.',
      );
    this.#removed.add(element);
    const blocks = element
      .parent!.children()
      .filter((each) => /^w:(p|tbl|sdt)$/.test(each.name) && !this.#removed.has(each));
    const [before, after] = [
      blocks.findLast(({ end }) => end <= element.start),
      blocks.find(({ start }) => start >= element.end),
    ];
    // Word would join the tables, or ask to repair the file.
    if ((before?.name ?? 'w:tbl') === 'w:tbl' && (!after || (before && after.name === 'w:tbl')))
      throw cannotEdit('Word needs a paragraph in this place', 'Remove its words, and leave the empty line.');
    splices.remove(element, bookmarks.map((each) => splices.source(each)).join(''));
  }

  #join(lineFeed: Placed): void {
    const { element } = lineFeed.source!;
    const next = this.edgeOfLine(lineFeed.end)?.source.element;
    const siblings = element.parent!.children();
    if (
      !next ||
      siblings[siblings.indexOf(element) + 1] !== next ||
      [element, next].some((each) => each.find('w:sectPr') ?? !each.find('w:t'))
    )
      throw cannotEdit('These two lines cannot be joined', 'Add the words to one, and remove them from the other.');
    this.#of(lineFeed.source!).joinWithNext(element);
  }

  #insert(position: number, typed: string): void {
    const spans = this.#touching(position, position);
    // At a boundary, text goes with the word that it touches, and stays out of a link where it can.
    const rank = ({ source, end }: Placed): number =>
      (source!.kind === 'text' ? 0 : 2) +
      (ancestor(source!.element, 'w:hyperlink') ? 4 : 0) +
      Number((end === position) === /\s/.test(this.text[position - 1] ?? ''));
    const [home] = spans
      .filter((span) => (isEdge(span) ? !span.derived : isStored(span) && fits(span, typed)))
      .sort((a, b) => rank(a) - rank(b));
    if (!home) {
      this.obstacle ??= spans.find(({ derived }) => derived)?.derived;
      return;
    }
    const source = home.source!;
    const { element, kind } = source;
    const splices = this.#of(source);
    const text = stored(home, typed);
    if (kind === 'text') {
      const at = position - home.start + (home.offset ?? 0);
      return splices.replaceText(element, at, at, text);
    }
    if (kind === 'character') splices.insert(position === home.start ? 'start' : 'end', element, splices.text(text));
    else
      splices.insertInto(kind === 'start' ? 'start' : 'end', element, splices.run(usualFormat(element, splices), text));
  }

  /** The spans that overlap a range or meet its ends. */
  #touching(start: number, end: number): Placed[] {
    let [first, last] = [0, this.#spans.length];
    while (first < last) {
      const middle = (first + last) >>> 1;
      if (this.#spans[middle]!.end < start) first = middle + 1;
      else last = middle;
    }
    while (last < this.#spans.length && this.#spans[last]!.start <= end) last++;
    return this.#spans.slice(first, last);
  }

  #of({ part }: { part: Part }): Splices {
    if (!this.splices.has(part)) this.splices.set(part, new Splices(part));
    return this.splices.get(part)!;
  }
}

/** That of a paragraph's longest run, or else of its end mark. */
function usualFormat(paragraph: XmlElement, splices: Splices): string {
  const runs = paragraph.children('w:r').filter((run) => run.child('w:t'));
  const [longest] = runs.sort((a, b) => b.text.length - a.text.length);
  return splices.copy((longest ?? paragraph.child('w:pPr'))?.child('w:rPr'));
}

const isRaised = ({ script, text }: Span): boolean =>
  !!script && Array.from(text).some((each) => scriptCharacters[script].includes(each));

/** A run whose digits are shown raised can take only raised ones. */
const fits = (span: Span, typed: string): boolean =>
  !isRaised(span) || Array.from(typed).every((each) => scriptCharacters[span.script!].includes(each));

const unescaped = (text: string): string => text.replace(/^\\(?=#+\s)/, '');

/** Text as it is stored in a span's place, given as it is to be shown. */
function stored(span: Placed, typed: string): string {
  if (isRaised(span))
    return Array.from(typed, (each) => scriptCharacters.plain[scriptCharacters[span.script!].indexOf(each)]).join('');
  return ancestor(span.source!.element, 'w:tc') ? typed.replaceAll('\\|', '|') : typed;
}

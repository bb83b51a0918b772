import { notSupported } from '../../../base/errors.ts';
import type { Page, ReaderOptions } from '../format.ts';
import { graphicTypes, type GraphicReader, loadGraphicReader, plainParagraphs } from '../shared/graphics.ts';
import { builtInFormats, loadNumberFormatter } from '../shared/number-formats.ts';
import { Package, type Part, relatedParts } from '../shared/package.ts';
import { embeddedObject, linkTarget, type Marks, type Note, paragraph, picture, textOf } from '../shared/prose.ts';
import { damaged } from '../shared/refusals.ts';
import { isOn, isTrue, type XmlElement } from '../shared/xml.ts';
import { columnName, commentText, formulasLeftOut, marginText, type Position, positionOf, Sheet } from './sheet.ts';

export async function* pages(bytes: Uint8Array, options: ReaderOptions): AsyncGenerator<Page> {
  const { note } = options;
  const container = await Package.open(bytes);
  const mainName = await container.mainName('xl/workbook.xml');
  if (mainName.endsWith('.bin'))
    throw notSupported('The file is a binary workbook (XLSB). Ask the user to save it as XLSX.');
  const book = await container.part(mainName, ['styles', 'person']);
  if (book.root.name !== 'workbook') throw damaged('it holds no workbook');
  const format = await loadNumberFormatter(note, isTrue(book.root.child('workbookPr')?.attributes.date1904));
  const graphics = await loadGraphicReader(container, note);
  const styles = stylesOf(relatedParts(book, 'styles')[0]?.root);
  const persons = new Map(
    relatedParts(book, 'person')[0]
      ?.root.children()
      .map(({ attributes }) => [attributes.id, attributes.displayName]),
  );

  const strings: string[] = [];
  for (const { type, target } of book.relationships.values())
    if (type === 'sharedStrings' && container.has(target))
      await container.root(target, { si: (item) => strings.push(richText(item, note)) });

  const valueOf = (cell: XmlElement): string | undefined => {
    const { t: type, s: style } = cell.attributes;
    const stored = cell.child('v')?.text;
    const inline = cell.child('is');
    if (inline) return richText(inline, note);
    if (stored === undefined || type === 'str' || type === 'e' || type === 'd') return stored && decoded(stored);
    if (!stored.trim()) return undefined;
    if (type === 'b') return isTrue(stored) ? 'TRUE' : 'FALSE';
    if (type !== 's')
      return Number.isFinite(Number(stored)) ? format(Number(stored), styles[Number(style ?? 0)]?.format) : stored;
    if (Number(stored) in strings) return strings[Number(stored)];
    throw damaged(`the text of cell ${cell.attributes.r ?? ''} is missing`);
  };

  for (const { attributes } of book.root.descendants('sheet')) {
    const sheet = new Sheet(decoded(attributes.name ?? ''), /hidden/i.test(attributes.state ?? ''));
    const name = book.relationships.get(attributes['r:id'] ?? '')?.target;
    const shared = new Map<string | undefined, { formula: string; origin: Position }>();
    let row = -1;
    const readRow = (element: XmlElement): void => {
      row = Number(element.attributes.r ?? row + 2) - 1;
      if (isTrue(element.attributes.hidden)) sheet.hideRows(row);
      let column = -1;
      for (const cell of element.children('c')) {
        column = cell.attributes.r ? positionOf(cell.attributes.r)[1] : column + 1;
        if (!Number.isInteger(row) || row < 0 || !(column >= 0 && column < 2 ** 20))
          throw damaged('a cell has no valid position');
        const [value, source] = [valueOf(cell), cell.child('f')];
        let formula = source?.text;
        if (source?.attributes.t === 'shared' && formula)
          shared.set(source.attributes.si, { formula, origin: [row, column] });
        if (source && !options.formulas && value !== undefined) {
          note(formulasLeftOut);
          formula = undefined;
        } else if (source?.attributes.t === 'shared' && !formula) {
          const first = shared.get(source.attributes.si);
          formula = first ? moved(first.formula, row - first.origin[0], column - first.origin[1]) : '?';
        }
        if (!value && formula === undefined) continue;
        const struck = value && styles[Number(cell.attributes.s ?? 0)]?.struck && !value.includes('~~');
        const shown = struck ? textOf(paragraph('', [{ text: value, struck: true }], note)) : value;
        Object.assign(sheet.cell([row, column]), { value: shown, formula });
      }
    };
    // A module of old macros is listed as a sheet, and has no part.
    if (name) {
      const types = ['comments', 'threadedComment', 'drawing', ...graphicTypes];
      const part = await container.part(name, types, { row: readRow });
      addLayout(sheet, part);
      addComments(sheet, part, persons, note);
      for (const drawing of relatedParts(part, 'drawing')) addDrawings(sheet, drawing, graphics, note);
      if (part.root.child('oleObjects')) sheet.extras.push(embeddedObject(undefined, note).text);
      if (part.root.find('controls')) note('Form controls, such as check boxes, are left out.');
    }
    yield sheet.page(options);
  }
}

function stylesOf(root: XmlElement | undefined): { format: string | undefined; struck: boolean | undefined }[] {
  const own = new Map(
    root
      ?.child('numFmts')
      ?.children()
      .map(({ attributes }) => [attributes.numFmtId, attributes.formatCode]),
  );
  const fonts = root?.child('fonts')?.children() ?? [];
  return (root?.child('cellXfs')?.descendants('xf') ?? []).map(({ attributes: { numFmtId, fontId } }) => ({
    format: own.get(numFmtId) ?? builtInFormats[Number(numFmtId)],
    struck: isOn(fonts[Number(fontId)]?.child('strike')),
  }));
}

/** Characters that XML cannot hold are written as `_x000D_`. */
const decoded = (text: string): string =>
  text.replace(/_x([\da-f]{4})_/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));

function richText(item: XmlElement, note: Note): string {
  const runs = item.children('r').map((run) => {
    const format = run.child('rPr');
    const script = /^(super|sub)script/.exec(format?.value('vertAlign') ?? '')?.[1] as Marks['script'];
    return { text: decoded(run.child('t')?.text ?? ''), script, struck: isOn(format?.child('strike')) };
  });
  return decoded(item.child('t')?.text ?? '') + (runs.length > 0 ? textOf(paragraph('', runs, note)) : '');
}

/** Strings, quoted names and structured references come first, so that nothing in them is taken for a cell. */
const references =
  /"[^"]*"|'[^']*'|\[[^\]]*\]|(?<![\p{L}\p{N}_.$])(?:\$?[A-Z]{1,3}\$?\d+|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}|\$?\d+:\$?\d+)(?![\p{L}\p{N}_.(![])/gu;

/** A shared formula as it is in a cell at some distance from its first. */
function moved(formula: string, rows: number, columns: number): string {
  const move = (piece: string): string => {
    if (piece.startsWith('$')) return piece;
    return /\d/.test(piece)
      ? String(Number(piece) + rows)
      : columnName((positionOf(piece)[1] + columns + 16_384) % 16_384);
  };
  return formula.replace(references, (found) =>
    /^["'[]/.test(found) ? found : found.replace(/\$?([A-Z]+|\d+)/g, move),
  );
}

function cornersOf({ attributes: { ref = '' } }: XmlElement): [first: Position, last: Position] {
  const corners = ref.replaceAll('$', '').split(':').map(positionOf);
  return [corners[0]!, corners.at(-1)!].map(([row, column]) => [
    Math.max(0, row || 0),
    Math.max(0, Math.min(column, 2 ** 20)),
  ]) as [Position, Position];
}

function addLayout(sheet: Sheet, { root, relationships }: Part): void {
  for (const { attributes } of root.descendants('col'))
    if (isTrue(attributes.hidden)) sheet.hiddenColumns.push([Number(attributes.min) - 1, Number(attributes.max) - 1]);
  for (const range of root.descendants('mergeCell')) sheet.merge(...cornersOf(range));
  for (const link of root.descendants('hyperlink')) {
    const cell = sheet.cell(cornersOf(link)[0]);
    const { 'r:id': id = '', location } = link.attributes;
    const target = (relationships.get(id)?.target ?? '') + (location ? `#${location}` : '');
    cell.link = textOf(linkTarget(target, cell.value ?? ''));
  }
  for (const { name, text } of root.child('headerFooter')?.children() ?? [])
    sheet.extras.push(...marginText(name.endsWith('Header') ? 'header' : 'footer', text));
}

function addComments(sheet: Sheet, part: Part, persons: Map<string | undefined, string | undefined>, note: Note): void {
  for (const { root } of relatedParts(part, 'threadedComment'))
    for (const comment of root.children('threadedComment')) {
      const cell = sheet.cell(cornersOf(comment)[0]);
      const text = commentText(persons.get(comment.attributes.personId), comment.child('text')?.text ?? '');
      cell.comment = cell.comment ? `${cell.comment} ${text}` : text;
    }
  for (const { root } of relatedParts(part, 'comments')) {
    const authors = root.descendants('author');
    for (const comment of root.descendants('comment')) {
      const text = richText(comment.child('text') ?? comment, note);
      // A thread is saved as a plain comment too, for older programs.
      sheet.cell(cornersOf(comment)[0]).comment ??= commentText(
        authors[Number(comment.attributes.authorId)]?.text,
        text,
      );
    }
  }
}

function addDrawings(sheet: Sheet, part: Part, graphics: GraphicReader, note: Note): void {
  for (const element of part.root.descendants()) {
    if (element.name === 'pic') sheet.extras.push(picture(element.find('cNvPr')?.attributes.descr, note).text);
    else if (element.name === 'a:graphicData') sheet.extras.push(textOf(graphics(element, part) ?? []).trimEnd());
    else if (element.name === 'txBody' && plainParagraphs(element).length > 0)
      sheet.extras.push(`[text box]: ${plainParagraphs(element).join(' ¶ ')}`);
  }
}

import type { Page, ReaderOptions } from '../format.ts';
import { ContentReader, openDocument } from '../open-document/content.ts';
import { oneLine, textOf } from '../shared/prose.ts';
import { damaged } from '../shared/refusals.ts';
import type { XmlElement } from '../shared/xml.ts';
import { type Cell, commentText, formulasLeftOut, Sheet } from './sheet.ts';

const countOf = (claimed: string | undefined): number =>
  Math.min(2 ** 24, Math.max(1, Math.trunc(Number(claimed)) || 1));
const isHidden = ({ attributes: { visibility = 'visible' } }: XmlElement): boolean => visibility !== 'visible';

/** As it is typed: `of:=SUM([.A1:.A3];[$Other.B1])` is `SUM(A1:A3;$Other.B1)`. */
const typedFormula = (stored: string): string =>
  stored
    .replace(/^(\w+:)?=/, '')
    .replace(
      /"[^"]*"|\[((?:'[^']*'|[^\]'])*)]/g,
      (whole, reference?: string) => reference?.replace(/(^|:)\./g, '$1') ?? whole,
    );

/** A cell is saved with the text that it shows, so no number has to be formatted here. */
export async function* pages(bytes: Uint8Array, options: ReaderOptions): AsyncGenerator<Page> {
  const container = await openDocument(bytes);
  const reader = new ContentReader(options.note);
  if (container.has('styles.xml')) reader.learn(await container.root('styles.xml'));

  const sheets = new Map<XmlElement, { sheet: Sheet; row: number; column: number }>();
  const stateOf = (element: XmlElement): { sheet: Sheet; row: number; column: number } => {
    let table = element;
    while (table.parent && table.parent.name !== 'office:spreadsheet') table = table.parent;
    const { name = '', 'style-name': style } = table.attributes;
    if (table.name !== 'table:table') return { sheet: new Sheet('', false), row: 0, column: 0 };
    if (!sheets.has(table))
      sheets.set(table, {
        sheet: new Sheet(name, reader.property('table', style, 'display') === 'false'),
        row: 0,
        column: 0,
      });
    return sheets.get(table)!;
  };
  const addShapes = (shapes: XmlElement[], sheet: Sheet): void => {
    const text = oneLine(textOf(reader.blocks(shapes)));
    if (text) sheet.extras.push(text.startsWith('[') ? text : `[text box]: ${text}`);
  };

  const cellOf = (element: XmlElement): Cell | undefined => {
    const { attributes } = element;
    const paragraphs = element.children('text:p');
    const stored =
      attributes['string-value'] ??
      attributes['date-value'] ??
      attributes['time-value'] ??
      attributes['boolean-value'] ??
      attributes.value;
    const struck = /^(?!none)./.test(
      reader.property('table-cell', attributes['style-name'], 'text-line-through-style') ?? '',
    );
    let value = paragraphs.length > 0 ? textOf(reader.blocks(paragraphs, { struck })).trim() : stored;
    if (stored && (value === '' || value === '###')) value = value ? stored : `[hidden: ${stored}]`;
    const showsFormula = options.formulas || value === undefined;
    if (attributes.formula && !showsFormula) options.note(formulasLeftOut);
    const formula = attributes.formula && showsFormula ? typedFormula(attributes.formula) : undefined;
    const annotation = element.child('office:annotation');
    const comment = annotation && commentText(annotation.child('creator')?.text, textOf(reader.lines(annotation)));
    return value || formula || comment ? { value, formula, comment } : undefined;
  };

  const root = await container.root('content.xml', {
    'office:automatic-styles': (styles) => reader.learn(styles),
    'table:shapes': (shapes) => addShapes(shapes.children(), stateOf(shapes).sheet),
    'table:table-column'(element) {
      const state = stateOf(element);
      const first = state.column;
      state.column += countOf(element.attributes['number-columns-repeated']);
      if (isHidden(element)) state.sheet.hiddenColumns.push([first, state.column - 1]);
    },
    'table:table-row'(element) {
      const state = stateOf(element);
      const { sheet, row: firstRow } = state;
      state.row += countOf(element.attributes['number-rows-repeated']);
      if (isHidden(element)) sheet.hideRows(firstRow, state.row - 1);
      let nextColumn = 0;
      for (const child of element.children().filter(({ name }) => name.endsWith('table-cell'))) {
        const firstColumn = nextColumn;
        nextColumn += countOf(child.attributes['number-columns-repeated']);
        addShapes(
          child.children().filter(({ name }) => name.startsWith('draw:')),
          sheet,
        );
        const cell = cellOf(child);
        if (!cell) continue;
        sheet.fill([firstRow, firstColumn], [state.row - 1, nextColumn - 1], cell);
        const [rows, columns] = ['rows', 'columns'].map((each) => countOf(child.attributes[`number-${each}-spanned`]));
        if (rows! * columns! > 1)
          sheet.merge([firstRow, firstColumn], [firstRow + rows! - 1, firstColumn + columns! - 1]);
      }
    },
  });
  const body = root.find('office:spreadsheet');
  if (!body) throw damaged('it holds no spreadsheet');
  for (const table of body.children('table:table')) yield stateOf(table).sheet.page(options);
}

import { Cell, type Row } from './rows.ts';
import { isMostlyRightToLeft } from './scripts.ts';

interface Column {
  left: number;
  right: number;
  cells: Map<Row, Cell>;
}

const listMarker = /^(?:[^\p{L}\d]|\(?(?:\d{1,2}(?:\.\d+)*|[a-z]|[ivx]+)[.)])$/iu;
const mostColumns = 100;

/** The text of each row's cells. A cell that a table's row lacks is empty, so that a figure stays under its heading. */
export function linesOf(block: readonly Row[]): string[][] {
  const rows = block.map((row, at) => withoutStretchedSpaces(row, [block[at - 1], block[at + 1]]));
  const lines: string[][] = [];
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    const [previous, first] = [rows[start - 1], rows[start]!];
    if (previous && first.baseline - previous.baseline > 2.2 * Math.max(first.size, previous.size)) lines.push([]);
    if (isTabular(first)) end = endOfTable(rows, start);
    const texts = first.cells.map(({ text }) => text);
    const table = end - start > 1 ? gridOf(rows.slice(start, end)) : [isTabular(first) ? texts : [texts.join(' ')]];
    const isReversed = table[0]!.length > 1 && isMostlyRightToLeft(table.join());
    for (const line of table) lines.push(isReversed ? line.toReversed() : line);
  }
  return lines;
}

/** In justified text a space can be as wide as the gap between cells, but the lines around it have none there. */
function withoutStretchedSpaces(row: Row, around: (Row | undefined)[]): Row {
  if (row.cells.length === 1) return row;
  const near = around.flatMap((other) =>
    other && Math.abs(other.baseline - row.baseline) < 2.2 * row.size ? other.cells : [],
  );
  const isOverFigure = (cell: Cell): boolean =>
    near.some((other) => overlap(other, cell) > 0 && /^\P{L}*\d\P{L}*$/u.test(other.text));
  const cells: Cell[] = [];
  for (const cell of row.cells) {
    const last = cells.at(-1);
    const isSpace =
      last &&
      cell.left > last.right &&
      cell.left - last.right < 2.5 * cell.size &&
      !/\d$/.test(last.text) &&
      /^\W?\p{L}/u.test(cell.text) &&
      near.some(({ left, right }) => left < last.right && right > cell.left) &&
      !near.some(({ left }) => Math.abs(left - cell.left) < 0.3) &&
      !(isOverFigure(last) && isOverFigure(cell));
    if (!isSpace) cells.push(cell);
    else {
      const texts = isMostlyRightToLeft(last.text + cell.text) ? [cell.text, last.text] : [last.text, cell.text];
      const joined = (cells[cells.length - 1] = new Cell(last.words, last));
      [joined.text, joined.right] = [texts.join(' '), cell.right];
    }
  }
  return { cells, baseline: row.baseline, size: row.size };
}

function isTabular({ cells }: Row): boolean {
  if (cells.length !== 2) return cells.length > 2;
  return !listMarker.test(cells[0]!.text) || cells[1]!.left - cells[0]!.right > 3 * cells[1]!.size;
}

/** A table goes on over lines of one cell, such as the rest of a long cell, if they keep out of the next column. */
function endOfTable(rows: readonly Row[], start: number): number {
  let last = start;
  for (let at = start + 1; at < rows.length && at - last < 8; at++) {
    const [row, previous] = [rows[at]!, rows[at - 1]!];
    if (row.baseline - previous.baseline > 3.2 * Math.max(row.size, previous.size)) break;
    if (isTabular(row)) last = at;
    else if (rows[last]!.cells.filter((cell) => row.cells.some((own) => overlap(cell, own) > 0)).length > 1) break;
  }
  return last + 1;
}

function overlap(a: Pick<Cell, 'left' | 'right'>, b: Pick<Cell, 'left' | 'right'>): number {
  return Math.min(a.right, b.right) - Math.max(a.left, b.left);
}

function gridOf(rows: readonly Row[]): string[][] {
  const asTheyAre = (): string[][] => rows.map(({ cells }) => cells.map(({ text }) => text));
  const columns: Column[] = [];
  // The fullest rows say best where the columns are.
  for (const row of rows.toSorted((a, b) => b.cells.length - a.cells.length)) {
    let from = 0;
    for (const cell of row.cells.flatMap((each) => figuresApart(each, columns))) {
      const under = columns.filter((column, at) => at >= from && overlap(column, cell) > 0);
      // Where a cell only grazes the first, it belongs to the next.
      let column = under.find((each) => overlap(each, cell) > 0.3 * (each.right - each.left)) ?? under[0];
      if (!column) {
        const next = columns.findIndex((each, at) => at >= from && each.left > cell.left);
        column = { left: cell.left, right: cell.right, cells: new Map() };
        columns.splice(next === -1 ? columns.length : next, 0, column);
        if (columns.length > mostColumns) return asTheyAre();
      } else if (columns.every((other) => other === column || overlap(other, cell) <= 0))
        [column.left, column.right] = [Math.min(column.left, cell.left), Math.max(column.right, cell.right)];
      column.cells.set(row, cell);
      from = columns.indexOf(column) + 1;
    }
  }
  joinHeadings(columns, rows);
  joinHalves(columns);
  // What is scattered like the labels of a chart is no table.
  if (columns.length > 2 * Math.max(...rows.map(({ cells }) => cells.length))) return asTheyAre();
  return rows.map((row) => columns.map(({ cells }) => cells.get(row)?.text ?? ''));
}

/** Wide figures in neighbouring columns may have no more than a space between them. */
function figuresApart(cell: Cell, columns: readonly Column[]): Cell[] {
  const { words } = cell;
  if (words.length === 1 || /\p{L}/u.test(cell.text)) return [cell];
  const places = words.map((word) =>
    columns.findIndex((column) => overlap(column, word) > 0.5 * (word.right - word.left)),
  );
  const areApart = places.every((place, at) => place > (places[at - 1] ?? -1));
  return areApart ? words.map((word) => new Cell([word], word)) : [cell];
}

/** Short cells that are not quite in line are one column, if they are close and no row has both. */
function joinHalves(columns: Column[]): void {
  for (let at = columns.length - 1; at > 0; at--) {
    const [left, right] = [columns[at - 1]!, columns[at]!];
    if ([...right.cells].some(([row, { size }]) => left.cells.has(row) || right.left - left.right > size)) continue;
    for (const [row, cell] of right.cells) left.cells.set(row, cell);
    columns.splice(at, 1);
  }
}

/** A heading set to the left and its figures set to the right may not overlap, and are one column all the same. */
function joinHeadings(columns: Column[], rows: readonly Row[]): void {
  const top = rows[0]!;
  for (let at = 0; at < columns.length; at++) {
    const heading = columns[at]!;
    if (heading.cells.size > 1 || !heading.cells.has(top)) continue;
    const headless = [columns[at + 1], columns[at - 1]]
      .filter((column) => column !== undefined && !column.cells.has(top))
      .sort((a, b) => overlap(b!, heading) - overlap(a!, heading))[0];
    if (!headless) continue;
    headless.cells.set(top, heading.cells.get(top)!);
    columns.splice(at--, 1);
  }
}

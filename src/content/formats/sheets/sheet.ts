import type { Page, ReaderOptions } from '../format.ts';
import { oneLine } from '../shared/prose.ts';
import { requireRoom } from '../shared/refusals.ts';

export interface Cell {
  /** As it is shown. Nothing for a formula whose result the file does not hold. */
  value?: string | undefined;
  /** With no `=`. It is read only if it will be shown. */
  formula?: string | undefined;
  link?: string | undefined;
  comment?: string | undefined;
  /** The last cell of the merged range that this one starts. */
  mergedTo?: Position | undefined;
  repeatedTo?: Position;
}

/** Both count from 0. */
export type Position = [row: number, column: number];
export type Range = [first: number, last: number];

export function columnName(column: number): string {
  return (column >= 26 ? columnName(Math.floor(column / 26) - 1) : '') + String.fromCharCode(65 + (column % 26));
}

export function positionOf(reference: string): Position {
  let [column, at] = [0, 0];
  for (; reference.charCodeAt(at) >= 65; at++) column = column * 26 + (reference.charCodeAt(at) & 31);
  return [Number(reference.slice(at)) - 1, column - 1];
}

export const commentText = (author: string | undefined, text: string): string =>
  `[comment${author?.trim() && !text.trim().startsWith(`${author}:`) ? ` by ${oneLine(author)}` : ''}: ${oneLine(text)}]`;

/** A longer run of empty rows takes one line. */
const mostEmptyLines = 100;
const mostRepeats = 500;

const nameOf = ([row, column]: Position): string => `${columnName(column)}${row + 1}`;

/**
 * One sheet, of any format. Row N is line N, and each line names its row and each cell its column, so that a line that a
 * search shows alone can be understood, and empty cells cost nothing.
 */
export class Sheet {
  readonly #rows = new Map<number, Map<number, Cell>>();
  readonly #hiddenRows: Range[] = [];
  readonly hiddenColumns: Range[] = [];
  /** Lines after the last row, for what lies over the cells or around them. */
  readonly extras: string[] = [];
  #cellCount = 0;

  constructor(
    readonly name: string,
    readonly isHidden: boolean,
  ) {}

  /** Makes the cell if there is none. */
  cell([row, column]: Position): Cell {
    let cells = this.#rows.get(row);
    if (!cells) this.#rows.set(row, (cells = new Map()));
    let cell = cells.get(column);
    if (!cell) {
      // The least that a cell takes is " | A: 1".
      requireRoom(++this.#cellCount * 7);
      cells.set(column, (cell = {}));
    }
    return cell;
  }

  /** Gives each cell of a range the same content. A large range is shown by its first cell alone. */
  fill(first: Position, last: Position, content: Cell): void {
    if ((last[0] - first[0] + 1) * (last[1] - first[1] + 1) > mostRepeats) {
      Object.assign(this.cell(first), content, { repeatedTo: last });
      return;
    }
    for (let row = first[0]; row <= last[0]; row++)
      for (let column = first[1]; column <= last[1]; column++) Object.assign(this.cell([row, column]), content);
  }

  merge(first: Position, last: Position): void {
    const cell = this.#rows.get(first[0])?.get(first[1]);
    if (cell) cell.mergedTo = last;
  }

  hideRows(first: number, last = first): void {
    this.#hiddenRows.push([first, last]);
  }

  page({ note }: ReaderOptions): Page {
    note('Each line is a row: its number, then each filled cell after its column letter.');
    const hiddenRows = this.#hiddenRows.sort((a, b) => b[0] - a[0]);
    const labels = new Map<number, string>();
    const labelOf = (column: number): string => {
      const isHidden = (): boolean => this.hiddenColumns.some(([first, last]) => first <= column && column <= last);
      if (!labels.has(column)) labels.set(column, columnName(column) + (isHidden() ? ' (hidden)' : ''));
      return labels.get(column)!;
    };
    let [text, next] = ['', 0];
    for (const [row, cells] of [...this.#rows].sort((a, b) => a[0] - b[0])) {
      text += row - next > mostEmptyLines ? `[nothing more until row ${row + 1}]\n` : '\n'.repeat(row - next);
      next = row + 1;
      while (hiddenRows.length > 0 && hiddenRows.at(-1)![1] < row) hiddenRows.pop();
      const isHidden = (hiddenRows.at(-1)?.[0] ?? Infinity) <= row;
      const pieces = [`${row + 1}${this.isHidden ? ' (hidden sheet)' : isHidden ? ' (hidden)' : ''}`];
      for (const [column, { value, formula, link, comment, mergedTo, repeatedTo }] of [...cells].sort(
        (a, b) => a[0] - b[0],
      )) {
        let content = oneLine(value ?? '');
        if (formula !== undefined) content += ` [=${oneLine(formula)}${value === undefined ? ', not calculated' : ''}]`;
        if (link) content += link;
        if (comment) content += ` ${comment}`;
        const extent = repeatedTo
          ? ` (repeated to ${nameOf(repeatedTo)})`
          : mergedTo
            ? ` (merged to ${nameOf(mergedTo)})`
            : '';
        if (content) pieces.push(`${labelOf(column)}${extent}: ${content.trim().replaceAll('|', '\\|')}`);
      }
      requireRoom(pieces.reduce((sum, { length }) => sum + length, text.length));
      text += `${pieces.length > 1 ? pieces.join(' | ') : ''}\n`;
    }
    return { name: this.name, text: text + this.extras.map((line) => `${line}\n`).join('') };
  }
}

/** The text of a printed header or footer, without the codes for its fonts and positions. */
export function marginText(kind: string, coded: string): string[] {
  const fields: Record<string, string> = {
    '&': '&',
    P: '[page number]',
    N: '[pages]',
    D: '[date]',
    T: '[time]',
    F: '[file]',
    A: '[sheet]',
  };
  const text = coded.replace(
    /&("[^"]*"|K[\da-f+-]{6}|\d+|.)/gi,
    (_, code: string) => fields[code] ?? (/^[LCR]$/.test(code) ? '\n' : ''),
  );
  return /[\p{L}\p{N}]/u.test(text.replace(/\[[a-z ]+]|Page/g, '')) ? [`[${kind}]: ${oneLine(text)}`] : [];
}

export const formulasLeftOut = 'Formulas are shown by their saved results; `formulas: true` adds them.';

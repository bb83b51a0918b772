import { rowsOf, type Cell, type Row } from './rows.ts';
import { isMostlyRightToLeft, isWide } from './scripts.ts';

/** Rows that a strip of white divides. */
interface Split {
  start: number;
  end: number;
  /** Where the right side begins. */
  edge: number;
}

const leastLines = 4;
const mostEdges = 12;
const deepest = 8;

/**
 * Cuts rows into blocks in the order of reading. Only running text is taken for columns: all else stays in rows, since a
 * table that is read column by column parts each figure from its label.
 */
export function blocksOf(rows: Row[], depth = 0): Row[][] {
  const split = depth < deepest ? widestSplit(rows) : undefined;
  if (!split) return rows.length > 0 ? [rows] : [];
  const { start, end, edge } = split;
  const words = rows.slice(start, end).flatMap(({ cells }) => cells.flatMap((cell) => cell.words));
  const sides = [words.filter(({ left }) => left < edge), words.filter(({ left }) => left >= edge)];
  if (isMostlyRightToLeft(words.map(({ text }) => text).join(''))) sides.reverse();
  return [rows.slice(0, start), ...sides.map(rowsOf), rows.slice(end)].flatMap((part) => blocksOf(part, depth + 1));
}

function widestSplit(rows: readonly Row[]): Split | undefined {
  let best: Split | undefined;
  for (const edge of edgesOf(rows)) {
    for (let start = 0, end = 0; start < rows.length; start = ++end) {
      while (end < rows.length && !rows[end]!.cells.some((cell) => crosses(cell, edge))) end++;
      if (end - start < Math.max(leastLines, best ? best.end - best.start + 1 : 0)) continue;
      const split = withoutTables(rows, { start, end, edge });
      if (areColumns(rows.slice(split.start, split.end), edge)) best = split;
    }
  }
  return best;
}

/** Where a column may begin: just left of where several long lines start, or a little right of where they end. */
function edgesOf(rows: readonly Row[]): number[] {
  const counts = new Map<number, number>();
  const count = (edge: number): unknown => counts.set(edge, (counts.get(edge) ?? 0) + 1);
  let [least, most] = [Infinity, -Infinity];
  for (const { cells } of rows) {
    [least, most] = [Math.min(least, cells[0]!.left), Math.max(most, cells.at(-1)!.right)];
    for (const cell of cells.filter(isLong)) {
      count(Math.floor(cell.left) - 1);
      count(Math.ceil(cell.right + 0.6 * cell.size));
    }
  }
  return [...counts]
    .filter(([edge, times]) => times >= 2 && edge > least + 60 && edge < most - 60)
    .sort((a, b) => b[1] - a[1])
    .slice(0, mostEdges)
    .map(([edge]) => edge);
}

const crosses = ({ left, right, size }: Cell, edge: number): boolean => left < edge && right > edge - 0.25 * size;

/** Whether it could be a full line of running text. */
function isLong({ text, left, right, size }: Cell): boolean {
  if (right - left < 8 * size) return false;
  const digits = text.length - text.replace(/[\d.]/g, '').length;
  return digits < 0.4 * text.length && (text.split(' ', 3).length === 3 || isWide(text));
}

/** A table above or below the columns may have a gap in the same place. So may a page's header. */
function withoutTables(rows: readonly Row[], { start, end, edge }: Split): Split {
  const spans = ({ cells }: Row): boolean => cells[0]!.left < edge && cells.at(-1)!.left >= edge;
  const isText = ({ cells }: Row): boolean => cells.length <= 4 && 2 * cells.filter(isLong).length >= cells.length;
  const isApart = (upper: number): boolean =>
    rows[upper + 1]!.baseline - rows[upper]!.baseline > 2 * Math.max(rows[upper]!.size, rows[upper + 1]!.size);
  let [first, last] = [start, end - 1];
  while (first < last && (!isText(rows[first]!) || isApart(first))) first++;
  while (last > first && (!isText(rows[last]!) || isApart(last - 1))) last--;
  const belongs = (at: number, upper: number): boolean =>
    !spans(rows[at]!) || (rows[at]!.cells.length === 2 && !isApart(upper));
  while (first > start && belongs(first - 1, first - 1)) first--;
  while (last < end - 1 && belongs(last + 1, last)) last++;
  return { start: first, end: last + 1, edge };
}

function areColumns(rows: readonly Row[], edge: number): boolean {
  const left = sideOf(rows.map(({ cells }) => cells.filter((cell) => cell.left < edge).reverse()));
  const right = sideOf(rows.map(({ cells }) => cells.filter((cell) => cell.left >= edge)));
  const [narrow, broad] = [Math.min(left.width, right.width), Math.max(left.width, right.width)];
  if (left.isProse && right.isProse) return narrow > 0.6 * broad;
  // Beside a column of text there may be a table, a figure or the text's last few lines, in as much room.
  const [prose, other] = left.isProse ? [left, right] : [right, left];
  if (!prose.isProse || prose.lines < 2 * leastLines || other.lines === 0) return false;
  const level = rows.filter(({ cells }) =>
    cells.some((cell, at) => at > 0 && cell.left >= edge && isLevelAcross(cells[at - 1]!, cell, edge)),
  );
  const isAsWide = other.span > 0.75 * prose.width && other.span < 1.25 * prose.width;
  return isAsWide && (level.length < 0.5 * other.lines || other.long > 0.6 * other.lines) && prose.flow > 0.5;
}

const isLevelAcross = (a: Cell, b: Cell, edge: number): boolean =>
  a.left < edge && Math.abs(a.baseline - b.baseline) < 0.5;

interface Side {
  lines: number;
  long: number;
  /** Of the column that is next to the strip, and of all on this side. */
  width: number;
  span: number;
  /** The share of lines that go on with a sentence. */
  flow: number;
  isProse: boolean;
}

/** Each row's cells come from the strip outwards. */
function sideOf(rows: Cell[][]): Side {
  const lines = rows.filter((cells) => cells.length > 0);
  const nearest = lines.map((cells) => cells.find(isLong)).filter((cell) => cell !== undefined);
  const widths = nearest.map(({ left, right }) => right - left).sort((a, b) => a - b);
  const width = widths[Math.floor(widths.length * 0.75)] ?? 0;
  const full = widths.filter((each) => each > 0.75 * width).length;
  const all = lines.flat();
  const span =
    all.reduce((most, { right }) => Math.max(most, right), -Infinity) -
    all.reduce((least, { left }) => Math.min(least, left), Infinity);
  const flow = nearest.filter(({ text }) => /^[\p{Ll}\p{Lo}]/u.test(text)).length / nearest.length;
  const isProse = full >= leastLines - 1 && full >= 0.4 * lines.length && nearest.length >= 0.45 * all.length;
  // Short cells in a column of their own beside the text make it a table.
  const hasLabels = span > width * 1.15 && span < width * 1.9 && all.length > 1.15 * lines.length;
  return {
    lines: lines.length,
    long: nearest.length,
    width,
    span,
    flow,
    isProse: isProse && flow >= 0.3 && !hasLabels,
  };
}

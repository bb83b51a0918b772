export type PageRange = [first: number, last: number];

/** The ranges of a text such as `1-3,7,9-`. A part that is none gives `NaN`. */
export function parseRanges(text: string): PageRange[] {
  return text.split(',').map((part) => {
    const [, first, dash, last] = /^\s*(\d+)\s*([-–])?\s*(\d+)?\s*$/.exec(part) ?? [];
    return [Number(first), Number(last ?? (dash ? Infinity : first))];
  });
}

/** Each page of the ranges that a document has, once, in their order. */
export function pagesIn(ranges: readonly PageRange[], count: number): number[] {
  const numbers = new Set<number>();
  for (const [first, last] of ranges)
    for (let number = Math.max(1, first); number <= Math.min(last, count); number++) numbers.add(number);
  return [...numbers];
}

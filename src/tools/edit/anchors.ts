import type { Span } from '../../content/diff.ts';
import { endOfLine } from '../../content/lines.ts';
import { indentAt } from '../../content/outline/indentation.ts';
import { definitionAt } from '../../content/outline/shapes.ts';

export interface Anchored extends Span {
  /** The last offset at which the hunk may start. */
  reach: number;
}

/** More than this many leave the hunk ambiguous anyway. */
const mostPlaces = 100;

/**
 * The lines, with their endings, to which a hunk's `@@` lines lead: each that the first names, and from there the next
 * that each later one does. An anchor names a whole line but for its indentation, or if there is none, the start of one.
 */
export function anchoredLines(text: string, anchors: readonly string[]): Anchored[] {
  let places: Anchored[] | undefined;
  for (const anchor of anchors) {
    const lines = linesNamed(text, anchor);
    const reaches = new Map<Span, number>(places ? [] : lines.map((line) => [line, text.length]));
    for (const { end, reach } of places ?? []) {
      const line = lines.find(({ start }) => start >= end);
      if (line) reaches.set(line, reach);
    }
    if (reaches.size > mostPlaces) return [];
    places = Array.from(reaches, ([line, reach]) => ({ ...line, reach: Math.min(reach, reachOf(text, line.start)) }));
  }
  return places ?? [];
}

/** A definition reaches to the next one that is not inside it. Any other line reaches to the end. */
function reachOf(text: string, start: number): number {
  const isDefinition = (at: number): boolean =>
    definitionAt(text, at, endOfLine(text, at), undefined)?.isBlock === true;
  if (!isDefinition(start)) return text.length;
  const indent = indentAt(text, start);
  for (let at = endOfLine(text, start) + 1; at < text.length; at = endOfLine(text, at) + 1)
    if (indentAt(text, at) <= indent && isDefinition(at)) return at;
  return text.length;
}

function linesNamed(text: string, anchor: string): Span[] {
  const [whole, begun]: [Span[], Span[]] = [[], []];
  for (const { index, 0: line, 1: content } of text.matchAll(/[ \t]*([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    if (!content!.startsWith(anchor)) continue;
    const [rest, span] = [content!.slice(anchor.length), { start: index, end: index + line.length }];
    if (/^[ \t]*$/.test(rest)) whole.push(span);
    else if (!/^\w\w/.test(anchor.at(-1) + rest)) begun.push(span);
  }
  return whole.length > 0 ? whole : begun;
}

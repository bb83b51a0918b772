import type { Span } from '../../content/diff.ts';

/** More than this many leave the hunk ambiguous anyway. */
const mostPlaces = 100;

/**
 * The lines, with their endings, to which a hunk's `@@` lines lead: each that the first names, and from there the next
 * that each later one does. An anchor names a whole line but for its indentation, or if there is none, the start of one.
 */
export function anchoredLines(text: string, anchors: readonly string[]): Span[] {
  let places: Span[] | undefined;
  for (const anchor of anchors) {
    const lines = linesNamed(text, anchor);
    places = places ? [...new Set(places.flatMap(({ end }) => lines.find(({ start }) => start >= end) ?? []))] : lines;
    if (places.length > mostPlaces) return [];
  }
  return places ?? [];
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

// A few patterns in the place of many paths. Git compares each file with each pathspec, and a command line is short.
import { comparePaths } from '../../base/relative-paths.ts';

const reversed = (text: string): string => Array.from(text).reverse().join('');
const escaped = (text: string): string => text.replace(/[*?[\\]/g, '\\$&');

/** Patterns, in which `*` also matches a slash, for all of `paths` and none of `others`. */
export function affixPatterns(paths: readonly string[], others: readonly string[]): string[] {
  const starts = shortestStarts(paths, others);
  const ends = shortestStarts(paths.map(reversed), others.map(reversed));
  const choices = paths.map((path, at) => [
    ...(starts[at] ? [`${escaped(starts[at])}*`] : []),
    ...(ends[at] ? [`*${escaped(reversed(ends[at]))}`] : []),
    // With no wildcard, git would take it for a folder too.
    `\\${path.replace(/(?<!^)[*?[\\]/g, '\\$&')}`,
  ]);
  const uses = new Map<string, number>();
  for (const pattern of choices.flat()) uses.set(pattern, (uses.get(pattern) ?? 0) + 1);
  return [...new Set(choices.map((each) => each.reduce((a, b) => (uses.get(b)! > uses.get(a)! ? b : a))))];
}

/** For each text, its shortest start that none of `others` has, if there is one. */
function shortestStarts(texts: readonly string[], others: readonly string[]): (string | undefined)[] {
  const isOther = new Set(others);
  const sorted = [...texts, ...others].sort(comparePaths);
  const shared = new Map<string, number>();
  // The other that shares the most is the nearest one, on one side or the other.
  for (const order of [sorted, sorted.toReversed()]) {
    let nearest = '';
    for (const text of order) {
      if (isOther.has(text)) nearest = text;
      let length = 0;
      while (nearest !== text && length < text.length && text[length] === nearest[length]) length++;
      shared.set(text, Math.max(length, shared.get(text) ?? 0));
    }
  }
  return texts.map((text) => {
    const length = shared.get(text)! + 1;
    if (length > text.length) return undefined;
    return text.slice(0, text.slice(0, length).isWellFormed() ? length : length + 1);
  });
}

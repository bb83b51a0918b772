import { blocksOf } from './columns.ts';
import { rowsOf } from './rows.ts';
import { linesOf } from './tables.ts';
import type { Word } from './words.ts';

/** Words by their angle, with the angle that has the most text first. */
export function byAngle(words: readonly Word[]): Word[][] {
  const groups = new Map<number, Word[]>();
  for (const word of words) if (!groups.get(word.angle)?.push(word)) groups.set(word.angle, [word]);
  const lengthOf = (group: Word[]): number => group.reduce((sum, { text }) => sum + text.length, 0);
  return [...groups.values()].sort((a, b) => lengthOf(b) - lengthOf(a));
}

/** The text of a page, by where its words stand. */
export function layOut(groups: readonly Word[][]): string {
  const blocks = groups.flatMap((words) => blocksOf(rowsOf(words)));
  const lines = blocks.flatMap((rows, at) => (at === 0 ? linesOf(rows) : [[], ...linesOf(rows)]));
  joinHyphenated(lines);
  const text = lines.map(lineOf).join('\n');
  // Ligatures, Arabic's joined forms and the radicals that fonts give for common characters are not what anyone types.
  return text
    .replace(/\u00ad/g, '-')
    .replace(/[\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+/g, (forms) => forms.normalize('NFKC'))
    .normalize();
}

/** A table's row is written as in Markdown, without the empty cells at its end. */
function lineOf(cells: readonly string[]): string {
  if (cells.length < 2 || !cells.some(Boolean)) return cells.join('');
  const filled = cells.slice(0, cells.findLastIndex(Boolean) + 1);
  return `|${filled.map((text) => (text ? ` ${text.replaceAll('|', '\\|')} |` : ' |')).join('')}`;
}

/** Moves the rest of a word that is broken at the end of a line up to its start, so that a search finds it. */
function joinHyphenated(lines: string[][]): void {
  let vocabulary: Set<string> | undefined;
  const has = (word: string): boolean =>
    (vocabulary ??= new Set(
      lines
        .join()
        .toLowerCase()
        .match(/[\p{L}-]+/gu),
    )).has(word.toLowerCase());
  for (const [at, cells] of lines.entries()) {
    const next = lines[at + 1]?.length === 0 ? lines[at + 2] : lines[at + 1];
    if (next?.length !== cells.length) continue;
    for (const [column, text] of cells.entries()) {
      if (!'-\u00ad\u2010'.includes(text.at(-1) ?? ' ')) continue;
      const start = /[\p{L}-]*\p{L}$/u.exec(text.slice(-60, -1))?.[0];
      const [moved, rest] = /^(\p{L}+)\S*\s*/u.exec(next[column]!) ?? [];
      // In a table, a capital may start another row.
      if (!start || !moved || (cells.length > 1 && !/^\p{Ll}/u.test(moved))) continue;
      const isCapitals = /^\p{Lu}{3,}$/u.test(start) && /^\p{Lu}{4,}$/u.test(rest!);
      const isCompound =
        !text.endsWith('\u00ad') &&
        !has(start + rest!) &&
        (has(`${start}-${rest}`) || start.includes('-') || (!isCapitals && /^\p{Lu}/u.test(rest!)));
      cells[column] = `${text.slice(0, -1)}${isCompound ? '-' : ''}${moved.trimEnd()}`;
      next[column] = next[column]!.slice(moved.length);
    }
  }
}

// What differs between two texts, in the terms of a word processor: lines added, lines removed, and words replaced.
import { notSupported } from '../../../base/errors.ts';

/** Offsets are in the old text. */
export type Change =
  | { kind: 'replace'; start: number; end: number; text: string }
  | { kind: 'remove'; start: number; end: number }
  | { kind: 'add'; start: number; lines: string[] };

type Diff = typeof import('diff').diffArrays;

/** An old line. Its prefix is a heading's mark or an automatic number. */
interface Line {
  start: number;
  text: string;
  prefix: string;
}

/** The rest of a line that starts with a prefix of the same shape, such as `(c) ` for `(a) `. */
export function afterPrefix(line: string, like: string): string | undefined {
  const shape = like.replace(/\p{Nd}+|\p{L}+|[^\s\p{L}\p{Nd}]/gu, (piece) => {
    if (/\p{Nd}/u.test(piece)) return '\\p{Nd}+';
    if (/^\p{Ll}+$/u.test(piece)) return '\\p{Ll}+';
    if (/\p{L}/u.test(piece)) return /^\p{Lu}+$/u.test(piece) ? '\\p{Lu}+' : '\\p{L}+';
    return /\p{No}/u.test(piece) ? '\\p{No}' : `\\u{${piece.codePointAt(0)!.toString(16)}}`;
  });
  const found = new RegExp(`^${shape}`, 'u').exec(line);
  return found ? line.slice(found[0].length) : undefined;
}

export async function changesBetween(
  old: string,
  text: string,
  prefixAt: (start: number) => string,
): Promise<Change[]> {
  const { diffArrays } = await import('diff');
  const linesOf = (whole: string): string[] => (whole ? whole.replace(/\n$/, '').split('\n') : []);
  const changes: Change[] = [];
  let position = 0;
  for (const { kept, removed, added } of hunksOf(linesOf(old), linesOf(text), diffArrays)) {
    for (const line of kept) position += line.length + 1;
    let start = position;
    const lines = removed.map((line): Line => {
      position += line.length + 1;
      return { start: position - line.length - 1, text: line, prefix: prefixAt(position - line.length - 1) };
    });
    for (const [before, after] of paired(lines, added)) {
      const end = before.reduce((sum, line) => sum + line.text.length + 1, start);
      const last = changes.at(-1);
      if (before.length === 0 && last?.kind === 'add' && last.start === start) last.lines.push(...after);
      else if (before.length === 0) changes.push({ kind: 'add', start, lines: after });
      else if (after.length === 0 && last?.kind === 'remove' && last.end === start) last.end = end;
      else if (after.length === 0) changes.push({ kind: 'remove', start, end });
      else {
        const { prefix } = before[0]!;
        const body = after.map((line) => afterPrefix(line, prefix) ?? line).join('\n');
        changes.push(
          ...replacements(start + prefix.length, old.slice(start + prefix.length, end - 1), body, diffArrays),
        );
      }
      start = end;
    }
  }
  return changes;
}

function hunksOf(old: string[], next: string[], diff: Diff): Record<'kept' | 'removed' | 'added', string[]>[] {
  const pieces = diff(old, next, { maxEditLength: 8000 });
  if (!pieces) throw notSupported('The edit changes too much of the DOCX at once. Make it in several smaller ones.');
  const hunks = [{ kept: [] as string[], removed: [] as string[], added: [] as string[] }];
  for (const { value, added, removed } of pieces)
    if (added || removed) hunks.at(-1)![added ? 'added' : 'removed'] = value;
    else hunks.push({ kept: value, removed: [], added: [] });
  return hunks;
}

const steps = [
  [1, 1],
  [1, 0],
  [0, 1],
  [1, 2],
  [2, 1],
] as const;

/** Which old lines became which new ones: one for one, or removed, added, split or joined, by the words that they share. */
function paired(old: Line[], next: string[]): [Line[], string[]][] {
  const pairs: [Line[], string[]][] = [];
  if (old.length * next.length > 250_000) {
    if (old.length === next.length) return old.map((line, at) => [[line], [next[at]!]]);
    throw notSupported('The edit adds or removes lines among too many changed ones. Make it in several smaller edits.');
  }
  const wordsOf = (line: string): Set<string> => new Set(line.match(/\p{Ideographic}|\p{L}+/gu));
  const [oldWords, nextWords] = [old.map(({ text }) => wordsOf(text)), next.map(wordsOf)];
  const shared = (i: number, j: number): number => [...oldWords[i]!].filter((word) => nextWords[j]!.has(word)).length;
  const kindOf = (line: string): string => /^(#+ |\||\[\^|\[comment |)/.exec(line)![0];
  const gain = (i: number, j: number, [taken, given]: (typeof steps)[number]): number => {
    if (!taken || !given) return 0;
    if (taken === given) {
      const isAlike = kindOf(old[i]!.text) === kindOf(next[j]!) && afterPrefix(next[j]!, old[i]!.prefix) !== undefined;
      return shared(i, j) + (isAlike ? 0.25 : -0.25);
    }
    // The second half must bring words that the first lacks, or it is a new line that only resembles this one.
    const [whole, first, second] =
      given === 2 ? [oldWords[i]!, nextWords[j]!, nextWords[j + 1]!] : [nextWords[j]!, oldWords[i]!, oldWords[i + 1]!];
    const [left, right] = [first, second].map((half) => [...half].filter((word) => whole.has(word)).length / half.size);
    if (!(left! > 0.7 && right! > 0.7) || kindOf(old[i]!.text) === '|') return -1;
    return [...whole].filter((word) => first.has(word) || second.has(word)).length - 0.25;
  };
  const best = Array.from({ length: old.length + 1 }, () => [] as { total: number; step: (typeof steps)[number] }[]);
  for (let i = old.length; i >= 0; i--)
    for (let j = next.length; j >= 0; j--)
      for (const step of steps) {
        if (i + step[0] > old.length || j + step[1] > next.length) continue;
        const total = gain(i, j, step) + (best[i + step[0]]![j + step[1]]?.total ?? 0);
        if (total > (best[i]![j]?.total ?? -Infinity)) best[i]![j] = { total, step };
      }
  for (let i = 0, j = 0; i < old.length || j < next.length;) {
    const [taken, given] = best[i]![j]!.step;
    pairs.push([old.slice(i, (i += taken)), next.slice(j, (j += given))]);
  }
  return pairs;
}

function replacements(start: number, old: string, text: string, diff: Diff): Change[] {
  const [oldCells, cells] = [old.split(/(?<=\| )(?<!\\\| )/), text.split(/(?<=\| )(?<!\\\| )/)];
  const byCell = old.startsWith('| ') && oldCells.length === cells.length;
  const changes: Change[] = [];
  // A marker is one token with its space, so that no word is matched across it.
  const tokensOf = (line: string): string[] =>
    line.match(/ \|| ¶ | <\S+>|\[[^\]]{1,12}\]|[\p{L}\p{N}\p{M}]+|./gsu) ?? [];
  for (const [index, before] of (byCell ? oldCells : [old]).entries()) {
    for (const hunk of hunksOf(tokensOf(before), tokensOf(byCell ? cells[index]! : text), diff)) {
      start += hunk.kept.join('').length;
      const [removed, added] = [Array.from(hunk.removed.join('')), Array.from(hunk.added.join(''))];
      const end = start + removed.join('').length;
      // What a word keeps at its ends also keeps its formatting, as in H₂O.
      let [head, tail] = [0, 0];
      while (removed.length > 0 && removed[0] === added[0]) head += (added.shift(), removed.shift()!.length);
      while (removed.length > 0 && removed.at(-1) === added.at(-1)) tail += (added.pop(), removed.pop()!.length);
      if (removed.length + added.length > 0)
        changes.push({ kind: 'replace', start: start + head, end: end - tail, text: added.join('') });
      start = end;
    }
  }
  return changes;
}

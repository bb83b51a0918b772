import { commonPrefixLength } from '../../content/diff.ts';
import { appearanceOf } from '../../policy/names.ts';

const linesShown = 12;
const lineWidth = 160;
/** Bounds on the search, which must stay quick in a large file. */
const linesCompared = 50;
const charactersCompared = 400;

const invisible = /\p{Default_Ignorable_Code_Point}/gu;

/** Each makes equal the texts that differ in one way. The first that does names the difference. */
const differences: [what: string, erase: (text: string) => string][] = [
  ['line endings', (text) => text.replaceAll('\r', '')],
  ['spaces at the ends of lines', (text) => text.replace(/(?<![ \t])[ \t]+$/gm, '')],
  ['indentation', (text) => text.replace(/^[ \t]+/gm, '')],
  ['characters that cannot be seen', (text) => text.replace(invisible, '')],
  ['white space', (text) => text.replace(/[ \t\r\n]+/g, '')],
  ['characters that look alike (quotes, dashes, spaces or Unicode form)', appearanceOf],
  ['case', (text) => text.toLowerCase()],
];

function wordsOf(line: string): string[] {
  return (
    appearanceOf(line.replace(invisible, ''))
      .toLowerCase()
      .match(/[\p{L}\p{N}_]+|[^\s\p{L}\p{N}_]/gu) ?? []
  );
}

/** For an error: the passage of `text` most like `wanted`, and how the two differ. It is shown, never used. */
export function describeNearest(text: string, wanted: string): string {
  const lines = text.split('\n').map((line) => likeliestPart(line, wanted));
  const wantedLines = wanted.replace(/\n$/, '').split('\n');
  const first = nearestLine(lines, wantedLines.slice(0, linesCompared));
  if (first === undefined) return 'Nothing in the file is like it. Read the file again, and copy the text exactly.';

  const passage = lines.slice(first, first + wantedLines.length);
  const [found, sought] = [passage.join('\n'), wantedLines.join('\n')];
  const kind = found.includes(sought)
    ? 'the line break at its end'
    : differences.find(([, erase]) => erase(found).includes(erase(sought)))?.[0];
  const index = Math.max(
    0,
    wantedLines.findIndex((line, at) => (at === 0 ? !passage[0]!.endsWith(line) : passage[at] !== line)),
  );
  const [have, want] = [passage[index] ?? '', wantedLines[index]!];
  const column = alignedColumn(have, want);
  const from = Math.max(0, index - linesShown / 2);
  return [
    `The nearest passage ${kind ? `differs only in ${kind}` : 'differs'}, first on line ${first + index + 1}:`,
    `  file: ${JSON.stringify(excerpt(have, column.have))}`,
    `  sent: ${JSON.stringify(excerpt(want, column.want))}`,
    ...codePointsAt(have.slice(column.have), want.slice(column.want)),
    ...(passage.length > 1
      ? passage.slice(from, from + linesShown).map((line, at) => `${first + from + at + 1}\t${excerpt(line, 0)}`)
      : []),
    'Copy the text exactly as the file has it.',
  ].join('\n');
}

const characterNames: Record<string, string> = {
  ' ': 'space',
  '\t': 'tab',
  '\u00a0': 'no-break space',
  '\u00ad': 'soft hyphen',
  '\u200b': 'zero-width space',
  '\u202f': 'narrow no-break space',
  '\ufeff': 'zero-width no-break space',
};

/** Two texts that differ at their start may look the same, if either goes beyond ASCII there. */
function codePointsAt(have: string, want: string): string[] {
  const [ours, theirs] = [have, want].map((text) => /^.\p{M}{0,3}/su.exec(text)?.[0] ?? '') as [string, string];
  if (ours === theirs || /^[\t -~]*$/.test(ours + theirs)) return [];
  const describe = (character: string): string =>
    Array.from(character, codePointOf).join(' ') + (characterNames[character] ? ` (${characterNames[character]})` : '');
  return [
    `There the file has ${describe(ours) || 'the end of the line'}, and you sent ${describe(theirs) || 'no more'}.`,
  ];
}

function codePointOf(character: string): string {
  return `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`;
}

/** Of a very long line, the part around the longest start or end of `wanted` that it holds. */
function likeliestPart(line: string, wanted: string): string {
  const reach = 10_000 + wanted.length;
  if (line.length <= 2 * reach) return line;
  const ends = [40, 12].flatMap((length) => [wanted.slice(0, length), wanted.slice(-length)]);
  const middle = line.indexOf(ends.find((end) => line.includes(end)) ?? '');
  return line.slice(Math.max(0, middle - reach), middle + reach);
}

/** Each line of the file votes for the start that would put it opposite a wanted line, by the words that they share. */
function nearestLine(lines: readonly string[], wanted: readonly string[]): number | undefined {
  const wantedWords = wanted.map((line) => new Set(wordsOf(line.slice(0, charactersCompared))));
  const places = new Map<string, number[]>();
  for (const [index, words] of wantedWords.entries())
    for (const word of words) places.set(word, [...(places.get(word) ?? []), index]);
  const total = [...places].reduce((sum, [word, indexes]) => sum + word.length * indexes.length, 0);
  // Most lines of a large file lack all the longer words, and a regex passes them over quickly.
  const telling = [...places.keys()]
    .filter((word) => /^\w{3,40}$/.test(word))
    .toSorted((a, b) => b.length - a.length)
    .slice(0, 8);
  const worthReading = new RegExp(lines.length > 20_000 ? telling.join('|') : '', 'i');

  const votes = new Float32Array(lines.length);
  let budget = 4_000_000;
  for (const [number, line] of lines.entries()) {
    if (budget <= 0 || !worthReading.test(line)) continue;
    const words = new Set(wordsOf(line));
    budget -= line.length;
    // Of two lines with the same words, the one with fewer others is nearer.
    const weight = 1 + 1 / (8 + words.size);
    for (const word of words)
      for (const index of places.get(word) ?? [])
        votes[Math.max(0, number - index)]! += number >= index ? word.length * weight : 0;
  }
  const best = votes.reduce((chosen, score, index) => (score > votes[chosen]! ? index : chosen), 0);
  return votes[best]! > total / 3 ? best : undefined;
}

/** Where two lines begin to differ, when the wanted one may be a part from the middle of the other. */
function alignedColumn(have: string, want: string): { have: number; want: number } {
  // The difference may lie in the first few characters, so the two are lined up by how they look.
  const plain = (text: string): string =>
    text.replace(/[^ -~]/g, (each) => (/^[ -~]$/.test(appearanceOf(each)) ? appearanceOf(each) : each));
  const [line, part] = [plain(have), plain(want)];
  const lengths = [part.length, ...Array.from({ length: 12 }, (_, shorter) => 12 - shorter)];
  const start = lengths.map((length) => line.indexOf(part.slice(0, length))).find((at) => at !== -1) ?? 0;
  let shared = commonPrefixLength(have.slice(start), want);
  if (shared > 0 && !want.slice(0, shared).isWellFormed()) shared--;
  return { have: start + shared, want: shared };
}

function excerpt(line: string, column: number): string {
  if (line.length <= lineWidth) return line;
  const start = Math.max(0, column - lineWidth / 2);
  return `${start > 0 ? '…' : ''}${line.slice(start, start + lineWidth).toWellFormed()}${start + lineWidth < line.length ? '…' : ''}`;
}

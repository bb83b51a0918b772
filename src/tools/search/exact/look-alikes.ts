/** What is typed, and what word processors put in its place. */
const groups = [
  ["'", '‘', '’', 'ʼ'],
  ['"', '“', '”', '„'],
  [' ', '\u00a0', '\u202f'],
  ['-', '\u2011', '–', '—'],
];
const anyOfThem = new RegExp(`(${groups.flat().join('|')})`);

/**
 * A typed text in parts, each with the ways in which a file may spell it: with any kind of quote, space or dash, and
 * composed or decomposed. Nothing if there is only one way.
 */
export function lookAlikesOf(text: string): string[][] | undefined {
  const spellingsOf = (part: string): string[] =>
    groups.find((group) => group.includes(part)) ?? [...new Set([part, part.normalize('NFC'), part.normalize('NFD')])];
  const parts = text.split(anyOfThem).filter(Boolean).map(spellingsOf);
  return parts.some((spellings) => spellings.length > 1) ? parts : undefined;
}

const quotes = [
  ["'", '‘', '’', 'ʼ'],
  ['"', '“', '”', '„'],
];
const anyQuote = new RegExp(`([${quotes.flat().join('')}])`);

/**
 * A typed text in parts, each with the ways in which a file may spell it: with straight or curly quotes, composed or
 * decomposed. Nothing if there is only one way.
 */
export function lookAlikesOf(text: string): string[][] | undefined {
  const parts = text
    .split(anyQuote)
    .filter(Boolean)
    .map(
      (part) =>
        quotes.find((alike) => alike.includes(part)) ?? [
          ...new Set([part, part.normalize('NFC'), part.normalize('NFD')]),
        ],
    );
  return parts.some((spellings) => spellings.length > 1) ? parts : undefined;
}

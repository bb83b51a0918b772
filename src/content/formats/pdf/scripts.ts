const rightToLeft = /[\u0590-\u065f\u066a\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const wide = /[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]/;

/** Whether it has a letter of Hebrew, Arabic or their kin. Their digits run to the right. */
export const isRightToLeft = (text: string): boolean => rightToLeft.test(text);

/** Whether it has a character of Chinese or Japanese, which put no space between words. */
export const isWide = (text: string): boolean => wide.test(text);

/** Whether it is only accents or vowel marks, which are drawn on a letter. */
export const isMark = (text: string): boolean => /^\p{M}+$/u.test(text);

export function isMostlyRightToLeft(text: string): boolean {
  return isRightToLeft(text) && 2 * text.split(rightToLeft).length > (text.match(/\p{L}/gu)?.length ?? 0);
}

/** Puts pieces of a line that stand from left to right into the order of reading. */
export function inReadingOrder(pieces: readonly string[], isLineRightToLeft: boolean): string[] {
  const ordered = isLineRightToLeft ? pieces.toReversed() : [...pieces];
  const isLatin = (piece: string): boolean => /\p{L}/u.test(piece) && !isRightToLeft(piece);
  const isFigure = (piece: string): boolean => /\p{N}/u.test(piece);
  const [runsAgainst, endsRun] = isLineRightToLeft
    ? [(piece: string): boolean => isLatin(piece) || isFigure(piece), isRightToLeft]
    : [isRightToLeft, isLatin];
  for (let start = 0; start < ordered.length; start++) {
    if (!runsAgainst(ordered[start]!)) continue;
    let end = start;
    for (let at = start + 1; at < ordered.length && !endsRun(ordered[at]!); at++)
      if (runsAgainst(ordered[at]!)) end = at;
    const run = ordered.slice(start, end + 1);
    // Figures with spaces between follow the line's direction.
    if (isLineRightToLeft && !run.some(isLatin) && run.includes(' ')) end = start + run.indexOf(' ') - 1;
    for (const [at, piece] of run.slice(0, end - start + 1).entries()) ordered[end - at] = piece;
    start = end;
  }
  return ordered;
}

/** In right-to-left text some programs store a bracket as it looks, and others as it was typed. */
export function withPairedBrackets(text: string): string {
  const isMirrored = /^[^()]*\)[^()]+\([^()]*(?:\)[^()]+\([^()]*)*$/.test(text);
  return isMirrored ? text.replace(/[()]/g, (bracket) => (bracket === '(' ? ')' : '(')) : text;
}

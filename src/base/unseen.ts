/** Characters that draw nothing, or that reorder the text around them. Joiners stay, since scripts and emoji need them. */
export const unseen = /(?![\t\n\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

export function nameOfCharacter(character: string): string {
  return `\\u{${character.codePointAt(0)!.toString(16)}}`;
}

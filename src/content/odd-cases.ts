import { isAscii } from 'node:buffer';

/** The only characters beyond ASCII that fold to ASCII letters: the Kelvin sign and the long s. */
export const oddCases: Readonly<Record<string, string>> = { k: '\u212a', s: '\u017f' };

const oddCaseBytes = Object.values(oddCases).map((char) => Buffer.from(char));

export function holdsOddCase(bytes: Buffer): boolean {
  return !isAscii(bytes) && oddCaseBytes.some((odd) => bytes.includes(odd));
}

/** Text that a line holds. With `fold`, its ASCII letters may be in either case, or be one of `oddCases`. */
export interface Literal {
  text: string;
  fold: boolean;
}

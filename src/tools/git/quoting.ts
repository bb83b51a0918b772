const escapes: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

/** Undoes the C-style escapes with which git prints unusual names. */
export function unescape(text: string): string {
  return text.replace(/(?:\\[0-3][0-7]{2})+|\\(.)/g, (found, letter?: string) => {
    if (letter !== undefined) return escapes[letter] ?? letter;
    return Buffer.from(found.match(/\d+/g)!.map((octal) => Number.parseInt(octal, 8))).toString();
  });
}

/** A path as git printed it, quoted or not. */
export function unquote(printed: string): string {
  return printed.startsWith('"') ? unescape(printed.slice(1, -1)) : printed;
}

/** A path as git would print it. The short format of `status` quotes spaces too. */
export function quote(name: string, { spaces, nonAscii }: { spaces: boolean; nonAscii: boolean }): string {
  const escaped = name.replace(nonAscii ? /["\\]|[^ -~]/gu : /["\\]|[^ -~\u0080-\u{10ffff}]/gu, (character) => {
    const letter = /["\\]/.test(character)
      ? character
      : Object.keys(escapes).find((each) => escapes[each] === character);
    const codes = letter ? [letter] : [...Buffer.from(character)].map((byte) => byte.toString(8).padStart(3, '0'));
    return codes.map((code) => `\\${code}`).join('');
  });
  return escaped !== name || (spaces && name.includes(' ')) ? `"${escaped}"` : name;
}

/** Hides the user, password and query of web URLs, where tokens are kept. */
export function maskCredentials(text: string): string {
  return text
    .replace(/\b((?:https?|ftps?):\/\/)[^\s/]*@/gi, '$1***@')
    .replace(/\b(\w+:\/\/[^\s/:@]*:)[^\s/]*@/g, '$1***@')
    .replace(/\b(https?:\/\/[^\s?]*\?)[^\s']+/gi, '$1***');
}

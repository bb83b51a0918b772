// What can be told of an edit's matches without running it.
import { requiredLiterals, strongest, type Clause } from '../search/regex/literals.ts';
import { escapeByte, parseRegex } from '../search/regex/syntax.ts';
import type { Replacement } from './replacement.ts';

/** What some one line holds wherever the edit matches. */
export function requiredBy({ oldText, regex }: Replacement): Clause[] {
  if (!regex) {
    const longest = oldText.split(/[\r\n]/).reduce((a, b) => (b.length > a.length ? b : a));
    return longest === '' ? [] : [[{ text: longest, fold: false }]];
  }
  // Search's parser knows no names of groups, and they change no match.
  const node = parseRegex(oldText.replace(/(\\.)|(\()\?P?<\w+>/gs, '$1$2'), false);
  const clauses = node ? requiredLiterals(node) : [];
  return isMultiline(oldText) && clauses.length > 0 ? [strongest(clauses)!] : clauses;
}

/** Text as a regex that matches it, in ripgrep's syntax and in JavaScript's. */
export function escapeAscii(text: string): string {
  return text.replace(/\p{ASCII}/gu, escapeByte);
}

/** A regex's escapes, classes, flags and other characters. */
function tokensOf(pattern: string): string[] {
  return pattern.match(/\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?[a-zA-Z-]+|./gs) ?? [];
}

/** As in search, a match lies within one line, unless the regex asks for a line break or an end of the file: `\s+$` must not eat blank lines. */
export function isMultiline(pattern: string): boolean {
  const asks =
    /^(?:\\[nAz]|\n|\(\?\w*(?:s|-\w*m)[\w-]*|\[(?!\^)(?:\\.|[^\\])*?(?:\\n|\n).*|\[\\(?:s\\S|S\\s|w\\W|W\\w|d\\D|D\\d)\])$/s;
  return tokensOf(pattern).some((token) => asks.test(token));
}

/** Whether an edit spells out a file's line endings. A regex that only allows for them, as `\r?\n` does, does not. */
export function needsCarriageReturn({ oldText, regex }: Replacement): boolean {
  if (!regex) return oldText.includes('\r');
  const tokens = tokensOf(oldText).map((token) => ({ '\\r': '\r', '\\n': '\n' })[token] ?? token[0]);
  return /(?<!\|)\r(?![?*]|\n?\|)/.test(tokens.join(''));
}

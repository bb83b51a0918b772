// Where a definition ends, and which one a line lies in, by the way in which people indent.
import { endOfLine, startOfLine } from '../lines.ts';
import type { Language } from './languages.ts';
import { definitionAt, type Shaped } from './shapes.ts';

/** Lines whose indent tells nothing of those after them: a blank one, a comment, a directive or a label. */
const tellsNothing = /[ \t]*(?:\r?\n|$|\/[/*]|\*[\s/]|#(?!\w+[(<])|(?!else|try|finally)\w+:[ \t]*(?:\r?\n|\/[/*]))/y;

function isTelling(text: string, start: number): boolean {
  tellsNothing.lastIndex = start;
  return !tellsNothing.test(text);
}

export function indentAt(text: string, start: number): number {
  let width = 0;
  for (let at = start, code; (code = text.charCodeAt(at)) === 0x20 || code === 0x09; at++)
    width += code === 0x09 ? 8 : 1;
  return width;
}

/** The offset at which the last line of the definition on the line at `start` ends. */
export function endOfBlock(text: string, start: number): number {
  const indent = indentAt(text, start);
  let end = endOfLine(text, start);
  for (let next = end + 1; next < text.length; next = endOfLine(text, next) + 1) {
    if (!isTelling(text, next)) continue;
    const width = indentAt(text, next);
    const line = width === indent ? text.slice(next, endOfLine(text, next)).trim() : '';
    const closes = /^(?:[)\]}>]|end\b)/.test(line);
    if (width <= indent && !closes && !/^(?:\{|where\b|rescue\b|ensure\b)/.test(line)) break;
    end = endOfLine(text, next);
    if (closes && !/[{(:=]$|^\)[^;]*$/.test(line)) break;
  }
  return end;
}

export interface Enclosing {
  /** Innermost first. */
  names: string[];
  /** Whether it came to the start of the text, which matters if that is not the start of the file. */
  isCut: boolean;
}

/** Up to `most` definitions that the line at `start` is, or lies in. */
export function enclosing(text: string, start: number, language: Language | undefined, most: number): Enclosing {
  const names: string[] = [];
  const own = text.slice(start, Math.min(endOfLine(text, start), start + 100));
  const isInMacro = /\\\r?\n$/.test(text.slice(Math.max(0, start - 3), start));
  // A label or a directive lies where the code before it does. A comment at the margin lies in nothing.
  if (/^(?:\/[/*]| ?\*|# |\r?$)/.test(own)) return { names, isCut: false };
  let below = isTelling(text, start) ? indentAt(text, start) + 1 : indentAt(text, start) || Infinity;
  for (let from = start, end = endOfLine(text, start); ; end = from - 1, from = startOfLine(text, end)) {
    const width = indentAt(text, from);
    const isMacro = (from === start || isInMacro) && language === 'cpp' && text.startsWith('#define', from);
    if (isMacro || (width < below && isTelling(text, from))) {
      const line = text.slice(from, Math.min(end, from + 300)).trim();
      // A bracket on a line of its own belongs to a header that is indented alike.
      const isBracket = /^(?:[{)\]>]|where\b)/.test(line) || (from === start && /^(?:\}|end\b)/.test(line));
      below = width + Number(isBracket);
      const mayEnclose = !isBracket && (from === start || !/[;}]$/.test(line));
      const name = mayEnclose ? titleOf(line, definitionAt(text, from, end, language), width) : undefined;
      if ((name && names.push(name) === most) || below === 0) return { names, isCut: false };
    }
    if (from === 0) return { names, isCut: true };
  }
}

function titleOf(line: string, defined: Shaped | undefined, indent: number): string | undefined {
  if (defined && (defined.isBlock || (indent === 0 && defined.strength > 0.5))) return defined.name;
  const [, , test, implemented] =
    /^(?:describe|it|test)(?:\.\w+)?\((['"`])(.{1,80})\1, .*\{$|^impl\b(?:<.*?>)? (?:.* for )?&?([\w:]+)/.exec(line) ??
    [];
  return test ?? implemented;
}
